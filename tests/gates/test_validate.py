import json

import numpy as np
import pandas as pd
import pytest

import curvecheck as cc

COLUMNS = list("abcdefghij")


def sound(rng, n):
    rows = np.sqrt(0.6) * rng.normal(size=(n, 1)) + np.sqrt(0.4) * rng.normal(size=(n, 10))
    table = pd.DataFrame(50 + 10 * rows, columns=COLUMNS).rename(index="r{}".format)
    return table.assign(
        version=3, colour=rng.choice(["red", "green", "blue"], n), total=table.a + table.b
    )


@pytest.fixture(scope="module")
def screen():
    return cc.Screen.fit(sound(np.random.default_rng(1), 1000))


def with_cells(table, rows, column, change):
    table = table.copy()
    table.loc[table.index[rows], column] = change(table[column].iloc[rows])
    return table


@pytest.mark.parametrize(
    ("fault", "check", "column", "words"),
    [
        (lambda t: t.assign(c=t.c - 5), "location", "c", "c is lower by"),
        (lambda t: t.assign(c=2 * t.c - 50), "spread", "c", "wider spread"),
        (lambda t: t.assign(c=2.54 * t.c), "location", "c", "change of unit by a factor of 2.5"),
        (lambda t: t.assign(c=t.c.to_numpy()[::-1]), "correlation", None, "fell from 0.5"),
        (
            lambda t: with_cells(t, slice(250), "d", lambda x: np.nan),
            "missing",
            "d",
            "50% of d is missing, up from none",
        ),
        (lambda t: t.assign(d=None), "missing", "d", "100% of d is missing"),
        (lambda t: with_cells(t, [7], "e", lambda x: 1000 * x), "gross outliers", "e", "row 'r7'"),
        (lambda t: with_cells(t, [7], "e", lambda x: np.inf), "gross outliers", "e", "infinite"),
        (lambda t: with_cells(t, slice(25), "e", lambda x: x + 45), "outlier rate", "e", "top"),
        (
            lambda t: t.assign(version=4),
            "unseen levels",
            "version",
            "version is 4 in place of the constant 3",
        ),
        (
            lambda t: with_cells(t, slice(25), "colour", lambda x: "pink"),
            "unseen levels",
            "colour",
            "'pink'",
        ),
        (
            lambda t: t.replace("red", "blue"),
            "categories",
            "colour",
            "0% of colour is 'red', down from",
        ),
        (
            lambda t: with_cells(t, slice(25), "total", lambda x: x + 1),
            "rules",
            "total",
            "total = a + b is broken",
        ),
        (lambda t: t[:0], "schema", None, "no rows"),
        (lambda t: t.drop(columns="f"), "schema", "f", "'f' is absent"),
        (lambda t: t.assign(z=0.5), "schema", "z", "'z' is new"),
        (lambda t: t.assign(g="n.a."), "schema", "g", "100% of g is not a number, such as 'n.a.'"),
    ],
)
def test_each_fault_fails_with_its_cause(screen, rng, figure_text, fault, check, column, words):
    report = cc.validate(fault(sound(rng, 500)), screen)
    assert not report
    found = report.findings[report.findings["check"] == check]
    assert any(words in message for message in found["message"])
    assert column is None or column in set(found["column"])
    assert "FAILED" in figure_text(report.plot())
    json.dumps(report.to_dict(), allow_nan=False)


@pytest.mark.parametrize("n", [1, 9, 30, 500, 5000])
def test_sound_batches_pass(screen, rng, n):
    report = cc.validate(sound(rng, n), screen)
    assert report
    assert ("not tested" in str(report)) == (n < 10)


def test_twenty_unchanged_columns_keep_the_budget(rng):
    reports = [cc.drift_test(*rng.lognormal(size=(2, 200, 20))) for _ in range(40)]
    assert sum(report.drifted for report in reports) <= 3


def test_a_huge_batch_does_not_fail_on_a_tiny_shift(rng):
    reference, batch = rng.normal(size=(30_000, 3)), rng.normal(0.01, 1, (200_000, 3))
    screen = cc.Screen.fit(reference)
    assert cc.validate(batch, screen)
    assert not cc.validate(batch + 0.2, screen)
    assert cc.validate(batch + 0.2, screen, tolerance=0.3)


def test_columns_shuffled_on_their_own(screen, rng):
    batch = sound(rng, 500).apply(lambda column: rng.permutation(column.to_numpy()))
    assert cc.validate(batch, screen).checks.loc["correlation", "failed"] > 40


def test_a_finding_gives_the_size_in_original_units(screen, rng):
    batch = sound(rng, 500)
    found = cc.drift_test(batch.assign(c=batch.c + 6), screen).findings.iloc[0]
    assert found["lower"] < 6 < found["upper"]
    assert found["limit"] == pytest.approx(1, rel=0.1)
    assert found["rows"] == list(batch.c.nlargest(5).index)


def test_one_broken_rule_is_noted_and_fails_only_if_strict(screen, rng):
    batch = with_cells(sound(rng, 500), [3], "version", lambda x: 4)
    report = cc.validate(batch, screen)
    assert report
    assert "'r3'" in str(report)
    assert not cc.validate(batch, screen, strict_rules=True)


def test_a_reference_of_constants_and_a_batch_of_nothing(rng):
    assert cc.validate({"k": [1] * 50}, {"k": [1] * 50})
    assert not cc.validate({"k": [2] * 50}, {"k": [1] * 50})
    assert list(
        cc.validate(np.full((50, 1), np.nan), rng.normal(size=(50, 1))).findings["check"]
    ) == ["missing"]


def test_new_rare_levels_do_not_fail(rng):
    reference, batch = (
        {"x": rng.normal(size=n), "model": [f"m{k}" for k in rng.zipf(1.3, n)]} for n in (300, 3000)
    )
    assert cc.validate(batch, reference)


def test_groups_are_judged_apart(iris):
    reference, batch = iris[::2], iris[1::2].copy()
    assert cc.validate(batch, reference, by="Species")
    batch.loc[batch["Species"] == "setosa", "Petal.Length"] += 0.8
    found = cc.validate(batch, reference, by="Species").findings
    assert ("location", "setosa", "Petal.Length") in set(
        zip(found["check"], found["group"], found["column"], strict=True)
    )
    assert "unseen" in str(cc.validate(batch.assign(Species="rose"), reference, by="Species"))


def test_the_verdict_ignores_order_and_units(rng):
    reference, batch = rng.gamma(3, size=(2, 300, 4))
    batch[:, 0] += 0.6
    expected = cc.validate(batch, reference).checks
    moved = cc.validate(
        *(x[::-1] * [1e9, 1, 1e-6, 3] + [0, 1e6, 0, -5] for x in (batch, reference))
    )
    pd.testing.assert_frame_equal(moved.checks, expected, rtol=1e-4)


def test_drift_is_a_result_not_a_check(screen, rng):
    result = cc.drift_test(sound(rng, 300), screen)
    assert not result.drifted
    assert "No evidence" in str(result)
    with pytest.raises(TypeError):
        bool(result)
    with pytest.raises(ValueError, match="only reference has 'a'"):
        cc.drift_test(sound(rng, 300).drop(columns="a"), screen)
