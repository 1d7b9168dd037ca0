"""Fitting the normal model to the bulk of the rows, whatever the others do."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
from scipy import special

from curvecheck.core.algebra import count_by_row
from curvecheck.core.types import Array
from curvecheck.core.whitening import Whitening
from curvecheck.outliers.bulk.gaussian import Gaussian, inverses, missing_blocks
from curvecheck.robust.finite_sample import consistency_factor, raw_cutoff
from curvecheck.robust.mcd import (
    LEAST_VARIANCE,
    half_size,
    search,
    searched_size,
    squared_distances,
)
from curvecheck.summaries.medians import median
from curvecheck.summaries.moments import Moments

TRIMMED_SHARE = 0.0025
"""Of normal rows, the share that lies too far out to enter the fit."""
_MOST_ROUNDS = 25


@dataclass(frozen=True)
class Grown:
    """A model, the rows that it was fitted to, and every row's χ² score under it."""

    gaussian: Gaussian
    fitted: Array
    score: Array

    @classmethod
    def of(cls, gaussian: Gaussian, z: Array, fitted: Array) -> Grown:
        return cls(gaussian, fitted, gaussian.distance_score(gaussian.distances(z, fitted)))


def has_cells(z: Array) -> Array:
    return np.asarray(count_by_row(np.isnan(z)) < z.shape[1])


def needs_shrinkage(n: int, d: int) -> bool:
    return n < 2 * d + 6 or (d > 12 and n < 4 * d) or d > 150


def core_rows(z: Array, rounding: Array) -> Array:
    """Rows that are surely sound: those near the MCD, or the nearer three quarters if it is wide.

    ``rounding`` is the variance that rounding adds to each column. Rows must be in canonical
    order, so that the first are a random sample.
    """
    n, d = z.shape
    missing = np.isnan(z)
    usable = count_by_row(missing) == 0
    if usable.sum() < max(n / 4, 2 * d + 6):
        usable = missing.mean(axis=1) <= max(0.5, missing.mean())
    filled = np.where(missing, 0, z)
    if needs_shrinkage(int(usable.sum()), d):
        norms = np.where(
            usable, (filled**2).sum(axis=1) / (d - missing.sum(axis=1)).clip(1), np.inf
        )
        return np.asarray(norms <= np.quantile(norms[usable], 0.75))
    searched = filled[np.flatnonzero(usable)[: searched_size(d)]]
    # Half the rows on one plane make no core, unless enough lie on it to make a rule.
    for h in (half_size(len(searched), d), max(int(0.97 * len(searched)), d + 2)):
        raw = Moments.of(searched[search(searched, h)])
        _, variances, axes = found = Whitening.of(raw.covariance, np.ones(d))
        if len(variances) == d and variances[0] > 3 * rounding @ axes[:, 0] ** 2:
            break
    distances = squared_distances(filled, raw.mean, found.floored)
    cut = raw_cutoff(len(searched), d, h)
    return np.asarray(usable & (distances <= max(cut, median(distances[usable]))))


def grow_bulk(z: Array, core: Array) -> Grown:
    """From the core, let in every row that the fit finds ordinary, and refit until none is left."""
    cut, scored = special.chdtri(z.shape[1], TRIMMED_SHARE), has_cells(z)
    shrink = needs_shrinkage(int(scored.sum()), z.shape[1])
    fitted, gaussian = core.copy(), fit_gaussian(z, core, shrink)
    for _ in range(_MOST_ROUNDS):
        outside = np.flatnonzero(scored & ~fitted)
        entering = outside[gaussian.distance_score(gaussian.distances(z[outside])) <= cut]
        if len(entering) <= len(z) // 1000:
            break
        fitted[entering] = True
        gaussian = fit_gaussian(z, fitted, shrink, gaussian)
    bulk = Grown.of(gaussian, z, fitted)
    # The core is generous in small tables, so an outlier may have been in it from the start.
    staying = fitted & (bulk.score <= special.chdtri(z.shape[1], 0.2 / len(z)))
    if len(z) / 2 < staying.sum() < fitted.sum():
        return Grown.of(fit_gaussian(z, staying, shrink, gaussian), z, staying)
    return bulk


def fit_gaussian(
    z: Array, fitted: Array, shrink: bool, previous: Gaussian | None = None
) -> Gaussian:
    n, d = int(fitted.sum()), z.shape[1]
    shrink = shrink or n < d + 4
    gaps = count_by_row(np.isnan(z)) * fitted
    complete, partial = Moments.of(z.compress(fitted & (gaps == 0), axis=0)), z[gaps > 0]
    df = max(d + 1, (n - 2) * (1 - gaps.sum() / (n * d)) ** 2)
    # Expectation-maximisation: each round leaves about a column's missing share of the error.
    is_settled = previous is not None and np.isnan(partial).sum(axis=0).max() < 0.03 * n
    gaussian = previous
    for _ in range(4 if len(partial) and not is_settled else 1):
        mean, covariance = _moments(complete, partial, gaussian)
        shrinkage = _shrinkage(covariance, n) if shrink else 0.0
        variances = np.diag(covariance)
        floor = LEAST_VARIANCE * np.maximum(1, variances)
        covariance = (1 - shrinkage) * covariance + np.diag(shrinkage * variances + floor)
        covariance = covariance * consistency_factor(1 - TRIMMED_SHARE, d)
        gaussian = Gaussian(
            mean, np.diag(covariance), _inverse(covariance), n, shrinkage, d, df, 1 + 1 / n
        )
    assert gaussian is not None
    if not shrink:
        return gaussian
    distances = gaussian.distances(z[fitted], fitted[fitted])
    return _with_fitted_law(gaussian, distances.whole * d / distances.n_cells.clip(1))


def _moments(complete: Moments, partial: Array, model: Gaussian | None) -> tuple[Array, Array]:
    """With missing cells predicted by ``model``, plus the variance that predictions lack."""
    if not len(partial):
        return complete.mean, complete.covariance
    missing, d = np.isnan(partial), partial.shape[1]
    if model is None:
        moments = complete + Moments.of(np.where(missing, 0, partial))
        return moments.mean, moments.covariance + np.diag(missing.sum(axis=0) / moments.n)
    moments = complete + Moments.of(model.center + model.completed(partial))
    unexplained = np.zeros(d * d)
    for _, cells, block in missing_blocks(missing, model.precision):
        places = cells[:, :, None] * d + cells[:, None, :]
        unexplained += np.bincount(places.ravel(), inverses(block).ravel(), d * d)
    return moments.mean, moments.covariance + unexplained.reshape(d, d) / (moments.n - 1)


def _inverse(covariance: Array) -> Array:
    inverse = np.linalg.inv(covariance)
    return np.asarray((inverse + inverse.T) / 2)


def _shrinkage(covariance: Array, n: int) -> float:
    """How far to shrink correlations towards zero (Schäfer and Strimmer 2005)."""
    spread = np.sqrt(np.diag(covariance).clip(LEAST_VARIANCE))
    squared = (covariance / spread / spread[:, None])[~np.eye(len(spread), dtype=bool)] ** 2
    noise = ((1 - squared) ** 2).sum() / (n - 1)
    return float(np.clip(noise / max(squared.sum(), 1e-300), 0.05, 1))


def _with_fitted_law(gaussian: Gaussian, held_out: Array) -> Gaussian:
    """Shrunken distances have no exact law: match a scaled χ² to their cube roots."""
    roots = np.cbrt(held_out)
    n = len(roots)
    # Widened, because the spread is itself an estimate, and from trimmed rows.
    relative_variance = roots.var(ddof=1) / max(roots.mean() ** 2, 1e-300) * (1 + 20 / n) * 1.05
    rank = float(np.clip(2 / (9 * max(relative_variance, 1e-9)), 1, len(gaussian.center)))
    scale = (roots.mean() / (1 - 2 / (9 * rank))) ** 3 / rank
    return replace(gaussian, rank=rank, df=np.inf, scale=float(max(scale, 1e-300)))
