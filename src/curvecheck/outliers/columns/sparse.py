"""Columns with one dominant value, such as counts that are mostly zero.

Their ties would pass for a tight core and make every other value an outlier, so they stay out of
the Mahalanobis distance.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array

_LEAST_TIED_ROWS = 6


@dataclass(frozen=True)
class Sparse:
    """A ``share`` of rows leave the ``mode``."""

    position: int
    mode: float
    share: float

    @classmethod
    def detect(cls, position: int, ordered: Array) -> Sparse | None:
        """For a sorted, finite column of which half is one value, or 30% sits at one end."""
        n = len(ordered)
        candidates = ordered[[n // 2, 0, -1]]
        counts = ordered.searchsorted(candidates, "right") - ordered.searchsorted(candidates)
        at_an_end = np.array([False, True, True])
        dominant = (counts >= n / 2) | at_an_end & (counts >= max(0.3 * n, _LEAST_TIED_ROWS))
        if not dominant.any():
            return None
        place = np.where(dominant, counts, 0).argmax()
        return cls(position, float(candidates[place]), float(1 - counts[place] / n))
