"""Group means and covariances of resampled rows, by matrix products and without copying rows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from curvecheck.core.errors import Option
from curvecheck.core.memory import check_fits
from curvecheck.core.types import Array
from curvecheck.core.whitening import Whitening
from curvecheck.significance.resampling.draws import (
    Draws,
    bootstrap_counts,
    relabellings,
    sign_flips,
)


@dataclass(frozen=True)
class Resampler:
    """``moments`` turns a batch of draws into means (B, k, d) and covariances (B, k, d, d)."""

    draws: Draws
    moments: Callable[[Array, np.random.Generator], tuple[Array, Array]]
    width: int = 0
    """The number of rows that a draw covers."""


def _with_products(rows: Array) -> Array:
    """Each row followed by the products of its pairs of numbers: all that moments need."""
    first, second = np.triu_indices(rows.shape[1])
    check_fits(
        (3 * len(rows), len(first)), "Resampling", "Pass ", Option("method", "parametric"), "."
    )
    return np.concatenate([rows, rows[:, first] * rows[:, second]], axis=1)


def _from_sums(sums: Array, sizes: Array, d: int) -> tuple[Array, Array]:
    first, second = np.triu_indices(d)
    place = np.empty((d, d), np.intp)
    place[first, second] = place[second, first] = d + np.arange(len(first))
    means, n = sums[..., :d] / sizes[:, None], sizes[:, None, None]
    scatter = sums[..., place] - n * means[..., :, None] * means[..., None, :]
    return means, scatter / np.maximum(n - 1, 1)


def permuting(groups: Sequence[Array], n_resamples: int, rng: np.random.Generator) -> Resampler:
    """Shuffle the group labels; with one group, flip the rows' signs."""
    sizes, d = np.array([len(rows) for rows in groups]), groups[0].shape[1]
    features = _with_products(np.concatenate(groups))
    total = features.sum(axis=0)

    def flipped(signs: Array, _: np.random.Generator) -> tuple[Array, Array]:
        sums = np.tile(total, (len(signs), 1, 1))
        sums[:, 0, :d] = signs @ features[:, :d]
        return _from_sums(sums, sizes, d)

    def relabelled(labels: Array, _: np.random.Generator) -> tuple[Array, Array]:
        sums = [(labels == group).astype(np.float64) @ features for group in range(len(sizes) - 1)]
        return _from_sums(np.stack([*sums, total - np.sum(sums, axis=0)], axis=1), sizes, d)

    if len(groups) == 1:
        return Resampler(sign_flips(sizes[0], n_resamples, rng), flipped, len(features))
    return Resampler(relabellings(sizes.tolist(), n_resamples, rng), relabelled, len(features))


def bootstrapping(
    residuals: Sequence[Array | None], covariances: Array, sizes: Array, n_resamples: int
) -> Resampler:
    """Resample each centred group on its own. A group without rows is large: its mean is normal."""
    d = covariances.shape[-1]
    held = [group for group, rows in enumerate(residuals) if rows is not None]
    features = [_with_products(rows) for rows in residuals if rows is not None]
    roots = _roots(covariances / sizes[:, None, None])

    def moments(counts: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        means = np.empty((len(counts), len(sizes), d))
        resampled = np.tile(covariances, (len(counts), 1, 1, 1))
        for group in sorted({*range(len(sizes))} - {*held}):
            means[:, group] = rng.normal(size=(len(counts), d)) @ roots[group].T
        if held:
            parts = np.split(counts, np.cumsum(sizes[held])[:-1], axis=1)
            sums = np.stack(
                [part @ rows for part, rows in zip(parts, features, strict=True)], axis=1
            )
            means[:, held], resampled[:, held] = _from_sums(sums, sizes[held], d)
        return means, resampled

    return Resampler(
        bootstrap_counts(sizes[held].tolist(), n_resamples), moments, sizes[held].sum()
    )


def simulating(covariances: Array, sizes: Array, n_resamples: int) -> Resampler:
    """Draw means and covariances as normal groups with these covariances would give them."""
    k, d = covariances.shape[:2]
    roots, diagonal = _roots(covariances), np.arange(d)

    def moments(batch: Array, rng: np.random.Generator) -> tuple[Array, Array]:
        noise = rng.normal(size=(len(batch), k, d, d + 1))
        means = (roots @ noise[..., -1:])[..., 0] / np.sqrt(sizes)[:, None]
        # Bartlett's decomposition of a Wishart matrix.
        triangle = np.tril(noise[..., :-1], -1)
        squares = rng.chisquare(sizes[:, None] - 1 - diagonal, (len(batch), k, d))
        triangle[..., diagonal, diagonal] = np.sqrt(squares)
        factor = roots @ triangle
        return means, factor @ np.swapaxes(factor, -1, -2) / (sizes - 1)[:, None, None]

    return Resampler(bootstrap_counts([], n_resamples), moments)


def _roots(covariances: Array) -> Array:
    """Symmetric, so that the draws do not depend on the signs of the axes."""
    each = (Whitening.of(c, np.full(len(c), np.sqrt(np.trace(c)))) for c in covariances)
    return np.stack([found.axes @ found.root for found in each])
