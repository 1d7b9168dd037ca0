"""The detector for a row far from the bulk, or with a cell that its others do not predict."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import ClassVar

import numpy as np

from curvecheck.core.algebra import as_divisor
from curvecheck.core.types import Array
from curvecheck.outliers.bulk.distance import Bulk, Distance
from curvecheck.outliers.bulk.growing import fit_gaussian, has_cells, needs_shrinkage
from curvecheck.outliers.columns.plan import COMPANY_SHARE, Plan
from curvecheck.outliers.detectors.blame import blame_reasons
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Fitted,
    Reasons,
    Training,
)
from curvecheck.outliers.pvalues.fitted_tail import Tail
from curvecheck.outliers.pvalues.held_out import HeldOut
from curvecheck.tables.table import Table

_LIGHT_TRIM = 0.01


@dataclass(frozen=True)
class Mahalanobis(Detector):
    stored: ClassVar[str] = "distance tail"
    distance: Distance
    tail: HeldOut | Tail

    @classmethod
    def fit(cls, training: Training) -> Fitted | None:
        if (bulk := training.bulk) is None:
            return None
        if training.trusted:
            distance, fitted = _widened(bulk, training.sound)
            z = distance.standardise(training.plan, training.table.values)
            score = _held_out(
                distance, z, distance.standardiser.standardise(bulk.smooth.values), fitted
            )
            detector = cls(distance, HeldOut.of(score, training.sound))
            return detector, detector._evidence(score)
        if training.accompanied.any():  # with such structure, many far rows are no sign of a fault
            distance, fitted = _widened(bulk, training.sound)
            bulk = Bulk.of(
                training.plan,
                training.table,
                distance,
                bulk.smooth,
                fitted,
                most_outlying=COMPANY_SHARE,
            )
        detector = cls(bulk.distance, bulk.tail.tail)
        return detector, detector._evidence(bulk.score)

    def score(self, plan: Plan, table: Table) -> Evidence:
        return self._evidence(self.distance.scores(self.distance.standardise(plan, table.values)))

    def _evidence(self, score: Array) -> Evidence:
        gross = self.tail.is_gross(score) if isinstance(self.tail, HeldOut) else None
        return Evidence(self.tail.pvalues(score), gross=gross)

    def explain(self, plan: Plan, table: Table) -> Reasons:
        return blame_reasons(self.distance, plan, table)


def _widened(bulk: Bulk, sound: Array) -> tuple[Distance, Array]:
    """Refit on all sound rows but the farthest 1%, and say which those were.

    That describes a table with structure, and ranks new rows, better than the MCD's tight core.
    """
    values, scale = bulk.smooth.values, bulk.distance.standardiser
    usable = sound & has_cells(values)
    # A median is one row's value, and may not be saved.
    z = np.where(scale.skew == 0, np.nan_to_num(scale.standardise(values[usable])), 0)
    shift, stretch = z.mean(axis=0), as_divisor(z.std(axis=0))
    scale = replace(
        scale, center=scale.center + shift * scale.spread, spread=scale.spread * stretch
    )
    z, score = scale.standardise(values), bulk.score
    shrink, gaussian = needs_shrinkage(int(usable.sum()), z.shape[1]), None
    for _ in range(2):
        kept = usable & (score <= np.quantile(score[usable], 1 - _LIGHT_TRIM, method="higher"))
        gaussian = fit_gaussian(z, kept, shrink, gaussian)
        distance = replace(bulk.distance, standardiser=scale, gaussian=gaussian)
        score = distance.scores(z, kept)
    return distance, kept


def _held_out(distance: Distance, z: Array, smooth: Array, fitted: Array) -> Array:
    """Leaving one row out has a closed form. With shrinkage that is only approximate, so the
    Gaussian is fitted again without each fold."""
    gaussian = distance.gaussian
    if not gaussian.shrinkage:
        return distance.scores(z, fitted)
    n_folds = min(len(z), int(np.clip(2e7 / z.shape[1] ** 3, 10, 60)))
    folds, score = np.arange(len(z)) % n_folds, np.empty(len(z))
    for fold in (folds == k for k in range(n_folds)):
        without = fit_gaussian(smooth, fitted & ~fold, True, gaussian)
        # On the full model's scale, so that scores from different folds compare.
        without = replace(without, rank=gaussian.rank, scale=gaussian.scale)
        score[fold] = replace(distance, gaussian=without).scores(z[fold])
    return score
