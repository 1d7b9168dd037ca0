"""The detector of a version 1 Screen file, which only its migration makes.

Its distance, sparse cells and levels share one χ² scale, and the highest of them was ranked.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np
from scipy import special

from curvecheck.core.types import Array
from curvecheck.core.words import column_label
from curvecheck.outliers.bulk.chi2_scale import as_chi2
from curvecheck.outliers.bulk.distance import Distance
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.detectors.blame import blame_reasons
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Reasons,
    Training,
    contrasts,
    explain_each,
)
from curvecheck.outliers.detectors.rare_level import RareLevel, level_chances
from curvecheck.outliers.pvalues.held_out import HeldOut
from curvecheck.tables.table import Table


@dataclass(frozen=True)
class JointScore(Detector):
    """One in ten of a sparse column's other values is over ``reach`` from its mode. Their tail is a
    power law of ``steepness`` down to ``rarest``."""

    stored: ClassVar[str] = "distance tail reach steepness rarest sparse_rarity level_rarity"
    distance: Distance | None
    tail: HeldOut
    reach: Array
    steepness: Array
    rarest: float
    sparse_rarity: int
    level_rarity: int

    @classmethod
    def fit(cls, training: Training) -> None:
        return None

    def _parts(self, plan: Plan, table: Table) -> Array:
        """The scores of the distance, the levels and each sparse column."""
        parts = np.full((2 + len(plan.sparse), len(table)), np.nan)
        if self.distance:
            parts[0] = self.distance.scores(self.distance.standardise(plan, table.values))
        if plan.levels:
            chance = np.fmin.reduce(level_chances(plan, table)[0]) * self.level_rarity
            parts[1] = special.chdtri(plan.dimensions, chance.clip(1e-300, 1))
        for j, column in enumerate(plan.sparse):
            gap = np.minimum(
                np.abs(table.values[:, column.position] - column.mode) / self.reach[j], 1e60
            )
            edge = max(column.share / self.rarest / 9, 8) ** (1 / self.steepness[j])
            tail = column.share / (1 + 9 * np.minimum(gap, edge) ** self.steepness[j])
            score = (gap > 0) * (special.ndtri(tail / 2) * np.maximum(1, gap / edge)) ** 2
            parts[2 + j] = as_chi2(score, 1, np.inf, plan.dimensions, self.sparse_rarity)
        return parts

    def score(self, plan: Plan, table: Table) -> Evidence:
        score = np.fmax.reduce(self._parts(plan, table))
        return Evidence(self.tail.pvalues(score), gross=self.tail.is_gross(score))

    def explain(self, plan: Plan, table: Table) -> Reasons:
        def by_part(part: int, rows: Table) -> Reasons:
            if part == 0 and self.distance:
                return blame_reasons(self.distance, plan, rows)
            if part < 2:
                return RareLevel(1).explain(plan, rows)
            column = plan.sparse[part - 2]
            name, cells = plan.columns[column.position], rows.values[:, column.position]
            gaps = contrasts(cells, np.full(len(rows), column.mode))
            return Reasons(
                "cell", name, cells, column.mode, [f"{column_label(name)} {gap}" for gap in gaps]
            )

        causes = np.nan_to_num(self._parts(plan, table), nan=-1).argmax(axis=0)
        return explain_each(table, causes, by_part)
