"""t-SNE's Kullback-Leibler divergence, exact and a block of rows at a time."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.zoom import find_peaks
from curvecheck.neighbours.ranks import Block

_NEGLIGIBLE = 300.0
"""exp(−this) stands in for anything smaller, which keeps clear of slow subnormal numbers."""
_ENTROPY_ERROR = 1e-7
_OCTAVE_BINS = 64


@dataclass(frozen=True)
class Bandwidths:
    """Row i's affinities are exp(−precision·(squared distance − nearest)) / total."""

    nearest: Array
    precision: Array
    total: Array
    saturated: Array
    """More rows than the perplexity tie for nearest, so the affinities are even among those."""

    @classmethod
    def fit(cls, block: Block, perplexity: float) -> Bandwidths:
        nearest = block.squared.min(axis=1)
        gaps = block.squared - nearest[:, None]
        gaps[gaps <= block.space.tolerance(block.rows, nearest)[:, None]] = 0
        # The near rows carry nearly all the weight, so they give a cheap first answer.
        size = min(gaps.shape[1] - 1, int(12 * perplexity))
        head = np.partition(gaps, size - 1, axis=1)[:, :size]
        saturated = (head == 0).sum(axis=1) >= perplexity
        precision = np.empty(len(gaps))
        next_gap = np.where(gaps[saturated] > 0, gaps[saturated], np.inf).min(axis=1)
        precision[saturated] = 40 / np.where(np.isfinite(next_gap), next_gap, 1)
        precision[~saturated] = 1 / np.partition(head[~saturated], int(perplexity), axis=1)[
            :, int(perplexity)
        ].clip(1e-300)
        precision = _solve(head, precision, perplexity, saturated)[0]
        return cls(nearest, *_solve(gaps, precision, perplexity, saturated), saturated)

    def affinities(self, block: Block) -> Array:
        """The block's rows of the symmetric P, which sums to 1 over all pairs."""
        joint = self._conditional(block.squared, block.rows[:, None])
        joint += self._conditional(block.squared, slice(None))
        joint[np.arange(len(joint)), block.rows] = 0
        return joint

    def _conditional(self, squared: Array, whose: Array | slice) -> Array:
        exponent = self.nearest[whose] - squared
        exponent *= self.precision[whose]
        weights = np.exp(exponent.clip(-_NEGLIGIBLE, 0, out=exponent), out=exponent)
        weights *= 1 / (2 * len(self.total) * self.total[whose])
        return np.asarray(weights)


def _solve(gaps: Array, precision: Array, perplexity: float, fixed: Array) -> tuple[Array, Array]:
    """Newton's method on log precision, inside a bracket, until the entropy is log(perplexity)."""
    log_precision, total = np.log(precision), np.empty(len(gaps))
    low, high = np.full((2, len(gaps)), [[-np.inf], [np.inf]])
    rows = np.arange(len(gaps))
    for _ in range(200):
        energy = (gaps if len(rows) == len(gaps) else gaps[rows]) * -np.exp(
            log_precision[rows, None]
        )
        weights = np.exp(np.maximum(energy, -_NEGLIGIBLE, out=energy))
        total[rows] = weights.sum(axis=1)
        weights *= energy
        mean = weights.sum(axis=1) / total[rows]
        variance = np.vecdot(weights, energy) / total[rows] - mean**2
        error = np.log(total[rows] / perplexity) - mean
        unsettled = (np.abs(error) > _ENTROPY_ERROR) & ~fixed[rows]
        rows, error, variance = rows[unsettled], error[unsettled], variance[unsettled]
        if not len(rows):
            break
        here = log_precision[rows]
        low[rows], high[rows] = (
            np.where(error > 0, here, low[rows]),
            np.where(error > 0, high[rows], here),
        )
        step = here + np.clip(error / np.maximum(variance, 1e-12), -4, 4)
        inside = (step > low[rows]) & (step < high[rows])
        log_precision[rows] = np.where(inside, step, (low[rows] + high[rows]) / 2)
    return np.exp(log_precision), total


def data_terms(affinities: Array) -> Array:
    """For each row: ΣP and ΣP log P."""
    logs = np.log(np.maximum(affinities, 1e-300))
    return np.column_stack([affinities.sum(axis=1), np.vecdot(affinities, logs)])


def map_terms(affinities: Array, squared: Array, scale: float, dof: float) -> Array:
    """For each row, −ΣP log w, Σw and −Σ log w, where w = (1 + scaled squared distance/dof)^−dof.

    ``squared`` has zeros for the rows themselves.
    """
    inverse = squared * (scale**2 / dof)
    inverse += 1
    logs = np.log(inverse)
    inverse **= -dof
    total = inverse.sum(axis=1) - 1
    return np.column_stack([dof * np.vecdot(affinities, logs), total, dof * logs.sum(axis=1)])


def divergence(data: Array, map: Array, n: int) -> tuple[Array, float]:
    """Each row's part of the KL, scaled so that their mean is the whole; and its chance level.

    A row's part is Σ(P log P/Q − P + Q), which is never negative.
    """
    (mass, entropy), (cross, total, logs) = data.T, map.T
    log_norm = np.log(n * total.mean())
    parts = n * (entropy + cross + mass * (log_norm - 1)) + total / total.mean()
    chance = entropy.sum() / mass.sum() + logs.mean() / (n - 1) + log_norm
    return np.maximum(parts, 0), float(chance)


def scale_histogram(affinities: Array, squared: Array) -> Array:
    """The count and total affinity of pairs, by log squared distance, for ``best_scale``."""
    bins = (
        (np.log2(squared.clip(2.0**-127, 2.0**127)) * _OCTAVE_BINS + 127.5 * _OCTAVE_BINS)
        .astype(np.intp)
        .ravel()
    )
    counts = np.bincount(bins, None, 256 * _OCTAVE_BINS).astype(float)
    counts[_OCTAVE_BINS // 2] -= len(squared)  # the rows themselves
    return np.stack([counts, np.bincount(bins, affinities.ravel(), 256 * _OCTAVE_BINS)])


def best_scale(histogram: Array, dof: float) -> float:
    """The factor by which to stretch the map for the least KL."""
    used = np.flatnonzero(histogram[0])
    (counts, mass), octaves = histogram[:, used], (used + 0.5) / _OCTAVE_BINS - 127.5
    typical = np.average(octaves, weights=counts * (octaves > -126) + 1e-300)

    def merit(trials: Array) -> Array:
        logs = -dof * np.log1p(2 ** (trials[..., None] + octaves) / dof)
        top = logs.max(axis=-1)  # with light tails every weight can underflow
        total = np.exp(logs - top[..., None]) @ counts
        return np.asarray(logs @ mass / mass.sum() - top - np.log(total))

    grid = np.linspace(-20, 30, 101) - max(typical, -100)
    return float(2 ** (find_peaks(merit, grid[None], 3, 21)[0] / 2))
