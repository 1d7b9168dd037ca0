"""Peaks and level crossings of a function over continuous t, not only on a grid."""

from collections.abc import Callable

import numpy as np

from curvecheck.core.types import Array

_ZOOM = np.linspace(0, 1, 17)


def refine_peaks(
    function: Callable[[Array], Array], t: Array, heights: Array, rounds: int
) -> Array:
    """The place of each local maximum of ``heights``, eight times sharper with every round."""
    padded = np.concatenate([[-np.inf], heights, [-np.inf]])
    peaks = np.flatnonzero((heights > padded[:-2]) & (heights >= padded[2:]))
    low, high = t[np.maximum(peaks - 1, 0)], t[np.minimum(peaks + 1, len(t) - 1)]
    each = np.arange(len(peaks))
    places = t[peaks]
    for _ in range(rounds):
        trial = low[:, None] + (high - low)[:, None] * _ZOOM
        best = function(trial.ravel()).reshape(trial.shape).argmax(axis=1)
        places = trial[each, best]
        low, high = trial[each, np.maximum(best - 1, 0)], trial[each, np.minimum(best + 1, 16)]
    return np.asarray(places)


def regions_above(
    function: Callable[[Array], Array], t: Array, heights: Array, level: float
) -> list[tuple[float, float]]:
    """Where a periodic function exceeds ``level``, given its heights on a grid over [−π, π].

    A region that runs through ±π is one region, with its start greater than its stop.
    """
    above = heights > level
    changes = np.flatnonzero(above[1:] != above[:-1])
    low, high, each = t[changes], t[changes + 1], np.arange(len(changes))
    for _ in range(7 if len(changes) else 0):
        trial = low[:, None] + (high - low)[:, None] * _ZOOM
        crossed = (function(trial.ravel()).reshape(trial.shape) > level) != above[changes, None]
        crossed[:, 0], crossed[:, -1] = False, True
        first = crossed.argmax(axis=1)
        low, high = trial[each, first - 1], trial[each, first]
    edges = [*t[:1][above[:1]], *(low + high) / 2, *t[-1:][above[-1:]]]
    regions = [(float(a), float(b)) for a, b in zip(edges[::2], edges[1::2], strict=True)]
    if len(regions) > 1 and above[0] and above[-1]:
        return [*regions[1:-1], (regions[-1][0], regions[0][1])]
    return regions
