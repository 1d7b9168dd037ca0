import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

import curvecheck as cc
from curvecheck import strategies
from curvecheck.significance.bands.path import covariance_root, trace_path


def test_at_one_t_it_is_the_plain_z_test():
    result = cc.z_test([1, 0, -3], [1, 0, 0], sigma=2, t=0)
    z = -3 / (2 * np.sqrt(1.5))
    assert (result.statistic, result.pvalue) == pytest.approx((z, 2 * stats.norm.cdf(z)))
    assert result.critical_value == pytest.approx(stats.norm.isf(0.025))


def test_one_column_is_the_plain_z_test_too():
    assert cc.z_test([2.2], 0, sigma=1).pvalue == pytest.approx(2 * stats.norm.sf(2.2))


@pytest.mark.parametrize("k", [1, 3, 15])
def test_path_length_closed_form(k):
    length = trace_path(np.eye(2 * k + 1)).length
    assert length == pytest.approx(2 * np.pi * np.sqrt(k * (k + 1) / 3), rel=2e-3)


def test_path_length_when_one_column_dwarfs_the_rest():
    # sin t changes sign twice a period, and each time the direction swings half a turn.
    root = covariance_root(np.diag([1, 1e16, 1.0]))
    assert trace_path(root).length == pytest.approx(2 * np.pi, rel=1e-3)


@pytest.mark.parametrize(("d", "simulated"), [(3, 2.63), (6, 2.89), (13, 3.15), (30, 3.39)])
def test_critical_values_match_simulation(d, simulated):
    assert cc.z_test(np.zeros(d), 0, sigma=1).critical_value == pytest.approx(simulated, abs=0.035)


def test_the_peak_is_found_between_grid_points():
    t = 0.123456
    x = 3 * np.array([2**-0.5, np.sin(t), np.cos(t), np.sin(2 * t), np.cos(2 * t)])
    result = cc.z_test(x, 0, sigma=1, t=[-1, 1])
    assert result.statistic == pytest.approx(np.linalg.norm(x), rel=1e-9)
    assert result.t == pytest.approx(t, abs=1e-5)


def test_regions_merge_across_pi():
    (start, stop), *others = cc.z_test([3, 0, -3], 0, sigma=1).regions
    assert not others
    assert start > 0
    assert stop == pytest.approx(-start)


@given(strategies.covariances(), st.integers(0, 2**32 - 1))
def test_band_regions_and_p_values_agree(assert_band_is_coherent, cov, seed):
    x = np.linalg.cholesky(cov) @ np.random.default_rng(seed).normal(0, 2, len(cov))
    result = cc.z_test(x, 0, cov=cov)
    assert_band_is_coherent(result)
    assert bool(result.regions) == (result.pvalue <= 0.05)


def test_parameters_are_aligned_by_name(notes):
    genuine = notes.iloc[:100, 1:]
    backwards = genuine.iloc[:, ::-1]
    expected = cc.z_test(notes.iloc[150], genuine.mean(), cov=genuine.cov()).pvalue
    assert cc.z_test(notes.iloc[150], backwards.mean(), cov=backwards.cov()).pvalue == expected
    with pytest.raises(ValueError, match="only mean has 'other'"):
        cc.z_test(pd.Series({"a": 1}), {"other": 0}, sigma=1)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "exactly one"),
        ({"sigma": 1, "cov": np.eye(2)}, "exactly one"),
        ({"sigma": 0}, "positive"),
        ({"cov": np.ones((2, 2))}, "singular"),
        ({"cov": [[1, 2], [2, 1]]}, "negative eigenvalue"),
        ({"cov": [[1, 0.5], [0, 1]]}, "symmetric"),
        ({"cov": np.eye(3)}, "2 × 2"),
        ({"sigma": 1, "alpha": 5}, "alpha"),
    ],
)
def test_bad_parameters(options, message):
    with pytest.raises(ValueError, match=message):
        cc.z_test([1, 2], 0, **options)


def test_printout_and_plot(figure_text):
    assert "No evidence" in str(cc.z_test([0, 1, 0], 0, sigma=1))
    assert "band excludes zero" in figure_text(cc.z_test([0, 9, 0], 0, sigma=1).plot())
    assert "at this t" in figure_text(cc.z_test([0, 9, 0], 0, sigma=1, t=1).plot())


@pytest.mark.parametrize("alpha", [0.2, 0.05, 0.01])
def test_the_level_holds_when_two_columns_dwarf_the_rest(alpha):
    sigma = np.array([1e-2, 1, 1e-3, 0.1, 1e-2, 1e-3, 1, 0.05, 1e-2, 1e3, 1e-3, 30, 0.1])
    result = cc.z_test(sigma, 0, sigma=sigma, alpha=alpha)
    terms = cc.andrews_curves(np.diag(sigma), t=trace_path(np.diag(sigma)).t).values
    noise = np.random.default_rng(0).normal(size=(20_000, len(sigma)))
    largest = np.abs(noise @ (terms / np.linalg.norm(terms, axis=0))).max(axis=1)
    assert "retraced" in result.method
    assert np.mean(largest > result.critical_value) == pytest.approx(alpha, rel=0.25)
    by_size = result.curves.sortby(abs(result.curves["statistic"]))
    assert (np.diff(by_size["pvalue_adjusted"]) <= 1e-15).all()


def test_the_formula_is_corrected_where_it_is_only_moderately_loose():
    sigma = np.array([0.3, 0.3, 0.3, 0.3, 0.3, 1, 1])
    result = cc.z_test(sigma, 0, sigma=sigma)
    terms = cc.andrews_curves(np.diag(sigma), n_points=400).values
    noise = np.random.default_rng(0).normal(size=(40_000, len(sigma)))
    largest = np.abs(noise @ (terms / np.linalg.norm(terms, axis=0))).max(axis=1)
    assert np.mean(largest > result.critical_value) == pytest.approx(0.05, abs=0.005)
