"""Checks pass on correct curves from elsewhere, and fail on curves that break the property."""

import tracemalloc

import numpy as np
import pandas as pd
import pytest
import xarray as xr

import curvecheck as cc

CHECKS = [cc.check_mean_identity, cc.check_distance_preservation, cc.check_variance]
T = np.linspace(-np.pi, np.pi, 200)


def by_hand(rows, t=T, first=2**-0.5):
    """Term by term, sharing no code with the library."""
    rows = np.asarray(rows)
    values = np.outer(rows[:, 0] * rows.dtype.type(first), np.ones_like(t))
    for j in range(1, rows.shape[1]):
        wave = np.sin if j % 2 else np.cos
        values += np.outer(rows[:, j], wave((j + 1) // 2 * t))
    return xr.DataArray(values, {"t": t}, ("obs", "t"))


@pytest.fixture
def rows(iris):
    return iris.iloc[:, :4].to_numpy()


@pytest.mark.parametrize("check", CHECKS)
def test_correct_curves_pass_in_any_form(check, iris, rows):
    curves = by_hand(rows)
    single = by_hand(rows.astype("f4"), T.astype("f4"))
    open_grid = by_hand(rows, np.arange(64) * np.pi / 32)
    forms = [curves.T, curves.values, curves.to_pandas(), curves.chunk(obs=40), curves[:, ::-1]]
    for form in (curves, single, curves.astype("f4"), open_grid, *forms):
        assert check(iris, form)


@pytest.mark.parametrize("check", CHECKS)
@pytest.mark.parametrize("size", [1, 1e-200, 1e-12, 1e200])
def test_broken_curves_fail_at_any_magnitude(check, rows, size):
    rows = rows * size
    pandas_stray_term = np.outer(rows[:, 1], np.cos(2 * T))
    assert check(rows, by_hand(rows))
    assert not check(rows, by_hand(rows) + pandas_stray_term)
    assert not check(rows, by_hand(rows) + 1e-5 * pandas_stray_term)
    assert not check(rows, by_hand(rows, first=1))


@pytest.mark.parametrize("check", CHECKS)
def test_curves_drawn_by_pandas_pass_for_odd_d(check, iris):
    three = iris.drop(columns="Petal.Width")
    ax = pd.plotting.andrews_curves(three, "Species")
    assert check(three, np.array([line.get_ydata() for line in ax.lines]))


@pytest.mark.parametrize("check", [*CHECKS, cc.check_sandwich])
@pytest.mark.parametrize("bad", [np.nan, np.inf])
def test_a_nan_never_passes(check, bad):
    rows = [[0.0, 0, 0], [1, 1, 1], [2, 2, 2]]
    curves = by_hand(rows)
    curves[0, 5] = bad
    result = check(rows, curves)
    assert not result
    assert "missing or infinite" in str(result)


def test_rows_are_matched_by_label(iris):
    curves = cc.andrews_curves(iris, scale="standard")[::-1]
    assert cc.check_distance_preservation(iris.sample(frac=1, random_state=0), curves)
    assert not cc.check_distance_preservation(iris, curves.drop_vars("obs"))
    with pytest.raises(ValueError, match="only data has 149"):
        cc.check_variance(iris, curves[1:])


@pytest.mark.parametrize(
    ("t", "message"),
    [
        (np.linspace(-np.pi, np.pi, 5), "too coarse.*at least 6"),
        (np.linspace(-3, 3, 99), "whole period"),
        (np.pi * np.linspace(-1, 1, 99) ** 3, "evenly spaced"),
    ],
)
def test_a_grid_that_cannot_integrate_is_an_error(rows, t, message):
    with pytest.raises(ValueError, match=message):
        cc.check_distance_preservation(rows, by_hand(rows, t))


def test_500_columns(rng):
    result = cc.check_distance_preservation(rng.normal(size=(30, 500)))
    assert result.passed
    assert result.max_error < 1e-9


def test_one_bad_curve_among_many_is_found_without_an_n_by_n_matrix(rng):
    rows = rng.normal(size=(30_000, 3))
    curves = cc.andrews_curves(rows, n_points=9)
    tracemalloc.start()
    assert cc.check_distance_preservation(rows, curves)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 100e6
    curves[12_345] += 1e-7 * np.sin(curves["t"])
    result = cc.check_distance_preservation(rows, curves)
    assert not result
    assert 12_345 in result.where["rows"]


def test_sandwich_survives_a_monotone_warp_only():
    rows = [[-2.0, 1, 0, 1], [0, 0.5, 1, 0], [2, 0, 2, -1]]
    assert cc.check_sandwich(rows, by_hand(rows) ** 3)
    result = cc.check_sandwich(rows, by_hand(rows) ** 2)
    assert (result.passed, result.on_segment) == (False, True)


def test_sandwich_has_no_converse():
    result = cc.check_sandwich([[-1, 0, 0], [0, 0.5, 0], [1, 0, 0]])
    assert (result.passed, result.on_segment) == (True, False)


def test_sandwich_finds_a_gap_between_grid_points():
    x = np.array([0.2, 1, 0.6])
    rows = [x, [1e-6, 0, 0], -x]
    assert cc.check_sandwich(rows, cc.andrews_curves(rows))
    assert not cc.check_sandwich(rows)


@pytest.mark.parametrize("check", [*CHECKS, cc.check_sandwich])
def test_a_failure_prints_and_plots(check, figure_text):
    rows = [[1.0, 2, 3], [2, 1, 1], [3, 0, -1]]
    result = check(rows, by_hand(rows) ** 2)
    assert "FAILS" in str(result)
    assert result.to_dict()["passed"] is False
    assert "fails" in figure_text(result.plot())


def test_the_sandwich_plot_marks_where_the_middle_curve_is_outside(figure_text):
    assert "y outside" in figure_text(cc.check_sandwich([[0, 0], [0, 5], [1, 0]]).plot())
    assert "y outside" not in figure_text(cc.check_sandwich([[0, 0], [1, 1], [2, 2]]).plot())
