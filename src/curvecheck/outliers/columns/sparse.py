"""Columns with one dominant value, such as counts that are mostly zero.

Their ties would pass for a tight core and make every other value an outlier, so each is judged
on its own, against the sizes of its other values.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.types import Array

_LEAST_TIED_ROWS = 6


@dataclass(frozen=True)
class Sparse:
    """A ``share`` of rows leave the ``mode``; one in ten of those by more than ``reach``."""

    position: int
    mode: float
    share: float
    reach: float
    steepness: float
    rarest: float = 1e-4
    """Past a tail this thin, scores grow as the gap's square."""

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
        mode = float(candidates[np.where(dominant, counts, 0).argmax()])
        gaps = np.sort(np.abs(ordered[ordered != mode] - mode))
        middle, reach = gaps[(len(gaps) - 1) // 2], gaps[int(0.9 * (len(gaps) - 1))]
        # A power law through the two quantiles, steepened because real tails thin out.
        steepness = np.clip(1.5 * np.log(9) / max(np.log(reach / middle), 1e-9), 1, 3)
        return cls(position, mode, len(gaps) / n, float(reach), float(steepness))

    def score(self, values: Array) -> Array:
        """χ² on 1 with the cell's tail probability; gross cells grow as their square."""
        relative = np.minimum(np.abs(values[:, self.position] - self.mode) / self.reach, 1e60)
        edge = max(self.share / self.rarest / 9, 8) ** (1 / self.steepness)
        tail = self.share / (1 + 9 * np.minimum(relative, edge) ** self.steepness)
        score = (special.ndtri(tail / 2) * np.maximum(1, relative / edge)) ** 2
        return np.where(relative > 0, score, 0)
