"""Cells far outside their own column's range.

In real tables the distance can have so heavy a tail that a plainly wild value hides in it. Each
column's own tail is usually much thinner, so it gets a test of its own with a small share of alpha.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.types import Array

_SHARE_OF_ALPHA = 0.2
_LEAST_TAIL_ROWS = 4


@dataclass(frozen=True)
class Ranges:
    """For the columns at ``positions``, a lognormal tail of the gap from ``center``.

    A ``share`` of rows have gaps above ``threshold``, by ``log_excess`` on average on a log scale,
    as judged from ``weight`` rows.
    """

    positions: tuple[int, ...]
    center: Array
    threshold: Array
    share: Array
    log_excess: Array
    weight: Array

    @classmethod
    def of(cls, values: Array, positions: list[int]) -> Ranges:
        kept, fits = [], []
        for position, column in zip(
            positions, np.sort(values[:, positions].T, axis=1), strict=True
        ):
            column = column[np.isfinite(column)]
            center = column[len(column) // 2]
            gaps = np.sort(np.abs(column - center))[::-1]
            k = min(int(np.ceil(np.sqrt(len(gaps)))), int((gaps > 0).sum()) - 1)
            if k >= _LEAST_TAIL_ROWS:
                # The very largest may be the wild ones, so they only count as being large.
                censored = 1 + k // 10
                excess = np.log(np.minimum(gaps[:k], gaps[censored]) / gaps[k]).sum()
                kept.append(position)
                fits.append((center, gaps[k], (k + 1) / len(gaps), excess / (k - censored), k))
        center, threshold, share, log_excess, k = np.array(fits).reshape(-1, 5).T
        # No column is taken to be thinner-tailed than the typical one, which steadies the fits.
        typical = max(0.1, np.median(log_excess)) if kept else 0
        weight = k * (2 if len(kept) > 2 else 1)
        return cls(tuple(kept), center, threshold, share, np.maximum(log_excess, typical), weight)

    def pvalues(self, values: Array) -> tuple[Array, Array]:
        """The rows with a cell well outside its range, and their p-values."""
        reach = np.full((2, values.shape[1]), np.inf)
        margin = self.threshold * np.exp(np.minimum(4 * self.log_excess, 100))
        reach[:, self.positions] = margin - self.center, self.center + margin
        rows = np.unique(
            np.flatnonzero((values < -reach[0]) | (values > reach[1])) // max(1, values.shape[1])
        )
        if not len(rows):
            return rows, np.empty(0)
        gaps = np.fmax(np.abs(values[rows][:, self.positions] - self.center) / self.threshold, 1)
        start = -special.ndtri(self.share)
        normal_excess = np.exp(-(start**2) / 2) / np.sqrt(2 * np.pi) / self.share - start
        tails = special.stdtr(self.weight, -start - np.log(gaps) * normal_excess / self.log_excess)
        pvalues = np.minimum(1, tails.min(axis=1) * len(self.positions) / _SHARE_OF_ALPHA)
        return rows, pvalues
