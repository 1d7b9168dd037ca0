"""Learning a ``Model`` from a sample of rows that may hold outliers."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvecheck.core.multiplicity import benjamini_hochberg
from curvecheck.core.types import Array
from curvecheck.core.words import count, join, quote
from curvecheck.outliers.bulk import Bulk, core_rows, fit_rows, grow_bulk, needs_shrinkage
from curvecheck.outliers.model import Model
from curvecheck.outliers.plan import LEAST_ROWS, make_plan
from curvecheck.outliers.ranges import Ranges
from curvecheck.outliers.skew import Scale, straightened
from curvecheck.outliers.tail import NORMAL_PRIOR, TailFit, fit_tail
from curvecheck.outliers.ties import dithered, surplus_copies
from curvecheck.summaries.profile import Profile
from curvecheck.summaries.robust import robust_centre_and_spread
from curvecheck.summaries.samples import UNGROUPED, GroupSample
from curvecheck.tables.table import Table

SAMPLED_ROWS = 10_000
"""A model is learnt from at most this many rows of each group."""
MOST_COLUMNS, MOST_GROUPS = 2000, 1000
_APPROXIMATE_NORMAL_PRIOR = 0.3
_LIGHT_TRIM, _SURE = 0.01, 0.01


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


def check_sizes(profiles: dict[str, Profile], least_rows: int, argument: str) -> None:
    if not profiles:
        raise ValueError(
            f"{argument} has no rows, or none with a group label; {least_rows} are needed."
        )
    if len(profiles) > MOST_GROUPS:
        raise ValueError(
            f"by= gives {len(profiles):,} groups, and at most {MOST_GROUPS:,} can be screened. "
            "Is it a measurement or an identifier?"
        )
    for name, profile in profiles.items():
        if len(profile.present) > MOST_COLUMNS:
            raise ValueError(
                f"{argument} has {len(profile.present):,} numeric columns, and at most "
                f"{MOST_COLUMNS:,} can be screened. Choose some with columns=."
            )
        if profile.n < least_rows:
            hint = "" if name == UNGROUPED else " Merge small groups, or leave them out."
            raise ValueError(
                f"{subject(name, argument)} has {count(profile.n, 'row')}; screening needs at "
                f"least {least_rows} to learn what is ordinary.{hint}"
            )


def check_varies(model: Model, group: str, argument: str) -> None:
    if not model.plan.varies:
        raise ValueError(
            f"{subject(group, argument)} has nothing to screen: every column is constant, or has "
            f"fewer than the {LEAST_ROWS} values needed."
        )


def describe_models(models: Sequence[Model]) -> str:
    gaussians = [model.gaussian for model in models if model.gaussian is not None]
    if not gaussians:
        return "each column's own frequencies"
    text = "robust Mahalanobis distance and single cells"
    if any(gaussian.shrinkage for gaussian in gaussians):
        text += ", with shrunken correlations"
    skewed = {
        m.plan.columns[m.plan.measured[j]]: None
        for m in models
        for j in np.flatnonzero(m.scale.skew)
    }
    return text + (f", skew removed from {join(map(repr, skewed), 4)}" if skewed else "")


def subject(group: str, argument: str) -> str:
    return argument if group == UNGROUPED else f"Group {quote(group)} of {argument}"


def fit_model(sample: GroupSample, *, remove_skew: bool = True) -> Fit:
    """Fit the bulk; if its rows are skewed, straighten them and fit again.

    That order matters: a transform learnt first would bend to a clump of outliers and hide it.
    """
    plan, table = make_plan(sample), sample.rows
    ranges = Ranges.of(table.values, sorted([*plan.measured, *(s.position for s in plan.sparse)]))
    if not plan.measured:
        nothing = Scale(np.zeros(0), np.zeros(0), np.zeros(0))
        return Fit(Model(plan, nothing, None, ranges), np.zeros(len(table), bool), table)
    values = table.values[:, plan.measured]
    values = np.where(np.isfinite(values), values, np.nan)
    surplus = surplus_copies(values) & ~np.isnan(values).any(axis=1)
    values[surplus] = np.nan
    scale = Scale(*robust_centre_and_spread(values), np.zeros(len(plan.measured)))
    smooth = table.values.copy()
    tied, (values, is_coarse) = values, dithered(values, scale.spread)
    rounding = (np.nan_to_num((values - tied) / scale.spread) ** 2).mean(axis=0)
    smooth[:, plan.measured] = values

    def fitted_on(scale: Scale) -> tuple[Fit, Array, Bulk]:
        z = scale.standardise(values)
        bulk = grow_bulk(z, core_rows(z, rounding))
        model = Model(plan, scale, bulk.gaussian, ranges)
        return (
            Fit(
                model, bulk.fitted, replace(table, values=smooth), is_coarse or bool(surplus.any())
            ),
            z,
            bulk,
        )

    fit, z, bulk = fitted_on(scale)
    if remove_skew:
        sound = (
            bulk.score
            <= fit.tail(np.where(np.isnan(z).all(axis=1), np.nan, bulk.score)).suspect_above
        )
        if straight := straightened(scale, z[sound], sample.profile.n):
            fit = fitted_on(straight)[0]
    return fit


def trimmed_lightly(fit: Fit) -> Fit:
    """Refit on all but the clear outliers and the farthest 1%.

    On a mostly clean reference that ranks new rows better than the MCD's tight core does.
    """
    if fit.model.gaussian is None:
        return fit
    z = fit.model.standardise(fit.smooth.values)
    scored = ~np.isnan(z).all(axis=1)
    score = fit.model.part_scores(fit.smooth, fit.fitted)[:, 0]
    suspect = benjamini_hochberg(fit.tail(score).tail.pvalues(np.nan_to_num(score))) <= _SURE
    usable = scored & ~suspect if suspect.mean() < 0.25 else scored
    for _ in range(2):
        kept = usable & (score <= np.quantile(score[scored], 1 - _LIGHT_TRIM, method="higher"))
        bulk = fit_rows(z, kept, needs_shrinkage(int(scored.sum()), z.shape[1]), fit.model.gaussian)
        score = bulk.score
    return replace(fit, model=replace(fit.model, gaussian=bulk.gaussian), fitted=bulk.fitted)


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
            without = fit_rows(z, fit.fitted & ~fold, True, gaussian).gaussian
            # On the full model's scale, so that scores from different folds compare.
            without = replace(without, rank=gaussian.rank, scale=gaussian.scale)
            score[fold] = replace(model, gaussian=without).score(table.take(fold), counted=True)[0]
    return score
