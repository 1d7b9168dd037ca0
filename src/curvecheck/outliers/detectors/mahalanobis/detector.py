"""The detector: a row's distance from the bulk, or its worst cell given the others."""

from __future__ import annotations

from dataclasses import dataclass, field, replace
from typing import ClassVar, Self

import numpy as np
from scipy import special

from curvecheck.core.multiplicity import benjamini_hochberg
from curvecheck.core.types import Array
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.detectors.chi2_scale import as_chi2
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Reasons,
    Training,
)
from curvecheck.outliers.detectors.mahalanobis.blame import blame_reasons, find_blame
from curvecheck.outliers.detectors.mahalanobis.bulk import (
    Bulk,
    core_rows,
    fit_gaussian,
    grow_bulk,
    has_cells,
    needs_shrinkage,
)
from curvecheck.outliers.detectors.mahalanobis.gaussian import Gaussian
from curvecheck.outliers.detectors.mahalanobis.skew import straightened
from curvecheck.outliers.pvalues.fitted_tail import fit_tail
from curvecheck.robust.standardiser import Standardiser
from curvecheck.tables.table import Table

_LIGHT_TRIM, _SURE = 0.01, 0.01


@dataclass(frozen=True)
class Mahalanobis(Detector):
    """Over the plan's measured columns. ``fitted`` marks the sample's rows behind the Gaussian."""

    stored: ClassVar[str] = "scale=standardiser gaussian cell_rarity"
    standardiser: Standardiser
    gaussian: Gaussian
    cell_rarity: int
    fitted: Array = field(default_factory=lambda: np.zeros(0, bool))

    @classmethod
    def fit(cls, training: Training) -> Mahalanobis | None:
        """Fit the bulk; if its rows are skewed, straighten them and fit again.

        That order matters: a transform learnt first would bend to a clump of outliers and hide it.
        """
        if not training.plan.measured:
            return None
        smooth = training.smooth

        def fitted_on(standardiser: Standardiser) -> tuple[Mahalanobis, Array, Array]:
            z = standardiser.standardise(smooth.values)
            bulk = grow_bulk(z, core_rows(z, smooth.rounding))
            found = cls(standardiser, bulk.gaussian, training.plan.cell_rarity, bulk.fitted)
            return found, z, bulk.score

        found, z, score = fitted_on(smooth.standardiser)
        if not training.assume_normal:
            tail = fit_tail(score[has_cells(z)], z.shape[1], found.is_approximate)
            sound = z[score <= tail.suspect_above]
            if straight := straightened(smooth.standardiser, sound, training.sample.profile.n):
                found = fitted_on(straight)[0]
        return found._trimmed_lightly(training) if training.trusted else found

    def _trimmed_lightly(self, training: Training) -> Self:
        """Refit on all but the clear outliers and the farthest 1%.

        On a mostly clean reference that ranks new rows better than the MCD's tight core does.
        """
        z = self.standardiser.standardise(training.smooth.values)
        scored, score = has_cells(z), self._scores(z, self.fitted)
        tail = fit_tail(score[scored], z.shape[1], self.is_approximate).tail
        suspect = benjamini_hochberg(tail.pvalues(np.nan_to_num(score))) <= _SURE
        usable = scored & ~suspect if suspect.mean() < 0.25 else scored
        shrink = needs_shrinkage(int(scored.sum()), z.shape[1])

        def without_farthest(score: Array) -> tuple[Gaussian, Array]:
            kept = usable & (score <= np.quantile(score[scored], 1 - _LIGHT_TRIM, method="higher"))
            return fit_gaussian(z, kept, shrink, self.gaussian), kept

        gaussian, kept = without_farthest(score)
        gaussian, kept = without_farthest(Bulk.of(gaussian, z, kept).score)
        return replace(self, gaussian=gaussian, fitted=kept)

    @property
    def is_approximate(self) -> bool:
        """Whether even normal rows would not quite score as χ²."""
        return bool(self.standardiser.skew.any() or self.gaussian.shrinkage)

    def standardise(self, plan: Plan, values: Array) -> Array:
        """The measured columns on the Gaussian's scale; infinite cells count as missing."""
        if len(plan.measured) < values.shape[1]:
            values = values[:, plan.measured]
        z = self.standardiser.standardise(values)
        z[np.isinf(values)] = np.nan
        return z

    def score(self, plan: Plan, table: Table, own: Array | None = None) -> Evidence:
        fitted = None if own is None else self.fitted[own] & (own >= 0)
        return Evidence(self._scores(self.standardise(plan, table.values), fitted))

    def _scores(self, z: Array, fitted: Array | None) -> Array:
        distances = self.gaussian.distances(z, fitted)
        score, d = self.gaussian.distance_score(distances), z.shape[1]
        if d > 2:
            # A cell as common as 1/rarity scores zero, and most rows have no rarer one.
            rows = np.flatnonzero(distances.cell > special.chdtri(1, 2 / self.cell_rarity))
            cell = self.gaussian.cell_score(distances.whole[rows], distances.cell[rows])
            score[rows] = np.maximum(score[rows], as_chi2(cell, 1, np.inf, d, self.cell_rarity))
        return np.where(distances.n_cells > 0, score, np.nan)

    def held_out(self, training: Training) -> Evidence:
        """Leaving one row out has a closed form. With shrinkage that is only approximate, so the
        Gaussian is fitted again without each fold."""
        if not self.gaussian.shrinkage:
            return super().held_out(training)
        smooth = self.standardiser.standardise(training.smooth.values)
        z = self.standardise(training.plan, training.sample.rows.values)
        n_folds = min(len(z), int(np.clip(2e7 / z.shape[1] ** 3, 10, 60)))
        folds, score = np.arange(len(z)) % n_folds, np.empty(len(z))
        for fold in (folds == k for k in range(n_folds)):
            without = fit_gaussian(smooth, self.fitted & ~fold, True, self.gaussian)
            # On the full model's scale, so that scores from different folds compare.
            without = replace(without, rank=self.gaussian.rank, scale=self.gaussian.scale)
            score[fold] = replace(self, gaussian=without)._scores(z[fold], None)
        return Evidence(score)

    def explain(self, plan: Plan, table: Table) -> Reasons:
        blame = find_blame(self.gaussian, self.standardise(plan, table.values))
        return blame_reasons(blame, self.standardiser, plan, table)

    def deviations(self, plan: Plan, values: Array) -> Array:
        """From the centre, in standard deviations, with missing cells as the others predict."""
        completed = self.gaussian.completed(self.standardise(plan, values))
        return np.asarray(completed / np.sqrt(self.gaussian.variances))

    @property
    def correlations(self) -> Array:
        spread = np.sqrt(self.gaussian.variances)
        return np.asarray(np.linalg.inv(self.gaussian.precision) / np.outer(spread, spread))
