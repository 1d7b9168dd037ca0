import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import stats

from curvecheck import strategies
from curvecheck.summaries.medians import robust_centre_and_spread
from curvecheck.summaries.moments import Moments
from curvecheck.summaries.profile import Profile
from curvecheck.summaries.shape import Shape
from curvecheck.tables.read import read_table


@given(strategies.tables(max_exponent=0), st.integers(0, 30))
def test_chunks_merge_to_the_whole(table, cut):
    values = table.to_numpy()
    merged = Moments.of(values[:cut]) + Moments.of(values[cut:])
    np.testing.assert_allclose(merged.mean, values.mean(axis=0), atol=1e-14)
    np.testing.assert_allclose(merged.covariance, np.atleast_2d(np.cov(values.T)), atol=1e-14)


def test_an_offset_costs_no_accuracy(rng):
    values = rng.integers(0, 100, (500, 3)).astype(float)
    np.testing.assert_allclose(Moments.of(values + 1e12).covariance, np.cov(values.T), rtol=1e-12)


def test_robust_spread_survives_ties_and_outliers(rng):
    normal = np.append(rng.normal(size=9999), 1e12)
    mostly_zero = np.where(np.arange(10000) < 7000, 0, normal)
    _, spread = robust_centre_and_spread(np.c_[normal, mostly_zero, np.ones(10000)])
    assert abs(spread[0] - 1) < 0.05
    assert 0 < spread[1] < 1
    assert spread[2] == 0


def test_skew_and_steps_merge_in_order(rng):
    values = rng.lognormal(size=(90, 3))
    merged = Shape.of(values[:1]) + Shape.of(values[1:40]) + Shape.of(values[40:])
    np.testing.assert_allclose(merged.skewness, stats.skew(values))
    np.testing.assert_allclose(merged.steps, (np.diff(values, axis=0) ** 2).sum(axis=0))


@given(strategies.tables(min_rows=4, max_exponent=2), st.integers(1, 3))
def test_profiles_merge_to_the_whole(table, cut):
    whole, first, second = (Profile.of(read_table(x)) for x in (table, table[:cut], table[cut:]))
    for name in ("present", "least", "most", "at_least", "at_most", "total"):
        slack = 1e-12 * table.abs().to_numpy().max()
        assert_allclose(getattr(first + second, name), getattr(whole, name), atol=slack)
