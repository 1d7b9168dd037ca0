import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import curvecheck as cc

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS, st.integers(2, 4))
def test_the_estimate_follows_units_and_ignores_order(seed, d):
    rng = np.random.default_rng(seed)
    rows, units, shift = (
        rng.standard_t(4, (50, d)),
        10.0 ** rng.integers(-4, 5, d),
        rng.normal(size=d),
    )
    plain = cc.robust_covariance(rows)
    moved = cc.robust_covariance(rng.permutation(rows + shift) * units)
    assert_allclose(moved.location / units - shift, plain.location, atol=1e-9)
    assert_allclose(moved.covariance / np.outer(units, units), plain.covariance, atol=1e-9)


@given(SEEDS, st.integers(1, 26), st.floats(1e3, 1e12))
def test_any_minority_however_far_is_left_out(seed, n_bad, distance):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(60, 3))
    rows[:n_bad] *= 3
    rows[:n_bad] += distance
    result = cc.robust_covariance(rows)
    assert not result.support[:n_bad].any()
    assert np.abs(result.location).max() < 1.5
