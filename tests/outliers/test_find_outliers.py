import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal

import curvecheck as cc
from curvecheck import strategies

FORGED = [111, 116, 138, 148, 160, 161, 162, 167, 168, 171, 180, 182, 187, 192, 194]


def flagged(data, **options):
    return set(cc.find_outliers(data, **options).flagged["position"])


def named(rng, n, columns="abcdef"):
    return pd.DataFrame(rng.normal(size=(n, len(columns))), columns=list(columns))


@pytest.mark.parametrize("gross", [0, 1, 30])
def test_no_contamination_setting_is_needed(rng, gross):
    rows = rng.normal(size=(1000, 5))
    rows[:gross] += 10 * rng.choice([-1, 1], (gross, 5))
    found = flagged(rows)
    assert found >= set(range(gross))
    assert len(found) <= 1.15 * gross


@pytest.mark.parametrize("shape", [(100, 25), (32, 11), (60, 200), (400, 149)])
def test_clean_tables_with_many_columns(rng, shape):
    results = [cc.find_outliers(rng.normal(size=shape)) for _ in range(40 if shape[1] < 99 else 6)]
    assert sum(len(result.flagged) > 0 for result in results) <= len(results) / 6
    assert all(
        ((result.rows["pvalue"] > 0) & (result.rows["pvalue"] <= 1)).all() for result in results
    )


@pytest.mark.parametrize("shape", [(60, 200), (400, 149), (100, 25)])
def test_one_wild_cell_does_not_hide_among_many_columns(rng, shape):
    rows = rng.normal(size=shape)
    rows[7, 3] = 10
    worst = cc.find_outliers(rows).flagged.iloc[0]
    assert (worst.name, worst["column"]) == (7, 3)


@pytest.mark.parametrize(
    "draw", [lambda r: r.lognormal(size=(500, 4)), lambda r: r.standard_t(3, (500, 4))]
)
def test_skew_and_heavy_tails_are_not_outliers(rng, draw):
    assert sum(len(flagged(draw(rng))) for _ in range(10)) <= 3
    assert len(flagged(draw(rng), model="normal")) > 10


def test_forged_notes(notes):
    result = cc.find_outliers(notes.set_axis(range(1, 201)), by="Status")
    assert set(FORGED) <= set(result.flagged.index)
    assert len(result.flagged) <= 17
    assert result.flagged["pvalue"].is_monotonic_increasing


@pytest.mark.parametrize(
    ("name", "d", "known", "missed"),
    [
        ("hbk", 3, range(14), 0),
        ("starsCYG", 2, [10, 19, 29, 33], 0),
        ("bushfire", 5, [*range(6, 11), *range(31, 38)], 1),
    ],
)
def test_classical_sets(data_folder, name, d, known, missed):
    found = flagged(pd.read_csv(data_folder / f"{name}.csv").iloc[:, :d])
    assert len(set(known) - found) <= missed
    assert len(found - set(known)) <= 2


@pytest.mark.parametrize("n", [150, 25_000])
@pytest.mark.parametrize("decimals", [0, 9])
def test_row_order_units_and_offsets_change_nothing(rng, n, decimals):
    rows = np.c_[rng.normal(0, 3, (n, 3)), rng.lognormal(2, 0.5, n)].round(decimals)
    rows[:5, 0] += 40
    order = rng.permutation(n)
    expected = cc.find_outliers(rows).rows
    moved = cc.find_outliers((rows[order] + 1000) * [1e8, 1, 1, 1e-4]).rows
    assert_array_equal(moved["outlier"], expected["outlier"][order])
    if n < 10_000 or decimals:  # tied rows of a large table may swap in and out of its sample
        assert_allclose(moved["pvalue"], expected["pvalue"][order], rtol=1e-4)


def test_ties_make_no_outliers(iris, rng):
    assert not flagged(iris[:50])
    assert not flagged(rng.integers(1, 6, (3000, 3)))
    assert not flagged(rng.normal(size=(3000, 1)).round())


def test_many_copies_of_one_row(rng):
    rows = rng.normal(size=(200, 4))
    assert not flagged(np.vstack([rows, np.tile(rows[0], (150, 1))]))
    assert flagged(np.vstack([np.full((40, 4), -999), rows])) >= set(range(40))


def test_binary_and_mostly_zero_columns(rng):
    data = named(rng, 400, "ab").assign(
        flag=rng.random(400) < 0.2, count=(1 + rng.poisson(2, 400)) * (rng.random(400) < 0.4)
    )
    assert not flagged(data)
    data.loc[9, "count"] = 500
    assert cc.find_outliers(data).flagged["column"].to_dict() == {9: "count"}


@pytest.mark.parametrize("decimals", [2, 12])
def test_a_relation_and_the_rows_that_break_it(rng, decimals):
    data = named(rng, 100, "abx") * 20
    data = data.assign(c=data.a + data.b).round(decimals)
    data.loc[:9, "c"] += rng.choice([-1, 1], 10) * rng.uniform(1, 30, 10)
    result = cc.find_outliers(data)
    assert result.plan.loc["c"].tolist() == ["relation", "c = a + b"]
    assert set(result.flagged.index) == set(range(10))
    assert set(result.flagged["kind"]) == {"rule"}


@pytest.mark.parametrize("share", [0.1, 0.4])
@pytest.mark.parametrize("broken", [0, 6])
def test_a_relation_through_a_mostly_zero_column(rng, share, broken):
    price, tax = rng.gamma(9, 10, 400), rng.gamma(9, 1, 400) * (rng.random(400) < share)
    data = pd.DataFrame(
        {"price": price, "tax": tax, "total": price + tax, "x": rng.normal(size=400)}
    )
    data.loc[: broken - 1, "total"] += 7
    result = cc.find_outliers(data)
    assert result.plan.loc["total", "detail"] == "total = price + tax"
    assert set(result.flagged.index) == set(range(broken))


def test_close_or_partial_agreement_is_no_rule(rng):
    data = named(rng, 500, "ax")
    for b in (
        data.a + rng.normal(0, 0.01, 500),
        data.a + rng.normal(size=500) * (rng.random(500) < 0.3),
    ):
        result = cc.find_outliers(data.assign(b=b).round(2))
        assert "relation" not in set(result.plan["role"])
        assert len(result.flagged) < 5


def test_the_reason_names_the_column_in_its_own_units(rng):
    data = named(rng, 200) * 10 + 500
    data.loc[3, "d"] = 580
    worst = cc.find_outliers(data).flagged.loc[3]
    assert (worst["kind"], worst["column"], worst["observed"]) == ("cell", "d", 580)
    assert worst["expected"] == pytest.approx(500, abs=8)
    assert worst["reason"].startswith("d is 580, expected ")


def test_two_columns_equally_to_blame(rng):
    data = named(rng, 300, "ax")
    data["b"] = data.a + rng.normal(0, 0.1, 300)
    data.loc[5, ["a", "b"]] = 0.6, -0.6
    worst = cc.find_outliers(data).flagged.loc[5]
    assert worst["kind"] == "combination"
    assert "equally to blame" in worst["reason"]


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (np.eye(5), {}, "5 rows.*at least 10"),
        (np.zeros((50, 3)), {}, "every column is constant"),
        (np.zeros((0, 3)), {}, "no rows"),
        (
            np.arange(46.0).reshape(23, 2) ** 2,
            {"by": ["a"] * 20 + ["b"] * 3},
            "'b'.*3 rows.*at least 10",
        ),
        (np.zeros((12, 50_001)), {}, "at most 50,000"),
        (np.eye(20), {"control": "bonferroni"}, "'fwer'"),
    ],
)
def test_nothing_is_quietly_passed(data, options, message):
    with pytest.raises(ValueError, match=message):
        cc.find_outliers(data, **options)


def test_one_column_with_repeated_labels(rng):
    data = pd.DataFrame({"x": [*rng.normal(size=59), 30]}, index=["same"] * 60)
    result = cc.find_outliers(data)
    assert result.rows.sizes["obs"] == 60
    assert result.flagged["position"].to_dict() == {"same": 59}


@pytest.mark.parametrize(("d", "missing"), [(4, 0.085), (20, 0.15)])
def test_rows_are_scored_on_the_cells_they_have(rng, d, missing):
    rows = rng.normal(size=(400, d)) + rng.normal(size=(400, 1))
    rows[rng.random(rows.shape) < missing] = np.nan
    rows[0], rows[1, :2], rows[2, 0] = np.nan, [np.nan, 15], np.inf
    result = cc.find_outliers(rows)
    empty = np.isnan(rows).all(axis=1)
    assert list(result.unscored) == list(np.flatnonzero(empty))
    assert result.flagged["kind"][:2].to_dict() == {2: "infinite", 1: "cell"}
    assert len(result.flagged) <= 3
    assert np.isfinite(result.rows["pvalue"][~empty]).all()
    assert 0.02 < (result.rows["pvalue"] < 0.05).mean() < 0.09
    assert "could not be scored" in str(result)


def test_rows_without_a_group_are_listed(iris):
    iris.loc[4, "Species"] = None
    assert list(cc.find_outliers(iris, by="Species").unscored) == [4]


def test_a_second_population_is_a_subgroup(iris, rng):
    result = cc.find_outliers(iris.iloc[:, :4])
    assert [list(subgroup.rows) for subgroup in result.subgroups] == [list(range(50))]
    assert result.flagged.empty
    assert result.has_findings
    assert "by=" in str(result)
    blobs = rng.normal(size=(300, 4)) + np.repeat(15 * np.eye(4)[:3], 100, axis=0)
    result = cc.find_outliers(blobs)
    assert result.subgroups
    assert len(result.flagged) < 3


def test_controls_are_ordered(rng):
    rows = rng.normal(size=(2000, 3))
    rows[:40] *= 4
    fwer, fdr, row = (flagged(rows, control=c, model="normal") for c in ("fwer", "fdr", "row"))
    assert fwer < fdr < row


def test_the_printout_always_shows_the_highest_scores(rng):
    result = cc.find_outliers(named(rng, 100))
    assert result.flagged.empty
    assert result.highest.index[0] == result.rows["score"].idxmax()
    assert result.highest["reason"].iloc[0] in str(result)
    assert "Model: robust Mahalanobis" in str(result)


def test_the_plot_marks_the_flagged_rows(notes, figure_text):
    result = cc.find_outliers(notes.set_axis([f"${i}$" for i in range(200)]), by="Status")
    ax = result.plot()
    assert result.flagged.index[0] in figure_text(ax)
    assert len(ax.collections[-1].get_segments()) == len(result.flagged)
    assert set(ax.figure.axes[1].lines[1].get_xdata()) == set(result.flagged["position"])


@settings(max_examples=120)
@given(
    strategies.tables(min_rows=10, max_rows=40, max_exponent=100), st.integers(0, 9), st.booleans()
)
@example(pd.DataFrame([[2.3e-308, 0.5], [1, 0], [0, 1]] + [[0, 0]] * 7), 0, False)
@example(pd.DataFrame([[0.5, 2.3e-308], [1, 0], [0, 1]] + [[0, 0]] * 7), 0, False)
def test_any_table_is_screened_or_refused_with_the_cause(table, holes, as_reference):
    table.iloc[:holes, 0] = np.nan
    try:
        result = (
            cc.Screen.fit(table).find_outliers(table) if as_reference else cc.find_outliers(table)
        )
    except ValueError as error:
        if "nothing to screen" not in str(error):
            raise
        return
    pvalue = result.rows["pvalue"].values
    assert ((pvalue >= 0) & (pvalue <= 1)).sum() + len(result.unscored) == len(table)
    json.dumps(result.to_dict(), allow_nan=False)
