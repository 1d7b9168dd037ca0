"""Cells far outside their own column's range.

In real tables the distance can have so heavy a tail that a plainly wild value hides in it. Each
column's own tail is usually much thinner, so it gets a test of its own with a small share of alpha.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import special

from curvecheck.core.algebra import count_by_row
from curvecheck.core.types import Array
from curvecheck.core.words import column_label
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Reasons,
    Training,
    contrasts,
)
from curvecheck.tables.table import Table

_LEAST_TAIL_ROWS = 4


@dataclass(frozen=True)
class CellRange(Detector):
    """For the columns at ``positions``, a lognormal tail of the gap from ``center``.

    A ``share`` of rows have gaps above ``threshold``, by ``log_excess`` on average on a log scale,
    as judged from ``weight`` rows.
    """

    stored: ClassVar[str] = "positions center threshold share log_excess weight share_of_alpha"
    positions: tuple[int, ...]
    center: Array
    threshold: Array
    share: Array
    log_excess: Array
    weight: Array
    share_of_alpha: float = 0.2

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        plan, values = training.plan, training.sample.rows.values
        positions = sorted([*plan.measured, *(sparse.position for sparse in plan.sparse)])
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
        if not kept:
            return None
        center, threshold, share, log_excess, k = np.array(fits).reshape(-1, 5).T
        # No column is taken to be thinner-tailed than the typical one, which steadies the fits.
        typical = max(0.1, np.median(log_excess))
        weight = k * (2 if len(kept) > 2 else 1)
        return cls(tuple(kept), center, threshold, share, np.maximum(log_excess, typical), weight)

    def _by_column(self, values: Array) -> Array:
        gaps = np.fmax(np.abs(values[:, self.positions] - self.center) / self.threshold, 1)
        start = -special.ndtri(self.share)
        normal_excess = np.exp(-(start**2) / 2) / np.sqrt(2 * np.pi) / self.share - start
        return np.asarray(
            special.stdtr(self.weight, -start - np.log(gaps) * normal_excess / self.log_excess)
        )

    def score(self, plan: Plan, table: Table, own: Array | None = None) -> Evidence:
        """Only rows with a cell well outside its range are worked out."""
        values, reach = table.values, np.full((2, len(plan.columns)), np.inf)
        margin = self.threshold * np.exp(np.minimum(4 * self.log_excess, 100))
        reach[:, self.positions] = margin - self.center, self.center + margin
        rows = np.flatnonzero(count_by_row((values < -reach[0]) | (values > reach[1])))
        pvalue, tails = np.full(len(table), np.nan), self._by_column(values[rows]).min(axis=1)
        pvalue[rows] = np.minimum(1, tails * len(self.positions) / self.share_of_alpha)
        return Evidence(pvalue=pvalue)

    def explain(self, plan: Plan, table: Table) -> Reasons:
        worst = self._by_column(table.values).argmin(axis=1)
        places = np.array(self.positions)[worst]
        columns, cells = [plan.columns[j] for j in places], table.values[range(len(table)), places]
        gaps = zip(columns, contrasts(cells, self.center[worst]), strict=True)
        texts = [f"{column_label(name)} {gap}" for name, gap in gaps]
        return Reasons("cell", columns, cells, self.center[worst], texts)
