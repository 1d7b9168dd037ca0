import numpy as np
import pandas as pd
import pytest

import curvecheck as cc
from curvecheck.testing import assert_no_drift, assert_valid


def orders(rng, n):
    table = pd.DataFrame(rng.normal([50, 20, 1500], [5, 3, 200], (n, 3)))
    table = table.set_axis(["price", "quantity", "weight"], axis=1)
    return table.assign(
        total=table.price + table.quantity,
        age=rng.integers(90, size=n),
        status=rng.choice([200, 404, 500], n, p=[0.65, 0.3, 0.05]),
        refund=rng.lognormal(3, 1, n) * (rng.random(n) < 0.03),
        town=[f"town {k}" for k in rng.integers(400, size=n)],
        street=[f"street {k}" for k in rng.integers(1500, size=n)],
        comment=None,
    )


def first(table, column, n, value):
    return table.assign(**{column: table[column].mask(table.index < n, value)})


@pytest.fixture(scope="module")
def screen():
    return cc.Screen.fit(orders(np.random.default_rng(2), 5000))


@pytest.mark.parametrize(
    ("fault", "column", "words"),
    [
        (lambda t: first(t, "price", 20, np.nan), "price", "1% of price is missing, up from none"),
        (lambda t: first(t, "age", 100, -1), "age", "5% of age is -1, up from none"),
        (lambda t: first(t, "weight", 200, 0), "weight", "10% of weight is 0, up from none"),
        (lambda t: t.replace({"status": {404: 403}}), "status", "403"),
        (lambda t: t.assign(weight=np.where(t.weight > 1500, 1660, 1340)), "weight", "weight is"),
        (lambda t: t.assign(street="unknown"), "street", "100% of street"),
        (lambda t: t.assign(refund=t.refund / 100), "refund", "where it is not 0"),
        (lambda t: first(t, "total", 5, 1000 * t.total), "total", "total is"),
        (lambda t: first(t.astype({"price": object}), "price", 1, "ERR"), "price", "'ERR'"),
        (lambda t: pd.concat([t, t]), None, "loaded twice"),
    ],
)  # fmt: skip
def test_each_fault_leads_the_report(screen, rng, fault, column, words):
    report = cc.validate(fault(orders(rng, 2000)), screen)
    assert report.findings["column"][0] == column
    assert words in report.summary().verdict
    assert report.findings["cause"].nunique() == 1


def test_levels_fall_from_400_to_40(screen, rng):
    batch = orders(rng, 2000).assign(town=[f"town {k}" for k in rng.integers(40, size=2000)])
    assert "town has 40 distinct values" in " ".join(cc.validate(batch, screen).findings["message"])


def test_tolerance_does_not_excuse_what_never_happened(screen, rng):
    batch = orders(rng, 1000)
    assert cc.validate(batch.assign(weight=batch.weight + 300), screen, tolerance=3)
    assert not cc.validate(batch.assign(weight=np.nan), screen, tolerance=3)
    assert not cc.validate(first(batch, "weight", 10, np.nan), screen, tolerance=3)


def test_nine_rows_far_away_have_drifted(screen, rng):
    batch = orders(rng, 500)
    for rows in (batch[:9], batch):
        with pytest.raises(AssertionError, match="weight"):
            assert_no_drift(first(rows, "weight", 9, rows.weight + 200_000), screen)
    assert_no_drift(first(batch, "weight", 1, 200_000), screen)


def test_a_missing_column_hides_no_other_fault(screen, rng):
    batch = orders(rng, 300).drop(columns="age").assign(weight=lambda t: 100 * t.weight)
    report = cc.validate(batch, screen)
    assert report.findings.groupby("cause")["column"].first().tolist() == ["age", "weight"]
    assert report.n_batch == 300


def test_one_comment_in_an_empty_column(screen, rng):
    assert cc.validate(first(orders(rng, 300), "comment", 1, "late"), screen)


def test_text_that_the_reference_had_too_counts_as_missing(rng):
    table = first(orders(rng, 600).astype({"weight": object}), "weight", 6, "ERR")
    assert cc.validate(table, table)
    assert not cc.validate(first(table, "weight", 200, "ERR"), table)


@pytest.mark.parametrize("column", ["price", "quantity", "weight"])
def test_a_gross_reference_cell_hides_no_other(rng, column):
    reference, batch = (orders(rng, 500).iloc[:, :3] for _ in range(2))
    reference = first(reference, "price", 1, 5000)
    assert cc.validate(reference, reference)
    assert not cc.validate(first(batch, column, 1, 100 * batch[column]), reference)


def test_a_second_population_passes_against_itself(rng):
    table = orders(rng, 1000).iloc[:, :3]
    table = first(table, "weight", 100, table.weight + 5000)
    assert cc.validate(table, table)


@pytest.mark.parametrize("option", ["ignore", "warn"])
def test_a_column_left_out_fails_no_check_of_rows(screen, rng, option):
    batch = orders(rng, 500).assign(price=lambda t: 100 * t.price)
    report = cc.validate(batch, screen, **{option: ["price"]})
    assert report
    assert set(report.warnings["column"]) == ({"price"} if option == "warn" else set())
    assert_valid(batch.drop(columns="price"), screen, **{option: "price"})


def test_a_check_left_out_and_a_tolerance_by_column(screen, rng):
    batch = orders(rng, 1000)
    twice = pd.concat([batch, batch])
    assert cc.validate(twice, screen, ignore=["duplicates", "variety"])
    report = cc.validate(twice, screen, warn=["duplicates", "variety"])
    assert report.summary().verdict.startswith("PASSED, with")
    shifted = batch.assign(weight=batch.weight + 80)
    assert cc.validate(shifted, screen, tolerance={"weight": 0.5})
    assert not cc.validate(shifted, screen, tolerance={"price": 0.5})


@pytest.mark.parametrize(
    ("rule", "column", "value", "words"),
    [
        ({"limits": {"age": (0, 89)}}, "age", 90, "is below 0 or above 89, such as 90 (1 row)"),
        ({"limits": {"status": {200, 404, 500}}}, "status", 201, "none of 200, 404 and 500"),
        ({"required": ["town"]}, "town", None, "it is required"),
        ({"unique": ["weight"]}, "weight", 1500.0, "repeats in 1 row"),
    ],
)
def test_one_row_breaks_a_rule_that_the_screen_saved(rng, tmp_path, rule, column, value, words):
    reference, batch = orders(rng, 300), first(orders(rng, 300), "weight", 1, 1500.0)[::-1]
    cc.Screen.fit(reference, **rule).save(tmp_path / "screen.json")
    screen = cc.Screen.load(tmp_path / "screen.json")
    assert cc.validate(batch, screen)
    batch.loc[7, column] = value
    assert cc.validate(batch, reference)
    assert words in cc.validate(batch, screen).findings["message"][0]
