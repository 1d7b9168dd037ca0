"""The detector for columns with one dominant value: each cell against its column's others."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.words import column_label, number, numbers
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.columns.sparse import Sparse
from curvecheck.outliers.detectors.chi2_scale import as_chi2
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Reasons,
    Training,
    explain_each,
    highest,
)
from curvecheck.tables.table import Table


@dataclass(frozen=True)
class SparseCell(Detector):
    stored: ClassVar[str] = "rarity"
    rarity: int

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        plan = training.plan
        return cls(plan.cell_rarity if plan.measured else len(plan.sparse)) if plan.sparse else None

    def _by_column(self, plan: Plan, table: Table) -> Array:
        scores = np.array([sparse.score(table.values) for sparse in plan.sparse])
        present = np.isfinite(table.values.T[[sparse.position for sparse in plan.sparse]])
        return np.where(present, as_chi2(scores, 1, np.inf, plan.dimensions, self.rarity), np.nan)

    def score(self, plan: Plan, table: Table, own: Array | None = None) -> Evidence:
        return Evidence(np.fmax.reduce(self._by_column(plan, table)))

    def explain(self, plan: Plan, table: Table) -> Reasons:
        causes = highest(self._by_column(plan, table))
        return explain_each(table, causes, lambda j, rows: _by_sparse(plan.sparse[j], rows))


def _by_sparse(sparse: Sparse, table: Table) -> Reasons:
    name, cells = table.columns[sparse.position], table.values[:, sparse.position]
    mode, reach = number(sparse.mode, sparse.reach), number(sparse.reach)
    usual = f"it is mostly {mode}, and seldom more than {reach} from that"
    texts = [f"{column_label(name)} is {seen}; {usual}" for seen in numbers(cells, sparse.reach)]
    return Reasons("cell", name, cells, sparse.mode, texts)
