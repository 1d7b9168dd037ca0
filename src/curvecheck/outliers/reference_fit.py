"""Turning a fit to one table into a fit that judges new rows."""

from dataclasses import replace

import numpy as np

from curvecheck.core.multiplicity import benjamini_hochberg
from curvecheck.core.types import Array
from curvecheck.outliers.bulk import Bulk, fit_gaussian, has_cells, needs_shrinkage
from curvecheck.outliers.fitting import Fit
from curvecheck.outliers.gaussian import Gaussian
from curvecheck.tables.table import Table

_LIGHT_TRIM, _SURE = 0.01, 0.01


def trimmed_lightly(fit: Fit) -> Fit:
    """Refit on all but the clear outliers and the farthest 1%.

    On a mostly clean reference that ranks new rows better than the MCD's tight core does.
    """
    if fit.model.gaussian is None:
        return fit
    z = fit.model.standardise(fit.smooth.values)
    scored = has_cells(z)
    score = fit.model.part_scores(fit.smooth, fit.fitted)[:, 0]
    suspect = benjamini_hochberg(fit.tail(score).tail.pvalues(np.nan_to_num(score))) <= _SURE
    usable = scored & ~suspect if suspect.mean() < 0.25 else scored
    shrink = needs_shrinkage(int(scored.sum()), z.shape[1])

    def without_farthest(score: Array) -> tuple[Gaussian, Array]:
        kept = usable & (score <= np.quantile(score[scored], 1 - _LIGHT_TRIM, method="higher"))
        return fit_gaussian(z, kept, shrink, fit.model.gaussian), kept

    gaussian, kept = without_farthest(score)
    gaussian, kept = without_farthest(Bulk.of(gaussian, z, kept).score)
    return replace(fit, model=replace(fit.model, gaussian=gaussian), fitted=kept)


def held_out_scores(fit: Fit, table: Table) -> Array:
    """Each row's score under a Gaussian fitted without it.

    Leaving one row out has a closed form. With shrinkage that is only approximate, so the model
    is fitted again without each fold.
    """
    model, gaussian = fit.model, fit.model.gaussian
    score = model.score(table, fit.fitted, counted=True)[0]
    if gaussian is not None and gaussian.shrinkage:
        z = model.standardise(fit.smooth.values)
        n_folds = min(len(z), int(np.clip(2e7 / z.shape[1] ** 3, 10, 60)))
        folds = np.arange(len(z)) % n_folds
        for fold in (folds == k for k in range(n_folds)):
            without = fit_gaussian(z, fit.fitted & ~fold, True, gaussian)
            # On the full model's scale, so that scores from different folds compare.
            without = replace(without, rank=gaussian.rank, scale=gaussian.scale)
            score[fold] = replace(model, gaussian=without).score(table.take(fold), counted=True)[0]
    return score
