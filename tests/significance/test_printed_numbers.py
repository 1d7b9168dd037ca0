"""Each number beside the verdict, against its textbook definition."""

import itertools

import numpy as np
import pandas as pd
import pytest
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from scipy import special, stats
from scipy.spatial.distance import cdist

import curvecheck as cc
from curvecheck.significance.bands.scan import describe_regions


def groups(rng, sizes, d, shift):
    by = np.repeat(np.arange(len(sizes)), sizes)
    rows = rng.normal(size=(len(by), d)) @ (np.eye(d) + 0.3) + shift * by[:, None]
    return pd.DataFrame(rows).add_prefix("x"), by


def pooled(rows, by):
    return np.cov((rows - rows.groupby(by).transform("mean")).T, ddof=by.max() + 1)


def test_what_a_column_adds_is_its_t_test_in_the_regression_of_the_group(rng):
    rows, by = groups(rng, [14, 19], 3, 1)
    drivers = cc.compare(rows, by=by, equal_cov=True, method="parametric").drivers
    expected = sm.OLS(by, sm.add_constant(rows)).fit().pvalues
    assert_allclose(drivers["added_pvalue"], expected[drivers.index])


def test_the_effects_interval_inverts_the_noncentral_f(rng):
    rows, by = groups(rng, [9, 14], 4, 4)
    result = cc.compare(rows, by=by, equal_cov=True, method="parametric")
    f, per_unit = result.statistic * 18 / (4 * 21), 9 * 14 / 23
    ends = special.ncfdtrinc(4, 18, [0.975, 0.025], f)
    effect = result.effect
    assert effect.size == pytest.approx(np.sqrt(result.statistic / per_unit))
    assert_allclose([effect.lower, effect.upper], np.sqrt(ends / per_unit), rtol=0.01)


def test_with_more_groups_the_effect_is_the_rms_distance_between_rows_groups(rng):
    sizes = [30, 50, 90]
    rows, by = groups(rng, sizes, 3, 1)
    means = rows.groupby(by).mean()
    squared = cdist(means, means, "mahalanobis", VI=np.linalg.inv(pooled(rows, by))) ** 2
    weights = np.outer(sizes, sizes) * (1 - np.eye(3))
    effect = cc.compare(rows, by=by, equal_cov=True).effect
    assert effect.size == pytest.approx(np.sqrt(np.average(squared, weights=weights)))


def test_with_too_few_rows_the_effect_is_unbiased_and_its_interval_honest(rng):
    options = {"by": np.repeat([0, 1], 8), "n_resamples": 39}
    tables = rng.normal(size=(80, 16, 60)) + 0.6 * options["by"][:, None]
    effects = [cc.compare(rows, **options).effect for rows in tables]
    sizes, lower, upper = np.array([(e.size, e.lower, e.upper) for e in effects]).T ** 2
    assert sizes.mean() == pytest.approx(60 * 0.36, rel=0.12)
    assert np.mean((lower < 21.6) & (upper > 21.6)) > 0.9
    assert np.median(upper - lower) < 1.3 * 3.92 * sizes.std()


def test_an_equivalence_interval_is_welchs(rng):
    rows, by = groups(rng, [25, 30], 2, 0)
    table = cc.compare(rows, by=by, margin={"x0": 1}, method="parametric").equivalence
    welch = stats.ttest_ind(rows["x0"][by == 0], rows["x0"][by == 1], equal_var=False)
    assert_allclose(table.loc["x0", ["lower", "upper"]], welch.confidence_interval(0.9))
    with pytest.raises(ValueError, match="names no column"):
        cc.compare(rows, by=by, margin={})


def test_a_margin_in_standard_deviations_is_a_little_stricter_than_the_noncentral_t(rng):
    rows, by = groups(rng, [40, 40], 1, 0)
    found = cc.compare(rows, by=by, margin=0.8, equal_cov=True).equivalence["pvalue"].iloc[0]
    t = abs(stats.ttest_ind(rows["x0"][:40], rows["x0"][40:]).statistic)
    exact = stats.nct.cdf(t, 78, 0.8 * np.sqrt(20))
    assert 0.92 < stats.norm.ppf(found) / stats.norm.ppf(exact) <= 1


@pytest.mark.parametrize(("sizes", "d"), [([150, 150], 3), ([100] * 3, 4), ([200, 200], 30)])
def test_on_normal_rows_resampling_agrees_with_the_formulas(rng, sizes, d):
    rows, by = groups(rng, sizes, d, 0)
    rows["x0"] += by
    formula, drawn = (
        cc.compare(rows, by=by, method=method, n_resamples=1999)
        for method in ("parametric", "permutation")
    )
    assert_allclose(drawn.drivers["pvalue"], formula.drivers["pvalue"], atol=0.04)
    assert_allclose(drawn.curves["pvalue"], formula.curves["pvalue"], atol=0.04)
    near = (formula.curves["pvalue_adjusted"] < 0.15).values
    assert_allclose(*(r.curves["pvalue_adjusted"][near] for r in (drawn, formula)), atol=0.04)


def test_a_columns_interval_is_bonferronis_or_follows_the_number_named(rng):
    rows, by = groups(rng, [30, 40], 4, 0)
    rows[["x0", "x1"]] += 3 * by[:, None]
    welch = stats.ttest_ind(rows["x0"][:30], rows["x0"][30:], equal_var=False)
    for correction, level in (("fwer", 0.05 / 4), ("fdr", 0.05 * 2 / 4)):
        drivers = cc.compare(rows, by=by, method="parametric", correction=correction).drivers
        assert_allclose(drivers.loc["x0", ["lower", "upper"]], welch.confidence_interval(1 - level))


def test_mean_curves_are_those_of_the_groups_about_the_grand_mean(rng):
    rows, by = groups(rng, [20, 30, 50], 3, 1)
    curves = cc.compare(rows, by=by).mean_curves
    expected = cc.andrews_curves(rows, scale="standard", by=by).groupby("group").mean()
    assert_allclose(curves, expected, atol=1e-10)


def test_subjects_are_absorbed_as_their_dummies_would_be(rng):
    table = pd.DataFrame(itertools.product(range(12), "abc"), columns=["subject", "visit"])
    table["y"] = rng.normal(size=36) + 5 * table["subject"] + (table["visit"] == "c")
    table = table.drop([0, 7, 20])
    drivers = cc.compare(table, by="visit", id="subject", paired=True).drivers
    slopes = smf.ols("y ~ 0 + visit + C(subject)", table).fit().params
    first, second = (slopes[f"visit[{drivers[side]['y']}]"] for side in ("first", "second"))
    assert drivers["difference"]["y"] == pytest.approx(first - second)


def test_the_share_of_a_left_out_column_is_its_adjusted_r_squared(rng):
    table = pd.DataFrame({"arm": rng.choice(["a", "b"], 90), "site": rng.choice([*"pqrst"], 90)})
    table["y"] = rng.normal(size=90) + 2 * (table["site"] == "p")
    with_site, without = (smf.ols(f, table).fit().scale for f in ("y ~ arm + site", "y ~ arm"))
    text = " ".join(str(cc.compare(table, by="arm")).split())
    assert f"({1 - with_site / without:.0%} of the variance in 'y')" in text
    assert "adjust='site'" in text


@pytest.mark.parametrize(("pvalue", "named"), [(4e-4, True), (4e-3, False)])
def test_a_left_out_column_is_named_only_on_strong_evidence(rng, pvalue, named):
    site, noise = np.arange(40) % 2, stats.zscore(rng.normal(size=10), ddof=1).repeat(4)
    y = noise + site * stats.t.isf(pvalue / 2, 37) * np.sqrt(36 / 37 / 10)
    table = pd.DataFrame({"y": y, "site": np.where(site, "p", "q")})
    assert ("share a 'site'" in str(cc.compare(table, by=np.arange(40) // 2 % 2))) == named


@pytest.mark.parametrize("cause", ["chance", "slight", "nested and slight"])
def test_a_left_out_column_that_does_no_harm_is_not_named(rng, cause):
    n, levels = {"chance": (40, 8), "slight": (4000, 4), "nested and slight": (8000, 2000)}[cause]
    for _ in range(12 if cause == "chance" else 1):
        site = rng.integers(levels, size=n)
        arm = site % 2 if "nested" in cause else rng.integers(2, size=n)
        y = rng.normal(size=n) + (cause != "chance") * 0.25 * stats.zscore(rng.random(levels))[site]
        table = pd.DataFrame({"y": y, "site": np.char.add("s", site.astype(str))})
        assert "share a 'site'" not in str(cc.compare(table, by=arm, method="parametric"))


def test_the_cost_of_time_order_is_that_of_its_lag_one_correlation(rng):
    rows = pd.DataFrame(rng.normal(size=(4000, 3)), columns=[*"abc"])
    rows["a"] = rows["a"].ewm(alpha=0.4).mean()
    r = 1 - sm.stats.durbin_watson(rows["a"] - rows["a"].mean()) / 2
    inflation = (1 + r) / (1 - r)
    level = stats.chi2.sf(stats.chi2.isf(0.05, 3) * 3 / (2 + inflation), 3)
    text = " ".join(str(cc.mean_test(rows, 0)).split())
    assert f"correlation is {r:.2f} in 'a'" in text
    assert f"about {4000 / inflation:,.0f}, and" in text
    assert f"about {level:.0%} of the time" in text


def test_slight_or_chance_correlation_in_time_is_not_mentioned(rng):
    noise = rng.normal(size=(100_001, 2))
    tables = [noise[1:] + 0.02 * noise[:-1], *rng.normal(size=(40, 30, 2))]
    for rows in tables:
        assert "not independent" not in str(cc.mean_test(rows, 0, method="parametric"))


def test_narrow_regions_are_described_by_the_middle_of_the_widest():
    assert "around t = 1.008" in describe_regions([(0.5, 0.501), (1, 1.016)])


def test_z_test_says_whether_it_rejects():
    assert "differs" in str(cc.z_test([9, 0, 0], 0, sigma=1)).splitlines()[0]
    assert str(cc.z_test([0.1, 0, 0], 0, sigma=1)).startswith("No evidence")


def test_ranks_about_a_stated_mean_are_wilcoxons(rng):
    values = rng.normal(3.4, 1, 60)
    found = cc.mean_test(values[:, None], 3, method="rank").pvalue
    assert found == pytest.approx(stats.wilcoxon(values - 3).pvalue, rel=0.3)


def test_a_permuted_manova_reports_pillais_trace(rng):
    rows, by = groups(rng, [15, 20, 25], 3, 0.3)
    formula, drawn = (
        cc.compare(rows, by=by, equal_cov=True, method=m) for m in ("parametric", "permutation")
    )
    assert drawn.statistic == pytest.approx(formula.statistic)
    assert drawn.pvalue == pytest.approx(formula.pvalue, abs=0.02)


def test_a_pairs_band_is_its_own_comparisons_at_bonferronis_level(rng):
    rows, by = groups(rng, [40, 50, 60], 3, 2)
    band = cc.compare(rows, by=by, method="parametric").pair_curves.isel(pair=0)
    curves = cc.andrews_curves(rows, scale="standard")
    a, b = curves[by == 0], curves[by == 1]
    error = np.sqrt(a.var("obs", ddof=1) / 40 + b.var("obs", ddof=1) / 50)
    alone = cc.compare(rows[:90], by=by[:90], method="parametric", alpha=0.05 / 3)
    assert_allclose(band["difference"], a.mean("obs") - b.mean("obs"), atol=1e-9)
    for reach in (band["upper"] - band["difference"], band["difference"] - band["lower"]):
        assert_allclose(reach / error, alone.critical_value, rtol=0.01)


def test_a_slope_of_huge_numbers_is_in_their_units(rng):
    table = pd.DataFrame({"x": rng.normal(size=40)})
    table["y"] = 2 * table["x"] + rng.normal(size=40)
    found = cc.manova(table.assign(y=1e60 * table["y"]), "x")["x"].drivers["difference"]["y"]
    assert found == pytest.approx(1e60 * stats.linregress(table["x"], table["y"]).slope)


@pytest.mark.parametrize("n_patients", [8, 40])
def test_visits_have_huynh_and_feldts_degrees_of_freedom(rng, n_patients):
    y = rng.normal(size=(n_patients, 5)).cumsum(axis=1).cumsum(axis=1)
    table = pd.DataFrame(y).rename_axis("patient").reset_index().melt("patient", var_name="visit")
    found = cc.compare(table, by="visit", id="patient", paired=True, method="parametric")
    variances = np.linalg.eigvalsh(np.cov((y - y.mean(axis=1, keepdims=True)).T))
    plain = variances.sum() ** 2 / (variances**2).sum()
    expected = (n_patients * plain - 2) / (n_patients - 1 - plain)
    assert_allclose(found.df, [expected, expected * (n_patients - 1)], rtol=1e-6)
