"""The detector for a cell far from what its row's other columns, levels included, predict.

The distance has one tail for all columns, which the wildest of them sets. Here each has its own.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from curvecheck.core.algebra import as_divisor, count_by_row
from curvecheck.core.types import Array
from curvecheck.core.whitening import Whitening
from curvecheck.core.words import column_label
from curvecheck.outliers.bulk.distance import Distance
from curvecheck.outliers.columns.features import Features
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
from curvecheck.summaries.moments import Moments
from curvecheck.tables.table import Table

_ROWS_PER_PREDICTOR = 10
_MOST_LEVERAGE = 5


@dataclass(frozen=True)
class CellResidual(Detector):
    """``(predictors − center) @ weights`` is each measured cell less its regression on the rest.

    Against a reference, the nearest rows do this job.
    """

    stored: ClassVar[str] = ""
    distance: Distance
    features: Features
    center: Array
    weights: Array
    tail: LognormalTail

    @classmethod
    def fit(cls, training: Training) -> Fitted | None:
        plan, bulk, sound = training.plan, training.bulk, training.sound
        if training.trusted or bulk is None:
            return None
        features = Features.fit(plan, training.table, with_dense=False)
        predictors = _predictors(bulk.distance, features, plan, training.table)
        d, width = len(plan.measured), predictors.shape[1]
        if width < 2 or sound.sum() < _ROWS_PER_PREDICTOR * width:
            return None
        moments = Moments.of(predictors[sound])
        whiten = Whitening.of(moments.covariance).whiten
        precision = whiten @ whiten[:d].T
        weights = precision / as_divisor(np.diag(precision))
        sizes = np.abs((predictors - moments.mean) @ weights)
        sizes[~np.isfinite(training.table.values[:, plan.measured])] = 0
        descending = list(-np.sort(-sizes[sound].T))
        if not all(map(LognormalTail.can_fit, descending)):
            return None
        tail = LognormalTail.fit(descending)
        detector = cls(bulk.distance, features, moments.mean, weights, tail)
        return detector, detector._evidence(sizes)

    def _residuals(self, plan: Plan, table: Table) -> Array:
        centred = _predictors(self.distance, self.features, plan, table) - self.center
        return np.where(np.isfinite(table.values[:, plan.measured]), centred @ self.weights, 0)

    def score(self, plan: Plan, table: Table) -> Evidence:
        return self._evidence(np.abs(self._residuals(plan, table)))

    def _evidence(self, sizes: Array) -> Evidence:
        pvalue, rows = np.full(len(sizes), np.nan), count_by_row(sizes > self.tail.reach) > 0
        pvalue[rows] = np.minimum(1, self.tail.pvalues(sizes[rows]).min(axis=1) * sizes.shape[1])
        return Evidence(pvalue)

    def explain(self, plan: Plan, table: Table) -> Reasons:
        residuals, each = self._residuals(plan, table), np.arange(len(table))
        worst = self.tail.pvalues(np.abs(residuals)).argmin(axis=1)
        predicted = self.distance.standardise(plan, table.values) - residuals
        expected = self.distance.standardiser.restore(predicted)[each, worst]
        places = np.array(plan.measured)[worst]
        columns, cells = [plan.columns[j] for j in places], table.values[each, places]
        gaps = zip(columns, contrasts(cells, expected), strict=True)
        texts = [f"{column_label(name)} {gap} from the other columns" for name, gap in gaps]
        return Reasons("combination", columns, cells, expected, texts)


def _predictors(distance: Distance, features: Features, plan: Plan, table: Table) -> Array:
    measured = distance.gaussian.completed(distance.standardise(plan, table.values))
    if not features.width:
        return measured
    others = np.nan_to_num(features.encode(plan, table)).clip(-_MOST_LEVERAGE, _MOST_LEVERAGE)
    return np.hstack([measured, others])
