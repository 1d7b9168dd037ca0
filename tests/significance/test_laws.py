import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from statsmodels.stats import multivariate

import curvecheck as cc

SEEDS = st.integers(0, 2**32 - 1)


def mixed(rng, rows):
    """The rows after an invertible affine map."""
    d = rows.shape[1]
    matrix = np.linalg.qr(rng.normal(size=(d, d)))[0] * rng.uniform(0.1, 10, d)
    return rows @ matrix + rng.normal(0, 20, d)


@given(SEEDS, st.integers(2, 5), st.integers(8, 40))
def test_the_parametric_mean_test_is_hotellings(seed, d, n):
    rng = np.random.default_rng(seed)
    rows, mean = rng.gamma(3, size=(n, d)), rng.normal(3, 0.3, d)
    result, expected = (
        cc.mean_test(rows, mean, method="parametric"),
        multivariate.test_mvmean(rows, mean),
    )
    assert_allclose([result.statistic, result.pvalue], [expected.t2, expected.pvalue], rtol=1e-8)


@settings(max_examples=15)
@given(SEEDS, st.sampled_from([30, 300]))
def test_normality_is_affine_invariant(seed, n):
    rng = np.random.default_rng(seed)
    rows = rng.gamma(20, size=(n, 3))
    assert_allclose(*(cc.normality_test(x).tests for x in (rows, mixed(rng, rows))), rtol=1e-6)


@given(SEEDS, st.lists(st.integers(6, 30), min_size=2, max_size=4))
def test_box_m_is_statsmodels_after_any_affine_map(seed, sizes):
    rng = np.random.default_rng(seed)
    groups = [rng.normal(size=(n, 3)) * rng.uniform(0.7, 1.4, 3) for n in sizes]
    expected = multivariate.test_cov_oneway([np.cov(rows.T) for rows in groups], sizes)
    by = np.repeat(np.arange(len(sizes)), sizes)
    result = cc.covariance_test(mixed(rng, np.vstack(groups)), by=by, method="parametric")
    assert_allclose(
        [result.statistic, result.pvalue],
        [expected.statistic_chi2, expected.pvalue_chi2],
        rtol=1e-7,
    )
