"""The detector for text, two-valued and constant columns: how rare each level is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
from scipy import special

from curvecheck.core.types import Array
from curvecheck.core.words import column_label, count, join, quote
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Reasons,
    Training,
    explain_each,
    highest,
)
from curvecheck.summaries.levels import MISSING, UNSEEN, Levels
from curvecheck.tables.table import Table

# How much rarer than the distance a level must be to set the score.
_RARITY = 3


@dataclass(frozen=True)
class RareLevel(Detector):
    stored: ClassVar[str] = "rarity"
    rarity: int

    @classmethod
    def fit(cls, training: Training) -> Self | None:
        return cls(_RARITY * len(training.plan.levels)) if training.plan.levels else None

    def _by_column(self, plan: Plan, table: Table, counted: bool) -> tuple[Array, Array]:
        scores, broken = [], []
        for levels in plan.levels:
            every, codes = np.arange(len(levels.values) + 2), levels.codes(table)
            chances = (levels.pvalues(every, counted) * self.rarity).clip(1e-300, 1)
            of_levels = special.chdtri(plan.dimensions, chances)
            scores.append(np.where(codes == MISSING, np.nan, of_levels[codes]))
            broken.append((codes == UNSEEN) & levels.is_closed)
        return np.array(scores), np.array(broken)

    def score(self, plan: Plan, table: Table, own: Array | None = None) -> Evidence:
        scores, broken = self._by_column(plan, table, own is not None)
        return Evidence(np.fmax.reduce(scores), broken=np.logical_or.reduce(broken))

    def explain(self, plan: Plan, table: Table) -> Reasons:
        scores, broken = self._by_column(plan, table, False)
        causes = highest(np.where(broken, np.inf, scores))
        return explain_each(table, causes, lambda j, rows: _by_level(plan.levels[j], rows))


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
