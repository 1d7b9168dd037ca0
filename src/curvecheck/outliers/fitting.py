"""Learning a ``Model`` from a sample of rows that may hold outliers."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from curvecheck.core.algebra import count_by_row
from curvecheck.core.types import Array
from curvecheck.outliers.bulk import core_rows, grow_bulk, has_cells
from curvecheck.outliers.model import Model
from curvecheck.outliers.plan import make_plan
from curvecheck.outliers.ranges import Ranges
from curvecheck.outliers.skew import Scale, straightened
from curvecheck.outliers.tail import NORMAL_PRIOR, TailFit, fit_tail
from curvecheck.outliers.ties import dithered, surplus_copies
from curvecheck.summaries.samples import GroupSample
from curvecheck.tables.table import Table

SAMPLED_ROWS = 10_000
"""A model is learnt from at most this many rows of each group."""
_APPROXIMATE_NORMAL_PRIOR = 0.3


@dataclass(frozen=True)
class Fit:
    """``fitted`` marks the sample's rows behind the Gaussian; ``smooth`` has its ties spread."""

    model: Model
    fitted: Array
    smooth: Table
    is_coarse: bool = False

    def tail(self, score: Array | None = None) -> TailFit:
        """The tail of ``score``, or of the sample's own scores."""
        if score is None:
            score = self.model.score(self.smooth, self.fitted, counted=True)[0]
        gaussian = self.model.gaussian
        approximate = self.model.scale.skew.any() or (gaussian is not None and gaussian.shrinkage)
        prior = _APPROXIMATE_NORMAL_PRIOR if approximate else NORMAL_PRIOR
        return fit_tail(score[np.isfinite(score)], self.model.dimensions, prior)


def fit_model(sample: GroupSample, *, remove_skew: bool = True) -> Fit:
    """Fit the bulk; if its rows are skewed, straighten them and fit again.

    That order matters: a transform learnt first would bend to a clump of outliers and hide it.
    """
    plan, table = make_plan(sample), sample.rows
    ranges = Ranges.of(table.values, sorted([*plan.measured, *(s.position for s in plan.sparse)]))
    if not plan.measured:
        nothing = Scale(np.zeros(0), np.zeros(0), np.zeros(0))
        return Fit(Model(plan, nothing, None, ranges), np.zeros(len(table), bool), table)

    tied = table.values[:, plan.measured]
    tied[~np.isfinite(tied)] = np.nan
    surplus = surplus_copies(tied) & (count_by_row(np.isnan(tied)) == 0)
    tied[surplus] = np.nan
    scale = Scale.robust(tied)
    values, is_coarse = dithered(tied, scale.spread)
    rounding = np.nansum(((values - tied) / scale.spread) ** 2, axis=0) / len(values)
    smooth = replace(table, values=table.values.copy())
    smooth.values[:, plan.measured] = values

    def fitted_on(scale: Scale) -> tuple[Fit, Array, Array]:
        z = scale.standardise(values)
        bulk = grow_bulk(z, core_rows(z, rounding))
        model = Model(plan, scale, bulk.gaussian, ranges)
        return Fit(model, bulk.fitted, smooth, is_coarse or bool(surplus.any())), z, bulk.score

    fit, z, score = fitted_on(scale)
    if remove_skew:
        sound = score <= fit.tail(score[has_cells(z)]).suspect_above
        if straight := straightened(scale, z[sound], sample.profile.n):
            fit = fitted_on(straight)[0]
    return fit
