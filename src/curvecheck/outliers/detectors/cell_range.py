"""Cells far outside their own column's range.

In real tables the distance can have so heavy a tail that a plainly wild value hides in it. Each
column's own tail is usually much thinner, so it gets a test of its own with a small share of alpha.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from curvecheck.core.algebra import count_by_row
from curvecheck.core.privacy import LEAST_ROWS
from curvecheck.core.types import Array
from curvecheck.core.words import column_label
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Fitted,
    Reasons,
    Training,
    contrasts,
)
from curvecheck.outliers.pvalues.lognormal_tail import LognormalTail
from curvecheck.tables.table import Table

_GROSS = 3


@dataclass(frozen=True)
class CellRange(Detector):
    """For the columns at ``positions``, a tail of the gap from ``center``.

    A gap over ``gross`` is several times that of any sound row.
    """

    stored: ClassVar[str] = "positions center tail n_tests gross"
    positions: tuple[int, ...]
    center: Array
    tail: LognormalTail
    n_tests: float
    gross: Array | None = None

    @classmethod
    def fit(cls, training: Training) -> Fitted | None:
        plan, values = training.plan, training.table.values
        sparse, targets = [s.position for s in plan.sparse], [r.target for r in plan.relations]
        candidates = sorted([*plan.measured, *sparse, *targets])
        positions, centers, gaps = [], [], []
        columns = values[training.sound] if training.trusted else values
        for position, column in zip(candidates, np.sort(columns.T[candidates]), strict=True):
            column = column[np.isfinite(column)]
            middle = column[max(0, len(column) // 2 - 2) :][:LEAST_ROWS]
            center = middle[0] + (middle - middle[0]).mean() if len(middle) else 0
            descending = np.sort(np.abs(column - center))[::-1]
            if LognormalTail.can_fit(descending):
                positions.append(position)
                centers.append(center)
                gaps.append(descending)
        if not positions:
            return None
        tail = LognormalTail.fit(gaps)
        octaves = np.ceil(np.log2([descending[0] for descending in gaps] / tail.threshold) + 1e-6)
        gross = _GROSS * tail.threshold * 2**octaves
        detector = cls(tuple(positions), np.array(centers), tail, len(positions), gross)
        return detector, detector.score(plan, training.table)

    def _gaps(self, values: Array) -> Array:
        return np.asarray(np.abs(values[:, self.positions] - self.center))

    def score(self, plan: Plan, table: Table) -> Evidence:
        """Only rows with a cell well outside its range are worked out."""
        values, ends = table.values, np.full((2, len(plan.columns)), np.inf)
        ends[:, self.positions] = self.tail.reach - self.center, self.center + self.tail.reach
        rows = np.flatnonzero(count_by_row((values < -ends[0]) | (values > ends[1])))
        pvalue, gross = np.full(len(table), np.nan), np.zeros(len(table), bool)
        gaps = self._gaps(values[rows])
        pvalue[rows] = np.minimum(1, self.tail.pvalues(gaps).min(axis=1) * self.n_tests)
        if self.gross is not None:
            gross[rows] = (gaps > self.gross).any(axis=1)
        return Evidence(pvalue, gross=gross)

    def explain(self, plan: Plan, table: Table) -> Reasons:
        worst = self.tail.pvalues(self._gaps(table.values)).argmin(axis=1)
        places = np.array(self.positions)[worst]
        columns, cells = [plan.columns[j] for j in places], table.values[range(len(table)), places]
        gaps = zip(columns, contrasts(cells, self.center[worst]), strict=True)
        texts = [f"{column_label(name)} {gap}" for name, gap in gaps]
        return Reasons("cell", columns, cells, self.center[worst], texts)
