"""One population's model: its columns' plan, and every detector that applies to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from curvecheck.core.algebra import count_by_row
from curvecheck.core.blocks import map_blocks, progress, row_blocks
from curvecheck.core.types import Array
from curvecheck.core.words import column_label
from curvecheck.outliers.columns.plan import CELL_RARITY, Plan
from curvecheck.outliers.detectors.broken_relation import BrokenRelation
from curvecheck.outliers.detectors.cell_range import CellRange
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Reasons,
    Training,
    explain_each,
    highest,
)
from curvecheck.outliers.detectors.mahalanobis.detector import Mahalanobis
from curvecheck.outliers.detectors.rare_level import RareLevel
from curvecheck.outliers.detectors.sparse_cell import SparseCell
from curvecheck.outliers.pvalues.fitted_tail import Tail, TailFit, fit_tail
from curvecheck.tables.table import Table

DETECTORS: dict[str, type[Detector]] = {
    "broken_relation": BrokenRelation,
    "mahalanobis": Mahalanobis,
    "sparse_cell": SparseCell,
    "rare_level": RareLevel,
    "cell_range": CellRange,
}
"""By their names in a Screen file. Where two explain a row equally well, the first does."""
SAMPLED_ROWS = 10_000
"""A model is learnt from at most this many rows of each group."""


class Verdicts(NamedTuple):
    """The strongest ``Evidence`` of any detector. A row with an infinite cell scores infinity."""

    score: Array
    pvalue: Array
    broken: Array

    @classmethod
    def of(cls, table: Table, evidence: Sequence[Evidence]) -> Verdicts:
        score, pvalue = np.full((2, len(table)), np.nan)
        broken = np.zeros(len(table), bool)
        for found in evidence:
            score = score if found.score is None else np.fmax(score, found.score)
            pvalue = pvalue if found.pvalue is None else np.fmin(pvalue, found.pvalue)
            broken = broken if found.broken is None else broken | found.broken
        score[count_by_row(np.isinf(table.values)) > 0] = np.inf
        return cls(score, pvalue, broken)


@dataclass(frozen=True)
class Model:
    plan: Plan
    detectors: tuple[Detector, ...]

    @classmethod
    def fit(cls, training: Training) -> Model:
        fitted = (detector.fit(training) for detector in DETECTORS.values())
        return cls(training.plan, tuple(found for found in fitted if found is not None))

    @property
    def distance(self) -> Mahalanobis | None:
        return next((found for found in self.detectors if isinstance(found, Mahalanobis)), None)

    @property
    def overlap(self) -> float:
        """Normal rows reach a score at most this many times as often as χ² says."""
        return 1 + 1 / CELL_RARITY if self.plan.measured and self.plan.cell_rarity else 1

    def score(self, table: Table, own: Array | None = None) -> Verdicts:
        def of_block(rows: slice) -> Verdicts:
            part, places = table.take(rows), None if own is None else own[rows]
            return Verdicts.of(part, [d.score(self.plan, part, places) for d in self.detectors])

        blocks = row_blocks(len(table), len(table.columns) + 4, 2**18)
        parts = zip(*map_blocks(of_block, blocks, "Scoring rows"), strict=True)
        return Verdicts(*map(np.concatenate, parts))

    def held_out(self, training: Training) -> Verdicts:
        return Verdicts.of(training.sample.rows, [d.held_out(training) for d in self.detectors])

    def tail(self, training: Training, score: Array) -> TailFit:
        """Of ``score``; or, where rounding makes that lumpy, of the smoothed sample's scores."""
        if training.assume_normal or self.distance is None:
            return TailFit(Tail.normal(self.plan.dimensions), np.inf)
        if training.smooth.is_coarse:
            smooth = training.smooth.table
            score = self.score(smooth, np.arange(len(smooth))).score
        finite = score[np.isfinite(score)]
        return fit_tail(finite, self.plan.dimensions, self.distance.is_approximate)

    def explain(self, table: Table) -> Reasons:
        """One reason for each row: an infinite cell, else a broken rule, else its highest score."""
        explainers: list[Any] = [
            *(partial(d.explain, self.plan) for d in self.detectors),
            _infinite,
        ]
        reasons, blocks = Reasons.blank(len(table)), row_blocks(len(table), len(table.columns) + 4)
        for block in progress(blocks, "Explaining", len(blocks)):
            part = table.take(block)
            each = [Verdicts.of(part, [d.score(self.plan, part)]) for d in self.detectors]
            causes = highest(np.array([np.where(v.broken, np.inf, v.score) for v in each]))
            causes[np.isinf(part.values).any(axis=1)] = -1
            reasons.fill(block, explain_each(part, causes, lambda j, rows: explainers[j](rows)))
        return reasons


def _infinite(table: Table) -> Reasons:
    places = np.isinf(table.values).argmax(axis=1)
    names, cells = [table.columns[j] for j in places], table.values[np.arange(len(table)), places]
    texts = [f"{column_label(name)} is infinite" for name in names]
    return Reasons("infinite", names, cells, np.nan, texts)
