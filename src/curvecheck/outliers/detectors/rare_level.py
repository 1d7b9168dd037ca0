"""The detector for text, two-valued and constant columns: how rare each level is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.words import column_label, count, join, quote
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Fitted,
    Reasons,
    Training,
    explain_each,
)
from curvecheck.summaries.levels import MISSING, UNSEEN, Levels
from curvecheck.tables.table import Table


@dataclass(frozen=True)
class RareLevel(Detector):
    stored: ClassVar[str] = "n_tests"
    n_tests: float

    @classmethod
    def fit(cls, training: Training) -> Fitted | None:
        if not training.plan.levels:
            return None
        detector = cls(len(training.plan.levels))
        return detector, detector.score(training.plan, training.table, counted=True)

    def score(self, plan: Plan, table: Table, counted: bool = False) -> Evidence:
        chances, broken = level_chances(plan, table, counted)
        pvalue = np.minimum(1, np.fmin.reduce(chances) * self.n_tests)
        return Evidence(pvalue, broken=np.logical_or.reduce(broken))

    def explain(self, plan: Plan, table: Table) -> Reasons:
        chances, broken = level_chances(plan, table)
        causes = np.where(broken, 0, np.nan_to_num(chances, nan=2)).argmin(axis=0)
        return explain_each(table, causes, lambda j, rows: _by_level(plan.levels[j], rows))


def level_chances(plan: Plan, table: Table, counted: bool = False) -> tuple[Array, Array]:
    """By column and row, the chance of so rare a level, and whether it breaks a rule."""
    chances, broken = [], []
    for levels in plan.levels:
        codes = levels.codes(table)
        chances.append(np.where(codes == MISSING, np.nan, levels.pvalues(codes, counted)))
        broken.append((codes == UNSEEN) & levels.is_closed)
    return np.array(chances), np.array(broken)


def _by_level(levels: Levels, table: Table) -> Reasons:
    cells, codes, texts = levels.cells(table), levels.codes(table), []
    common = next(iter(levels.named), None)
    for seen, code in zip(cells.tolist(), codes.tolist(), strict=True):
        if code != UNSEEN:
            why = f"seen in {levels.counts[code]:,} of {count(levels.n, 'row')}"
        elif len(levels.values) == 1:
            why = f"but it is constant at {quote(common)} in the reference"
        elif len(levels.named) < len(levels.values):
            why = f"not among the reference's {count(len(levels.values), 'level')}"
        else:
            why = f"a level not among {join(map(quote, levels.values), 4)}"
        texts.append(f"{column_label(levels.column)} is {quote(seen)}, {why}")
    kinds = np.where((codes == UNSEEN) & levels.is_closed, "rule", "level")
    return Reasons(kinds, levels.column, cells, common, texts)
