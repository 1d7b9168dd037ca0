"""Peaks and level crossings of a function over continuous t, not only on a grid."""

from collections.abc import Callable

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.zoom import find_crossings, find_peaks

_ZOOM = np.linspace(0, 1, 17)


def refine_peaks(
    function: Callable[[Array], Array], t: Array, heights: Array, rounds: int
) -> Array:
    """The place of each local maximum of ``heights``, eight times sharper with every round."""
    padded = np.concatenate([[-np.inf], heights, [-np.inf]])
    peaks = np.flatnonzero((heights > padded[:-2]) & (heights >= padded[2:]))
    low, high = t[np.maximum(peaks - 1, 0)], t[np.minimum(peaks + 1, len(t) - 1)]
    grid = low[:, None] + (high - low)[:, None] * _ZOOM
    return find_peaks(lambda at: function(at.ravel()).reshape(at.shape), grid, rounds)


def regions_above(
    function: Callable[[Array], Array], t: Array, heights: Array, level: float
) -> list[tuple[float, float]]:
    """Where a periodic function exceeds ``level``, given its heights on a grid over [−π, π].

    A region that runs through ±π is one region, with its start greater than its stop.
    """
    above = heights > level
    changes = np.flatnonzero(above[1:] != above[:-1])

    def has_crossed(at: Array) -> Array:
        return np.asarray((function(at.ravel()).reshape(at.shape) > level) != above[changes, None])

    grid = t[changes, None] + np.diff(t)[changes, None] * _ZOOM
    crossings = find_crossings(has_crossed, grid, 7).mean(axis=1) if len(changes) else []
    edges = [*t[:1][above[:1]], *crossings, *t[-1:][above[-1:]]]
    regions = [(float(a), float(b)) for a, b in zip(edges[::2], edges[1::2], strict=True)]
    if len(regions) > 1 and above[0] and above[-1]:
        return [*regions[1:-1], (regions[-1][0], regions[0][1])]
    return regions
