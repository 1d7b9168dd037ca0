"""A row's distance from the bulk, and the robust fit that finds the bulk."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array
from curvecheck.core.whitening import Whitening
from curvecheck.outliers.bulk.chi2_scale import as_chi2
from curvecheck.outliers.bulk.gaussian import Gaussian
from curvecheck.outliers.bulk.growing import core_rows, grow_bulk, has_cells
from curvecheck.outliers.bulk.skew import straightened
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.columns.ties import Smoothed, smoothed
from curvecheck.outliers.pvalues.fitted_tail import MOST_OUTLYING, Tail, TailFit, fit_tail
from curvecheck.robust.standardiser import Standardiser
from curvecheck.tables.table import Table

_NORMAL_PRIOR, _APPROXIMATE_NORMAL_PRIOR = 0.85, 0.3
_CELL_RARITY = 6
"""How much rarer than a row's distance one of its cells must be to set the score."""


@dataclass(frozen=True)
class Distance:
    """The Mahalanobis distance over the measured columns, or the worst cell given the rest."""

    standardiser: Standardiser
    gaussian: Gaussian
    cell_rarity: int

    def standardise(self, plan: Plan, values: Array) -> Array:
        """The measured columns on the Gaussian's scale; infinite cells count as missing."""
        if len(plan.measured) < values.shape[1]:
            values = values[:, plan.measured]
        z = self.standardiser.standardise(values)
        z[np.isinf(values)] = np.nan
        return z

    def scores(self, z: Array, fitted: Array | None = None) -> Array:
        """χ² on the number of columns, for normal rows. ``fitted`` rows are left out in turn."""
        distances = self.gaussian.distances(z, fitted)
        score, d = self.gaussian.distance_score(distances), z.shape[1]
        if d > 2:  # with fewer columns, a cell says nothing that the distance does not
            # A cell as common as 1/rarity scores zero, and most rows have no rarer one.
            rows = np.flatnonzero(distances.cell > special.chdtri(1, 2 / self.cell_rarity))
            cell = self.gaussian.cell_score(distances.whole[rows], distances.cell[rows])
            score[rows] = np.maximum(score[rows], as_chi2(cell, 1, np.inf, d, self.cell_rarity))
        return np.where(distances.n_cells > 0, score, np.nan)

    def tail(self, score: Array, most_outlying: float = MOST_OUTLYING) -> TailFit:
        approximate = bool(self.standardiser.skew.any() or self.gaussian.shrinkage)
        prior = _APPROXIMATE_NORMAL_PRIOR if approximate else _NORMAL_PRIOR
        return fit_tail(score[~np.isnan(score)], len(self.gaussian.center), prior, most_outlying)

    def deviations(self, plan: Plan, values: Array) -> Array:
        """From the centre, in standard deviations, with missing cells as the others predict."""
        completed = self.gaussian.completed(self.standardise(plan, values))
        return np.asarray(completed / np.sqrt(self.gaussian.variances))

    def whitened(self, plan: Plan, values: Array) -> Array:
        """The rows in coordinates in which this distance is the plain one."""
        whitener = Whitening.of(self.correlations).floored
        blocks = row_blocks(len(values), values.shape[1], 2**17)
        parts = map_blocks(lambda rows: self.deviations(plan, values[rows]) @ whitener, blocks)
        return np.concatenate(list(parts))

    @property
    def correlations(self) -> Array:
        spread = np.sqrt(self.gaussian.variances)
        return np.asarray(np.linalg.inv(self.gaussian.precision) / np.outer(spread, spread))


@dataclass(frozen=True)
class Bulk:
    """A distance from the ``fitted`` rows of a sample, with each row's ``score`` and their tail."""

    distance: Distance
    smooth: Smoothed
    fitted: Array
    score: Array
    tail: TailFit

    @classmethod
    def of(
        cls,
        plan: Plan,
        table: Table,
        distance: Distance,
        smooth: Smoothed,
        fitted: Array,
        assume_normal: bool = False,
        most_outlying: float = MOST_OUTLYING,
    ) -> Bulk:
        """Where rounding makes the scores lumpy, the tail is that of the smoothed sample."""
        score = distance.scores(distance.standardise(plan, table.values), fitted)
        if assume_normal:
            tail = TailFit(Tail.normal(plan.dimensions), np.inf)
        elif smooth.is_coarse:
            z = distance.standardiser.standardise(smooth.values)
            tail = distance.tail(distance.scores(z, fitted), most_outlying)
        else:
            tail = distance.tail(score, most_outlying)
        return cls(distance, smooth, fitted, score, tail)


def find_bulk(plan: Plan, table: Table, n_rows: int, assume_normal: bool) -> Bulk:
    """Fit the bulk; if its rows are skewed, straighten them and fit again.

    That order matters: a transform learnt first would bend to a clump of outliers and hide it.
    """
    smooth, rarity = smoothed(table, plan.measured), _CELL_RARITY * plan.dimensions
    z = smooth.standardiser.standardise(smooth.values)
    grown = grow_bulk(z, core_rows(z, smooth.rounding))
    distance = Distance(smooth.standardiser, grown.gaussian, rarity)
    if not assume_normal:
        sound = grown.score <= distance.tail(grown.score[has_cells(z)]).suspect_above
        if straight := straightened(smooth.standardiser, z[sound], n_rows):
            z = straight.standardise(smooth.values)
            grown = grow_bulk(z, core_rows(z, smooth.rounding))
            distance = Distance(straight, grown.gaussian, rarity)
    return Bulk.of(plan, table, distance, smooth, grown.fitted, assume_normal)
