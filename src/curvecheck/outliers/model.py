"""One population's model, and the score that it gives to a row."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array
from curvecheck.outliers.gaussian import Gaussian, as_chi2
from curvecheck.outliers.levels import MISSING, UNSEEN
from curvecheck.outliers.plan import Plan
from curvecheck.outliers.ranges import Ranges
from curvecheck.outliers.skew import Scale
from curvecheck.tables.table import Table

# How much rarer than the distance a cell, or a level, must be to set the score.
_CELL_RARITY, _LEVEL_RARITY = 6, 3


@dataclass(frozen=True)
class Model:
    """``scale`` and ``gaussian`` cover the plan's measured columns, if it has any."""

    plan: Plan
    scale: Scale
    gaussian: Gaussian | None
    ranges: Ranges

    @property
    def dimensions(self) -> int:
        return max(1, len(self.plan.measured))

    @property
    def overlap(self) -> float:
        """Normal rows reach a score at most this many times as often as χ² says."""
        return 1 + (self._tested_cells > 0) / _CELL_RARITY if self.gaussian else 1

    @property
    def _tested_cells(self) -> int:
        # With one or two measured columns a cell says nothing that the distance does not.
        return len(self.plan.sparse) + (self.dimensions if self.dimensions > 2 else 0)

    def standardise(self, values: Array) -> Array:
        """The measured columns on the model's scale; infinite cells count as missing."""
        if len(self.plan.measured) < values.shape[1]:
            values = values[:, self.plan.measured]
        z = self.scale.standardise(values)
        z[np.isinf(values)] = np.nan
        return z

    def part_scores(
        self, table: Table, fitted: Array | None = None, counted: bool = False
    ) -> Array:
        """Columns: the distance or worst cell, each sparse column, each column of levels.

        All are on the χ² scale of the distance, and NaN where the row lacks the cells. ``fitted``
        marks rows behind the Gaussian; ``counted`` says that all are in the level counts.
        """
        plan, d, rarity = self.plan, self.dimensions, _CELL_RARITY * self._tested_cells
        parts = np.full((1 + len(plan.sparse) + len(plan.levels), len(table)), np.nan)
        if self.gaussian is not None:
            distances = self.gaussian.distances(self.standardise(table.values), fitted)
            score = self.gaussian.distance_score(distances)
            if d > 2:
                # A cell as common as 1/rarity scores zero, and most rows have no rarer one.
                rows = np.flatnonzero(distances.cell > special.chdtri(1, 2 / rarity))
                cell = self.gaussian.cell_score(distances.whole[rows], distances.cell[rows])
                score[rows] = np.maximum(score[rows], as_chi2(cell, 1, np.inf, d, rarity))
            parts[0] = np.where(distances.n_cells > 0, score, np.nan)
        for place, sparse in enumerate(plan.sparse, 1):
            alone = len(plan.sparse) if self.gaussian is None else rarity
            score = as_chi2(sparse.score(table.values), 1, np.inf, d, alone)
            parts[place] = np.where(np.isfinite(table.values[:, sparse.position]), score, np.nan)
        for place, levels in enumerate(plan.levels, 1 + len(plan.sparse)):
            every, codes = np.arange(len(levels.values) + 2), levels.codes(table)
            chances = levels.pvalues(every, counted) * _LEVEL_RARITY * len(plan.levels)
            scores = special.chdtri(d, chances.clip(1e-300, 1))
            parts[place] = np.where(codes == MISSING, np.nan, scores[codes])
        return parts.T

    def broken_rules(self, table: Table) -> Array:
        """Columns: each relation, then each column of levels."""
        with np.errstate(invalid="ignore"):
            broken = [relation.misfit(table.values) > 1 for relation in self.plan.relations]
        unbroken = np.zeros(len(table), bool)
        broken += [c.codes(table) == UNSEEN if c.is_closed else unbroken for c in self.plan.levels]
        return np.array(broken, bool).reshape(-1, len(table)).T

    def score(
        self, table: Table, fitted: Array | None = None, counted: bool = False
    ) -> tuple[Array, Array]:
        """Each row's score, infinite with an infinite cell; and whether it breaks a rule."""

        def of_block(rows: slice) -> tuple[Array, Array]:
            part = table.take(rows)
            own = None if fitted is None or not fitted[rows].any() else fitted[rows]
            score = np.fmax.reduce(self.part_scores(part, own, counted), axis=1)
            if (infinite := np.isinf(part.values)).any():
                score[infinite.any(axis=1)] = np.inf
            return score, np.asarray(self.broken_rules(part).any(axis=1))

        blocks = row_blocks(len(table), len(table.columns) + 4, 2**18)
        score, broken = zip(*map_blocks(of_block, blocks, "Scoring rows"), strict=True)
        return np.concatenate(score), np.concatenate(broken)
