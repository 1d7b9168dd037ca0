"""The laws of the statistics of normality, against simulation and known distributions."""

import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats
from scipy.spatial.distance import cdist

import curvecheck as cc
from curvecheck.significance.assumptions import normality_statistics as normality


def normal_statistics(rng, n, d, runs):
    tables = map(normality.whitened, rng.normal(size=(runs, n, d)))
    return np.array([(*normality.mardia_moments(z), normality.henze_zirkler(z)) for z in tables])


@pytest.mark.parametrize(("n", "d"), [(210, 2), (210, 6), (40, 3)])
def test_each_p_value_is_near_uniform_on_normal_tables(rng, n, d):
    observed = normal_statistics(rng, n, d, 1500)
    for level in (0.5, 0.2, 0.05):
        quantiles = np.quantile(observed, 1 - level, axis=0)
        tails = (
            normality._formula_tails(quantiles, n, n, d)
            if n > 200
            else normality._simulated_tails(quantiles, n, d)
        )
        assert_allclose(tails[0], level, atol=0.01 + 4 * np.sqrt(level * (1 - level) / 1500))
        assert tails[0][1] + tails[1][1] == pytest.approx(1, abs=0.002)


@pytest.mark.parametrize("d", [1, 2])
def test_henze_zirklers_moments_are_integrals_of_its_kernel(d):
    """Its limit is ∫|Z|²φ for a Gaussian process Z, with covariance K."""
    n = 300
    nodes, weights = np.polynomial.hermite_e.hermegauss(150 if d == 1 else 44)
    beta = (n * (2 * d + 1) / 4) ** (1 / (d + 4)) / np.sqrt(2)
    # The kernel dies away faster than the weight, so the nodes are drawn in.
    t = np.array(list(itertools.product(nodes * beta / 2, repeat=d)))
    one = weights * np.exp(3 * nodes**2 / 8) / 2 / np.sqrt(2 * np.pi)
    w = np.prod(list(itertools.product(one, repeat=d)), axis=1)
    inner, decay = t @ t.T, np.exp(-(t**2).sum(axis=1) / 2)
    kernel = np.exp(-cdist(t, t, "sqeuclidean") / 2)
    kernel -= (1 + inner + inner**2 / 2) * np.outer(decay, decay)
    mean, variance = 1 - w @ (1 - np.diag(kernel)), 2 * w @ kernel**2 @ w
    spread = np.sqrt(np.log1p(variance / mean**2))
    law = stats.lognorm(spread, scale=mean * np.exp(-(spread**2) / 2))
    for level in (0.5, 0.001):
        found = normality._formula_tails(np.array([0, 3, law.isf(level)]), n, n, d)[0][2]
        assert found == pytest.approx(level, rel=0.02)


def test_the_kurtosis_score_of_one_column_is_near_scipys(rng):
    for df in (12, 25, 60):
        values = rng.standard_t(df, 3000)
        pvalue = cc.normality_test(values[:, None]).tests["pvalue"]["Mardia kurtosis"]
        assert stats.norm.isf(pvalue / 2) == pytest.approx(
            abs(stats.kurtosistest(values).statistic), rel=0.005
        )


def test_both_ways_to_mardias_skewness_are_its_definition(rng):
    for n, d in ((12, 4), (60, 4)):
        z = normality.whitened(rng.gamma(2, size=(n, d)))
        assert normality.mardia_moments(z)[0] == pytest.approx(((z @ z.T) ** 3).mean())


def test_far_beyond_the_simulations_the_p_value_goes_on_falling(rng):
    assert cc.normality_test(np.exp(2 * rng.normal(size=(60, 2)))).pvalue < 1e-5


def test_henze_zirkler_is_left_out_for_many_columns(rng):
    pvalues = [cc.normality_test(rng.normal(size=(400, d))).tests["pvalue"] for d in (10, 40)]
    assert [np.isnan(p["Henze-Zirkler"]) for p in pvalues] == [False, True]


def test_box_m_stops_early_only_when_unremarkable_and_goes_below_its_floor(rng):
    rows, by = rng.normal(size=(120, 3)), np.arange(120) % 2
    alike = cc.covariance_test(np.vstack([rows, rows + 1]), by=np.repeat([0, 1], 120))
    assert "199 resamples" in alike.method
    apart = cc.covariance_test(rows * (1 + 3 * by[:, None]), by=by)
    assert "1,999 resamples" in apart.method
    assert apart.pvalue == apart.pvalue_chi2 < 1e-10
    few = cc.covariance_test(rows * (1 + 3 * by[:, None]), by=by, n_resamples=49)
    assert few.pvalue == 0.02


def test_on_normal_rows_shuffling_agrees_with_the_chi2_law(rng):
    rows, by = rng.normal(size=(3000, 3)), np.arange(3000) % 3
    result = cc.covariance_test(rows, by=by, method="permutation")
    assert result.pvalue == pytest.approx(result.pvalue_chi2, abs=0.06)


@pytest.mark.parametrize(("spread", "count"), [(1.02, "(199 "), (1.36, "(1,999 ")])
def test_box_m_looks_again_at_a_p_value_near_a_tenth(rng, spread, count):
    rows = stats.norm.ppf((np.arange(30) + 0.5) / 30)[:, None]
    result = cc.covariance_test(
        np.vstack([rows, spread * rows]), by=np.repeat([0, 1], 30), alpha=0.01
    )
    assert result.pvalue > 0.04
    assert count in result.method


def test_shuffling_unequal_groups_agrees_with_scipy(rng):
    a, b = stats.zscore(rng.normal(size=5), ddof=1), 2 * stats.zscore(rng.normal(size=9), ddof=1)
    null = stats.permutation_test(
        (a * np.sqrt(5 / 4), b * np.sqrt(9 / 8)),
        lambda x, y, axis: stats.bartlett(x, y, axis=axis).statistic,
    ).null_distribution
    found = cc.covariance_test(
        np.r_[a, b][:, None], by=[0] * 5 + [1] * 9, method="permutation", n_resamples=2500
    )
    assert found.pvalue == pytest.approx(np.mean(null >= stats.bartlett(a, b).statistic), abs=0.01)
