import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import curvecheck as cc


@pytest.fixture
def pair(rng):
    a, b = rng.normal(size=(40, 3)), rng.normal(0.3, 1.5, (55, 3))
    return pd.DataFrame(a, columns=list("xyz")), pd.DataFrame(b, columns=list("xyz"))


def test_columns_are_aligned_by_name(pair):
    a, b = pair
    assert cc.compare(a, b[["z", "x", "y"]]).to_dict() == cc.compare(a, b).to_dict()
    with pytest.raises(ValueError, match="only a has 'z'; only b has 'w'"):
        cc.compare(a, b.rename(columns={"z": "w"}))


@pytest.mark.parametrize("method", ["auto", "permutation", "bootstrap"])
@pytest.mark.parametrize(
    ("unit", "offset"), [([1e9, 1, 1e-3], 0), (1, 1e9), ([1e200, 1, 1e-200], 0)]
)
def test_units_and_offsets_change_nothing(pair, method, unit, offset):
    a, b = pair
    plain = cc.compare(a, b, method=method, n_resamples=499)
    moved = cc.compare(a * unit + offset, b * unit + offset, method=method, n_resamples=499)
    assert moved.pvalue == pytest.approx(plain.pvalue, rel=1e-5)
    differences = (result.drivers["difference"][list("xyz")] for result in (moved, plain))
    assert_allclose(next(differences) / unit, next(differences), rtol=1e-5)


@pytest.mark.parametrize("equal_cov", [False, True])
@pytest.mark.parametrize("offset", [0, 1e9])
def test_a_redundant_or_constant_column_changes_nothing(pair, equal_cov, offset):
    a, b = (table.assign(total=table.x + table.y, one=1.0) + offset for table in pair)
    result = cc.compare(a, b, equal_cov=equal_cov)
    assert result.pvalue == pytest.approx(cc.compare(*pair, equal_cov=equal_cov).pvalue, rel=1e-5)
    assert (result.drivers["added"][["x", "y", "total", "one"]] == 0).all()


@pytest.mark.parametrize("equal_cov", [False, True])
@pytest.mark.parametrize("d", [200, 3000])
def test_more_columns_than_rows(rng, equal_cov, d):
    a, b = rng.normal(size=(2, 10, d))
    assert cc.compare(a, b, equal_cov=equal_cov, n_resamples=199).pvalue > 0.01
    b[:, : d // 4] += 1.5
    result = cc.compare(a, b, equal_cov=equal_cov, n_resamples=199)
    assert result.pvalue == 1 / 200
    assert "too few rows" in result.method
    assert result.effect.lower < 1.5 * np.sqrt(d / 4) < result.effect.upper
    assert np.isfinite(result.curves.to_dataarray()).all()
    with pytest.raises(ValueError, match="more rows than columns"):
        cc.compare(a, b, method="parametric")


@pytest.mark.parametrize("method", ["auto", "parametric", "permutation"])
def test_a_column_constant_within_groups_is_a_named_difference(rng, method):
    data = pd.DataFrame(rng.normal(size=(40, 3)), columns=list("xyz")).assign(dose=[1.5, 2.5] * 20)
    result = cc.compare(data, by=["low", "high"] * 20, method=method)
    assert 0 < result.pvalue < 0.01
    assert result.drivers.index[0] == "dose"
    assert "'dose': constant within each group" in str(result)


def test_a_combination_constant_within_groups_is_named(pair):
    a, b = pair
    result = cc.compare(a.assign(w=a.x + a.y), b.assign(w=b.x + b.y + 0.01))
    assert result.pvalue < 1e-20
    assert "A combination of 'x', 'y' and 'w'" in str(result)


@pytest.mark.parametrize("method", ["permutation", "bootstrap"])
@pytest.mark.parametrize("n", [8, 30])
def test_a_resampled_p_value_is_never_zero(rng, method, n):
    a, b = rng.normal(size=(2, n, 2))
    assert cc.compare(a, b + 1000, method=method, n_resamples=99).pvalue == 0.01


def test_a_row_number_makes_no_false_difference(rng):
    data = pd.DataFrame(rng.normal(size=(30, 2)), columns=["x", "y"]).assign(row=range(1, 31))
    for result in (cc.compare(data, by=data.row > 15), cc.compare(data[:15], data[15:])):
        assert result.set_aside == {"row": "row counter"}
        assert result.pvalue > 0.05


def test_near_duplicate_labels_are_named(pair):
    with pytest.raises(ValueError, match="'A', 'a' and 'a '"):
        cc.compare(pair[0], by=["a", "A", "a ", "a"] * 10)


def test_rows_in_time_order_are_reported(rng, pair):
    rows = rng.normal(size=(400, 4))
    for i in range(1, 400):
        rows[i] += 0.5 * rows[i - 1]
    (caution,) = cc.compare(rows[:200], rows[200:]).cautions
    assert "not independent" in caution
    assert "lag-1 correlation is 0.5" in caution or "lag-1 correlation is 0.4" in caution
    assert 40 < int(caution.split("null about ")[1].split("%")[0]) < 65
    assert cc.compare(*pair).cautions == ()


def test_assumptions_are_mentioned_only_when_doubtful(rng, iris):
    assert "Box's M" in str(cc.compare(iris, by="Species", equal_cov=True))
    assert "Box's M" not in str(cc.compare(*rng.normal(size=(2, 50, 3)), equal_cov=True))
    skewed = rng.lognormal(size=(60, 3))
    assert "bootstrap" in cc.mean_test(skewed, 1.65).method
    assert "skewed" in cc.mean_test(skewed, 1.65, method="parametric").cautions[0]
    assert cc.mean_test(rng.gamma(4, size=(3000, 3)), 4).method == "Hotelling's T²"


def test_a_small_skewed_group_beside_a_huge_one(rng):
    small, huge = rng.lognormal(size=(60, 3)), rng.lognormal(size=(50_000, 3))
    assert cc.compare(small, huge).pvalue > 0.01
    result = cc.compare(small + 2, huge)
    assert "permutation" in result.method
    assert result.pvalue < 0.01


def test_pairs_are_matched_by_label(pair):
    a = pair[0]
    b = a + pair[1][:40] / 10
    expected = cc.mean_test(a - b, 0).pvalue
    assert cc.compare(a, b[::-1], paired=True).pvalue == pytest.approx(expected)
    long = pd.concat([a.assign(when="after"), b.assign(when="before")]).reset_index(names="who")
    shuffled = long.sample(frac=1, random_state=1)
    result = cc.compare(shuffled, by="when", id="who", paired=True)
    assert (result.pvalue, result.groups) == (pytest.approx(expected), {"after": 40, "before": 40})
    with pytest.raises(ValueError, match="id= names a column"):
        cc.compare(long, by="when", paired=True)
    b.iloc[3, 0] = np.nan
    assert cc.compare(a, b, paired=True, nan_policy="omit").n_omitted == 1


def test_effect_and_drivers_on_the_bank_notes(notes):
    result = cc.compare(notes, by="Status", equal_cov=True)
    means = notes.groupby("Status").mean()
    assert float(result.effect) == pytest.approx(np.sqrt(2412.45068552 * 0.02))
    assert result.effect.lower < result.effect.size < result.effect.upper
    assert_allclose(result.drivers["difference"][means.columns], means.iloc[0] - means.iloc[1])


@pytest.mark.parametrize("rows", [slice(50, None), slice(None)])
def test_added_is_the_share_lost_without_the_column(iris, rows):
    whole = cc.compare(iris[rows], by="Species", method="parametric")
    for column, added in whole.drivers["added"].items():
        rest = cc.compare(iris[rows].drop(columns=column), by="Species", method="parametric")
        assert added == pytest.approx(1 - rest.statistic / whole.statistic, abs=1e-6)


def test_a_verdict_that_the_curve_misses_says_so(rng):
    # The difference hides along a direction that no t picks out.
    a, b = rng.normal(size=(2, 200, 5)) + 30 * rng.normal(size=(2, 200, 4)) @ rng.normal(
        size=(4, 5)
    )
    hidden = np.linalg.eigh(np.cov(np.vstack([a, b]).T))[1][:, 0]
    result = cc.compare(a - a.mean(0), b - b.mean(0) + 0.5 * hidden)
    assert result.pvalue < 0.01
    assert not result.regions
    assert "No stretch of the curve shows it" in str(result)


@st.composite
def studies(draw):
    rng = np.random.default_rng(draw(st.integers(0, 2**32 - 1)))
    sizes = draw(st.lists(st.integers(3, 40), min_size=2, max_size=3))
    d = draw(st.sampled_from([1, 2, 3, 6, 30]))
    by = np.repeat(range(len(sizes)), sizes)
    rows = rng.normal(size=(len(by), d)) + draw(st.sampled_from([0, 0.7])) * by[:, None]
    method = draw(st.sampled_from(["auto", "permutation"]))
    options = {"method": method, "equal_cov": draw(st.booleans()), "n_resamples": 199}
    return np.exp(rows) if draw(st.booleans()) else rows, by, options, rng


@given(studies())
def test_the_verdict_ignores_row_order_column_order_and_units(study):
    rows, by, options, rng = study
    order, columns = rng.permutation(len(rows)), rng.permutation(rows.shape[1])
    other = (rows[order] + rng.normal(0, 100, len(columns)))[:, columns] * 10 ** rng.uniform(
        -6, 6, len(columns)
    )
    expected = cc.compare(rows, by=by, **options)
    result = cc.compare(other, by=by[order], **options)
    assert (result.method, result.pvalue) == (
        expected.method,
        pytest.approx(expected.pvalue, rel=1e-6),
    )


@given(studies())
def test_band_regions_and_p_values_agree(assert_band_is_coherent, study):
    rows, by, options, _ = study
    result = cc.compare(rows, by=by, **options)
    assert_band_is_coherent(result)
    drivers = result.drivers
    excludes_zero = (drivers["lower"] > 0) | (drivers["upper"] < 0)
    assert (excludes_zero == (drivers["pvalue_adjusted"] <= 0.05)).all()
    json.dumps(result.to_dict(), allow_nan=False)


@pytest.mark.parametrize(
    ("arguments", "options", "message"),
    [
        ((np.eye(4),), {}, "two tables, or one table and by="),
        ((np.eye(4),), {"by": [1, 1, 1, 1]}, "only one group"),
        ((np.eye(4),), {"by": [1, 1, 1, 2]}, "only one for 2"),
        ((np.eye(4), np.eye(4)), {"method": "exact"}, "'bootstrap'"),
        ((np.eye(4), np.eye(4)[:3]), {"paired": True}, "4 rows and b has 3"),
        ((np.zeros((600, 1)),), {"by": np.arange(600) // 2}, "300 groups"),
    ],
)
def test_bad_calls(arguments, options, message):
    with pytest.raises(ValueError, match=message):
        cc.compare(*arguments, **options)


def test_identical_constant_tables_do_not_differ():
    assert cc.compare(np.ones((9, 2)), np.ones((9, 2))).pvalue == 1
    assert cc.mean_test(np.full((9, 2), 0.1 + 0.2), 0.3).pvalue == 1


def test_plots_show_regions_and_columns_as_text(notes, iris, figure_text):
    result = cc.compare(notes.rename(columns={"Top": "$5 to $10"}), by="Status")
    ax = result.plot()
    assert len(ax.patches) == len(result.regions)
    assert {"$5 to $10", "−2.067", "counterfeit − genuine"} <= set(figure_text(ax).splitlines())
    assert "groups differ here" in figure_text(cc.compare(iris, by="Species").plot())


def test_a_tiny_skewed_group_does_not_pass_for_a_difference():
    rng = np.random.default_rng(31)

    def rejects(shift):
        few, many = (rng.lognormal(size=(n, 30)) - np.exp(0.5) for n in (5, 15))
        return cc.compare(2 * few + shift, many, n_resamples=199).pvalue <= 0.05

    # A test that assumes normal rows rejects about half of these true nulls.
    assert np.mean([rejects(0) for _ in range(60)]) < 0.15
    assert np.mean([rejects(5) for _ in range(10)]) > 0.85


def test_the_band_of_a_small_sample_keeps_its_level():
    tables = np.random.default_rng(32).normal(size=(150, 5, 20))
    missed = [bool(cc.mean_test(rows, 0, n_resamples=99).regions) for rows in tables]
    assert np.mean(missed) < 0.09
