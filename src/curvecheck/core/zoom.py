"""Searches on a grid that closes in on its answer, many at once. Each row of a grid is one."""

from collections.abc import Callable

import numpy as np

from curvecheck.core.types import Array


def _zoom(bracket: Callable[[Array], Array], grid: Array, rounds: int, points: int) -> Array:
    """``bracket`` gives the places of the answer's two neighbours, with any others between."""
    for _ in range(rounds):
        ends = np.take_along_axis(grid, bracket(grid).clip(0, grid.shape[1] - 1), axis=1)
        grid = ends[:, :1] + (ends[:, -1:] - ends[:, :1]) * np.linspace(0, 1, points)
    return np.asarray(ends)


def find_peaks(
    function: Callable[[Array], Array], grid: Array, rounds: int, points: int = 17
) -> Array:
    """Where ``function`` is highest."""
    around = _zoom(
        lambda at: function(at).argmax(axis=1)[:, None] + [-1, 0, 1], grid, rounds, points
    )
    return around[:, 1]


def find_crossings(
    is_past: Callable[[Array], Array], grid: Array, rounds: int, points: int = 17
) -> Array:
    """The points just before and just past where ``is_past`` first holds, or the grid's end."""

    def bracket(grid: Array) -> Array:
        past = is_past(grid)
        first = np.where(past.any(axis=1), past.argmax(axis=1), grid.shape[1])
        return np.column_stack([first - 1, first])

    return _zoom(bracket, grid, rounds, points)
