"""What the next batch should measure, and how surely, from what the past ones did.

Each quantity is a level with noise, and perhaps a wander, a trend and a cycle. Every mix of those
is a Gaussian process, whose forecast and likelihood come from one Cholesky factor. The forecasts
are averaged by their likelihoods, so that a short history leaves the choice open and the limits
wide.
"""

from __future__ import annotations

import itertools
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from curvecheck.core.types import Array

# Variances, as multiples of the noise's, each with its prior weight.
_WANDERS = {0.0: 0.6, 0.1: 0.25, 3.0: 0.15}
_TRENDS = {0.0: 0.8, 0.3: 0.2}
_CYCLES = {0.0: 0.7, 2.0: 0.15, 50.0: 0.15}
_ANY_LEVEL = 1e6
_LEAST_FOR_SHAPES, _LEAST_FOR_CLIPPING = 5, 8


@dataclass(frozen=True)
class Clock:
    """When the past batches came, and when this one may have, in usual steps between batches.

    ``cycle`` is the number of steps in a week, a day or a year, or 0 for no cycle.
    """

    past: tuple[int, ...]
    now: tuple[int, ...]
    cycle: int


class Forecast(NamedTuple):
    """By quantity. The next value is ``expected`` give or take √(``noise`` × ``inflation``).

    ``errors`` are the past one-step errors, each with the variance ``noise``, or 0 where unknown.
    """

    expected: Array
    noise: Array
    inflation: Array
    errors: Array
    df: Array


def forecast(past: Array, clock: Clock, now: Array) -> Forecast:
    """``past`` has a row for each batch, and NaN where unknown; each column needs a value.

    Where the clock allows several times, each quantity takes the one that fits ``now`` best.
    """
    is_known = ~np.isnan(past)
    n_known = is_known.sum(axis=0)
    origin = np.nanmean(past, axis=0)
    series = _clipped(_filled(past - origin, is_known), n_known)
    whiten, weights, inflations, log_scales, log_priors = _processes(clock)

    # The first known value only sets the level.
    counts = is_known & (is_known.cumsum(axis=0) > 1)
    errors = (whiten @ series) * counts
    df = np.maximum(n_known - 1, 1)
    noises = (errors**2).sum(axis=1) / df
    floor = 1e-9 * noises.max(axis=0) + 1e-300
    evidence = log_priors[:, None] - log_scales @ counts - df / 2 * np.log(noises + floor)
    evidence[1:, n_known < _LEAST_FOR_SHAPES] = -np.inf
    belief = np.exp(evidence - evidence.max(axis=0))
    belief /= belief.sum(axis=0)

    means = weights @ series
    expected = (belief[:, None] * means).sum(axis=0)
    variances = inflations[:, :, None] * noises[:, None] + (means - expected) ** 2
    variance = (belief[:, None] * variances).sum(axis=0)
    noise = (belief * noises).sum(axis=0)
    best = np.abs(now - origin - expected).argmin(axis=0), np.arange(len(origin))
    inflation = np.maximum(variance[best] / np.maximum(noise, 1e-300), 1)
    likeliest = errors[belief.argmax(axis=0), :, best[1]].T
    return Forecast(origin + expected[best], noise, inflation, likeliest, n_known - 1)


def _filled(past: Array, is_known: Array) -> Array:
    """An unknown value is the mean at the start, and later the last known one."""
    if is_known.all():
        return past
    latest = np.maximum.accumulate(np.arange(len(past))[:, None] * is_known, axis=0)
    return np.asarray(np.nan_to_num(np.take_along_axis(past, latest, axis=0)))


def _clipped(series: Array, n_known: Array) -> Array:
    """One wild batch would hide faults, so it is pulled in to half a range beyond the rest."""
    if len(series) < _LEAST_FOR_CLIPPING:
        return series
    low, high = np.sort(series, axis=0)[[1, -2]]
    margin = np.where(n_known >= _LEAST_FOR_CLIPPING, (high - low) / 2, np.inf)
    return np.asarray(series.clip(low - margin, high + margin))


@lru_cache(maxsize=16)
def _processes(clock: Clock) -> tuple[Array, Array, Array, Array, Array]:
    """For each process: the matrix that turns a series into one-step errors of equal variance,
    the weights and variance of each forecast, the log scale of each error, and the log prior."""
    times = np.array([*clock.past, *clock.now], float) - clock.past[0]
    n, cycles = len(clock.past), _CYCLES if clock.cycle else {0.0: 1.0}
    in_phase = np.subtract.outer(times, times) % max(clock.cycle, 1) == 0
    shapes = np.stack([np.minimum.outer(times, times), np.outer(times, times), in_phase])
    mixes = np.array(list(itertools.product(_WANDERS.items(), _TRENDS.items(), cycles.items())))
    kernels = _ANY_LEVEL + np.eye(len(times)) + np.tensordot(mixes[..., 0], shapes, 1)
    factors = np.linalg.cholesky(kernels[:, :n, :n])
    whiten = np.linalg.inv(factors)
    links = kernels[:, n:, :n] @ whiten.mT
    inflations = kernels.diagonal(axis1=1, axis2=2)[:, n:] - (links**2).sum(axis=2)
    log_scales = np.log(factors.diagonal(axis1=1, axis2=2))
    return whiten, links @ whiten, inflations, log_scales, np.log(mixes[..., 1]).sum(axis=1)
