"""One population's model: its columns' plan, and every detector that applies to them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from curvecheck.core.blocks import map_blocks, progress, row_blocks
from curvecheck.core.types import Array
from curvecheck.outliers.bulk.distance import Distance
from curvecheck.outliers.columns.codes import without_codes
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.detectors.broken_relation import BrokenRelation
from curvecheck.outliers.detectors.cell_range import CellRange
from curvecheck.outliers.detectors.cell_residual import CellResidual
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Reasons,
    Training,
    explain_each,
)
from curvecheck.outliers.detectors.mahalanobis import Mahalanobis
from curvecheck.outliers.detectors.neighbours import Neighbours
from curvecheck.outliers.detectors.odd_cell import OddCell
from curvecheck.outliers.detectors.rare_level import RareLevel
from curvecheck.outliers.detectors.version_1 import JointScore
from curvecheck.tables.table import Table


class Entry(NamedTuple):
    """A detector, with its share of alpha in one table and against a reference."""

    detector: type[Detector]
    in_one_table: float = 0
    against_reference: float = 0


DETECTORS = {
    "odd_cell": Entry(OddCell),
    "broken_relation": Entry(BrokenRelation),
    "mahalanobis": Entry(Mahalanobis, 0.74, 0.15),
    "version_1": Entry(JointScore),
    "cell_range": Entry(CellRange, 0.06, 0.05),
    "cell_residual": Entry(CellResidual, 0.15),
    "rare_level": Entry(RareLevel, 0.01, 0.02),
    "neighbours": Entry(Neighbours, 0.04, 0.78),
}
"""By their names in a Screen file. Where several can explain a row, the first does."""
_USUAL_LEVEL = 0.05
SAMPLED_ROWS = 10_000
"""A model is learnt from at most this many rows of each group."""


class Verdicts(NamedTuple):
    """The ``Evidence`` of all detectors together."""

    pvalue: Array
    broken: Array
    gross: Array


@dataclass(frozen=True)
class Model:
    """A row's p-value is the least of its detectors', each allowing for its share of alpha."""

    plan: Plan
    detectors: tuple[Detector, ...]
    shares: tuple[float, ...]

    @classmethod
    def fit(
        cls, training: Training, left_out: Sequence[type[Detector]] = ()
    ) -> tuple[Model, Verdicts]:
        """With the verdicts on the sample's own rows."""
        blanked = replace(training, table=without_codes(training.table, training.plan.codes))
        detectors, evidence, shares = [], [], []
        for kind, alone, trusted in DETECTORS.values():
            if kind not in left_out and (
                fitted := kind.fit(training if kind.sees_codes else blanked)
            ):
                detectors.append(fitted[0])
                evidence.append(fitted[1])
                shares.append(trusted if training.trusted else alone)
        total = sum(shares)
        model = cls(
            training.plan,
            tuple(detectors),
            tuple(share / total if share else 0.0 for share in shares),
        )
        if training.trusted:
            model = model._without_overlap(model._combined(len(training.table), evidence).pvalue)
        return model, model._combined(len(training.table), evidence)

    def _without_overlap(self, held_out: Array) -> Model:
        """Detectors often object to the same rows, so their shares may add up to more than 1."""
        if np.isnan(held_out).all():
            return self
        reached = max(np.nanquantile(held_out, _USUAL_LEVEL), _USUAL_LEVEL)
        factor = np.log1p(-min(reached, 0.5)) / np.log1p(-_USUAL_LEVEL)
        factor = min(factor, 1 / max(*self.shares, _USUAL_LEVEL))
        return replace(self, shares=tuple(share * factor for share in self.shares))

    @property
    def mahalanobis(self) -> Mahalanobis | JointScore | None:
        return next((d for d in self.detectors if isinstance(d, Mahalanobis | JointScore)), None)

    @property
    def distance(self) -> Distance | None:
        return self.mahalanobis.distance if self.mahalanobis else None

    def _evidence(self, table: Table) -> list[Evidence]:
        blanked = without_codes(table, self.plan.codes)
        return [d.score(self.plan, table if d.sees_codes else blanked) for d in self.detectors]

    def _by_detector(self, n: int, evidence: Sequence[Evidence]) -> Array:
        """By Šidák's rule, −log(1 − p) is divided by the share."""
        hazards = np.full((len(evidence), n), np.nan)
        for hazard, found, share in zip(hazards, evidence, self.shares, strict=True):
            if found.pvalue is not None:
                hazard[:] = -np.log1p(-np.minimum(found.pvalue, 1 - 1e-16)) / (share or 1)
        return hazards

    def _combined(self, n: int, evidence: Sequence[Evidence]) -> Verdicts:
        broken, gross = np.zeros((2, n), bool)
        for found in evidence:
            broken |= False if found.broken is None else found.broken
            gross |= False if found.gross is None else found.gross
        return Verdicts(
            -np.expm1(-np.fmin.reduce(self._by_detector(n, evidence), initial=np.nan)),
            broken,
            gross,
        )

    def score(self, table: Table) -> Verdicts:
        def of_block(rows: slice) -> Verdicts:
            part = table.take(rows)
            return self._combined(len(part), self._evidence(part))

        blocks = row_blocks(len(table), len(table.columns) + 4, 2**18)
        parts = zip(*map_blocks(of_block, blocks, "Scoring rows"), strict=True)
        return Verdicts(*map(np.concatenate, parts))

    def explain(self, table: Table) -> Reasons:
        """One reason for each row: a broken rule, or else that of the first detector that finds
        the row at least half as surprising, in log p, as any does."""

        def by_detector(place: int, rows: Table) -> Reasons:
            detector = self.detectors[place]
            seen = rows if detector.sees_codes else without_codes(rows, self.plan.codes)
            return detector.explain(self.plan, seen)

        reasons, blocks = Reasons.blank(len(table)), row_blocks(len(table), len(table.columns) + 4)
        for block in progress(blocks, "Explaining", len(blocks)):
            part = table.take(block)
            evidence = self._evidence(part)
            hazards = self._by_detector(len(part), evidence)
            least = np.fmin.reduce(hazards)
            merit = (hazards <= np.fmax(least, np.sqrt(np.fmax(least, 1e-8)))).astype(int)
            for own, found in zip(merit, evidence, strict=True):
                own += 0 if found.broken is None else 2 * found.broken
            reasons.fill(
                block, explain_each(part, np.minimum(merit, 2).argmax(axis=0), by_detector)
            )
        return reasons
