"""Each property holds on any table: odd and even d, d = 1, and magnitudes up to 1e±300."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import curvecheck as cc
from curvecheck import strategies

CHECKS = [cc.check_mean_identity, cc.check_distance_preservation, cc.check_variance]
EXTREME = strategies.tables() | strategies.tables(max_exponent=300)
SETTINGS = st.fixed_dictionaries(
    {
        "basis": st.sampled_from(["andrews", "khattree-naik"]),
        "scale": st.sampled_from([None, "standard", "robust"]),
        "order": st.sampled_from([None, "pca", "loadings"]),
    }
)


@pytest.mark.parametrize("check", CHECKS)
@given(table=EXTREME)
def test_holds_at_any_magnitude(check, table):
    result = check(table)
    assert result.passed
    assert result.max_error <= result.tolerance < np.inf


@pytest.mark.parametrize("check", CHECKS)
@given(table=strategies.tables(), offset=st.sampled_from([0, 1e9]), options=SETTINGS)
def test_holds_under_every_setting(check, table, offset, options):
    table = table.round(12) + offset
    assert check(table, cc.andrews_curves(table, **options))


@given(strategies.segments() | strategies.segments(max_exponent=300))
def test_sandwich_holds_on_any_segment(rows):
    result = cc.check_sandwich(rows)
    assert result.passed
    assert result.on_segment


@given(strategies.tables(max_exponent=0))
def test_the_coarsest_exact_grid(table):
    intervals = 2 * (table.shape[1] // 2) + 1
    assert cc.check_distance_preservation(table, cc.andrews_curves(table, n_points=intervals + 1))


@given(st.integers(1, 40), st.floats(1e-100, 1e100))
def test_variance_closed_forms(d, sigma):
    variance = cc.curve_variance(d, sigma=sigma)
    even = (d - 1) / 2 + np.sin(d * variance["t"].values / 2) ** 2
    assert_allclose(variance, sigma**2 * (d / 2 if d % 2 else even), rtol=1e-12)


@given(strategies.covariances())
def test_variance_is_that_of_curves_with_that_covariance(cov):
    expected = (cc.andrews_curves(np.linalg.cholesky(cov).T) ** 2).sum("obs")
    assert_allclose(cc.curve_variance(len(cov), cov=cov), expected, rtol=1e-8)


@given(strategies.covariances(), st.integers(0, 2**32 - 1))
def test_rows_within_the_chi2_bound_stay_inside_both_envelopes(cov, seed):
    rows = np.random.default_rng(seed).normal(size=(40, len(cov))) @ np.linalg.cholesky(cov).T
    result = cc.chi2_test(rows, 0, cov=cov, alpha=0.3)
    inside = abs(cc.andrews_curves(rows)) <= result.envelope["exact"] * (1 + 1e-9)
    assert (inside.all("t") | result.rows["outlier"]).all()
    assert (result.envelope["exact"] <= result.envelope["constant"] * (1 + 1e-9)).all()


@given(strategies.covariances(), st.floats(-np.pi, np.pi))
def test_z_at_one_t_has_unit_variance(cov, t):
    # The rows of a Cholesky factor carry the whole covariance, so their z² sum to 1.
    factor = np.linalg.cholesky(cov).T
    assert sum(cc.z_test(row, 0, cov=cov, t=t).statistic ** 2 for row in factor) == pytest.approx(1)
