import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import curvecheck as cc
from curvecheck import strategies

SEEDS = st.integers(0, 2**32 - 1)


@given(strategies.tables(), st.floats(-10, 10))
def test_a_curve_is_the_fourier_series_of_its_row(table, t):
    waves = [np.sqrt(0.5)] + [f(j * t) for j in range(1, 6) for f in (np.sin, np.cos)]
    expected = table.to_numpy() @ waves[: table.shape[1]]
    slack = 1e-13 * table.abs().to_numpy().max()
    assert_allclose(cc.andrews_curves(table, t=[t]).values[:, 0], expected, rtol=0, atol=slack)


@given(SEEDS, st.sampled_from(["standard", "robust"]))
def test_scaled_curves_ignore_units_and_offsets(seed, scale):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(20, 5))
    moved = (rows + rng.normal(0, 50, 5)) * 10.0 ** rng.integers(-6, 7, 5)
    assert_allclose(*(cc.andrews_curves(x, scale=scale) for x in (rows, moved)), atol=1e-9)


@given(strategies.tables(max_exponent=3), st.sampled_from([None, "pca", "loadings"]))
def test_curve_distances_are_pi_times_those_of_rows_in_any_order(table, order):
    rows = table.to_numpy()
    found = cc.squared_curve_distances(cc.andrews_curves(table, order=order))
    slack = 1e-11 * (rows**2).sum(axis=1).max() + 1e-300
    assert_allclose(found, np.pi * cdist(rows, rows, "sqeuclidean"), rtol=0, atol=slack)


@settings(max_examples=15)
@given(strategies.tables(max_rows=10))
def test_a_plot_draws_every_curve_once_and_in_view(table):
    curves = cc.andrews_curves(table)
    ax = cc.plot_curves(curves, kind="lines", ax=Figure().subplots())
    paths = [line.get_xydata() for line in ax.lines]
    paths += [path for lines in ax.collections for path in lines.get_segments()]
    assert sorted(path[:, 1].tolist() for path in paths) == sorted(curves.values.tolist())
    assert ax.get_ylim()[0] <= curves.min() <= curves.max() <= ax.get_ylim()[1]
