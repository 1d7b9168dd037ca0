"""P-values for one table's scores, from a tail that is fitted to those same scores.

The sound rows' scores are a + s·d·F(d, ν): a = 0, s = 1 and ν = ∞ is the normal model, a small ν is
a heavy tail, and a shift a suits tails that are heavy in one cell at a time. The top k scores may
instead be outliers, a lognormal clump. Every (a, s, ν, k) on a grid is weighed by prior and
likelihood, and a p-value is the tail averaged with those weights. A clump only wins where a gap
parts it from the rest, so a heavy tail is not mistaken for outliers, nor the other way round.
"""

from __future__ import annotations

import functools
from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.types import Array

_NEARLY_NORMAL = 1e5
_DEGREES = np.array([1, 1.5, 2, 3, 4, 5, 6.5, 8, 10, 14, 20, 35, _NEARLY_NORMAL])
_DEGREE_PRIOR = np.array([1e-4, 1e-3, 0.02, 0.3, 1, 1, 1, 1, 1, 1, 1, 1, 2])
_SHIFTS, _SHIFT_PRIOR = np.array([0, 0.35, 0.65]), np.array([2, 1, 1])
_SHARES = 20
_CLEAN_PRIOR, _CLEAN_PRIOR_AFTER = 0.8, 0.45
"""The chance of no outliers beforehand, and of no more once some are certain."""
_CLUMP_WIDTHS = np.array([0.1, 0.2, 0.4, 0.8, 1.6, 3.2])
_CLUMP_RANGE = 5.0
"""In log score, how widely the place of a clump is spread beforehand."""
MOST_OUTLYING = 0.45
_WIDEST_WINDOW, _WINDOW = 0.8, 6.0
_MOST_COUNTED = 1000
_OVERWHELMING = 1e-2


@dataclass(frozen=True)
class Tail:
    """A mixture of shifted, scaled F tails; ``weights[-1]`` is that of the normal model."""

    dimensions: int
    degrees: Array
    shifts: Array
    scales: Array
    weights: Array

    @classmethod
    def normal(cls, dimensions: int) -> Tail:
        return cls(dimensions, np.array([np.inf]), np.zeros(1), np.ones(1), np.ones(1))

    def pvalues(self, score: Array) -> Array:
        """NaN for a score that is."""
        if len(score) > 400:  # interpolated, on a grid that is finest where the tail bends
            top = max(float(np.fmax.reduce(score, initial=1)), 1.0)
            bend = min(top, 4.0 * self.dimensions + 200)
            knots = np.union1d(
                np.linspace(0, np.sqrt(bend), 200) ** 2, np.geomspace(bend, top, 200)
            )
            logs = np.log(np.maximum(self.pvalues(knots), 1e-300))
            return np.asarray(np.exp(np.interp(np.log1p(score), np.log1p(knots), logs)))
        d, used = self.dimensions, np.flatnonzero(self.weights[:-1] > 1e-12)
        excess = np.maximum(score - self.shifts[used, None], 0)
        heavy = special.fdtrc(d, self.degrees[used, None], excess / (d * self.scales[used, None]))
        return np.asarray(
            (self.weights[used] @ heavy + self.weights[-1] * special.chdtrc(d, score)).clip(0, 1)
        )

    @property
    def description(self) -> str:
        if self.weights[-1] > 0.5:
            return "normal tails"
        order = np.argsort(self.degrees)
        typical = self.degrees[order][np.searchsorted(np.cumsum(self.weights[order]), 0.5)]
        return (
            "near-normal tails" if typical > 30 else f"heavy tails (like t with {typical:g} d.f.)"
        )


@dataclass(frozen=True)
class TailFit:
    tail: Tail
    suspect_above: float
    """Scores above this may well be outliers."""


def fit_tail(
    score: Array, dimensions: int, normal_prior: float, most_outlying: float = MOST_OUTLYING
) -> TailFit:
    """``normal_prior`` is the chance, beforehand, that sound scores are χ² on ``dimensions``.

    At most the share ``most_outlying`` of the scores are taken for outliers.
    """
    rest, clean_prior = np.sort(score)[::-1], _CLEAN_PRIOR
    for _ in range(8):
        n = len(rest)
        room = max(0, n - (1 - most_outlying) * len(score)) / n
        window = min(int(_WIDEST_WINDOW * n), max(int(_WINDOW * np.sqrt(n)), 160), _MOST_COUNTED)
        if window < int(_WIDEST_WINDOW * n) and room * n > window / 4:
            # A large clump would fill the window, so look for one over the whole range first.
            thinned = rest[np.linspace(0, n - 1, min(n, _MOST_COUNTED)).round().astype(np.intp)]
            _, beyond = _posterior(
                thinned,
                int(_WIDEST_WINDOW * len(thinned)),
                dimensions,
                normal_prior,
                clean_prior,
                room,
            )
            k = int((beyond > 0.99).sum())
            if k * n / len(thinned) > window / 4 and k > 2:
                rest = rest[rest <= np.sqrt(thinned[k - 1] * thinned[k])]
                continue
        tail, beyond = _posterior(rest, window, dimensions, normal_prior, clean_prior, room)
        # Gross rows would widen the clump, and hide milder outliers in it.
        gross = int((beyond > 1 - _OVERWHELMING).sum())
        if not gross or n - gross < len(score) / 2:
            break
        rest, clean_prior = rest[gross:], _CLEAN_PRIOR_AFTER
    return TailFit(tail, float(rest[min(len(rest) - 1, int((beyond > 0.2).sum()))]))


def _posterior(
    descending: Array, window: int, d: int, normal_prior: float, clean_prior: float, room: float
) -> tuple[Tail, Array]:
    """The fitted tail, and for each of the top scores the chance that it is an outlier.

    Only the ``window`` largest scores count by value; the others count as being below them.
    """
    n = len(descending)
    top = np.log(np.maximum(descending[:window], 1e-3))
    threshold = max(float(descending[window]), 1e-3)
    degrees, shifts, log_scales, log_prior, below = _grid(
        descending, threshold, window / n, d, normal_prior
    )
    values, counts = _binned(top, 0.1 * np.sqrt(2 / (d + 2)))
    k = np.cumsum(counts) - counts
    allowed = k <= min(room * n, 0.6 * window)
    # Column j sums the bins from j down: those that are sound if the ones above are outliers.
    is_sound = counts[:, None] * np.tri(len(counts), allowed.sum())
    sound = _log_densities(values, degrees, shifts, log_scales, d) @ is_sound
    sound += (log_prior + (n - window) * np.log(np.maximum(below, 1e-300)))[:, None]
    joint = sound + _log_outlying(values, counts, n, clean_prior)[allowed]
    joint = np.exp(np.maximum(joint - joint.max(), -600))
    joint /= joint.sum()

    weights = joint.sum(axis=1)
    by_degree, by_scale = (part[:-1].reshape(-1, _SHARES) for part in (weights, log_scales))
    totals = by_degree.sum(axis=1)
    scales = np.exp((by_degree * by_scale).sum(axis=1) / np.maximum(totals, 1e-300))
    tail = Tail(
        d,
        degrees[::_SHARES],
        shifts[::_SHARES],
        np.append(scales, 1),
        np.append(totals, weights[-1]),
    )
    more = 1 - np.cumsum(joint.sum(axis=0))
    return tail, np.repeat(more, counts[allowed])


def _log_densities(
    values: Array, degrees: Array, shifts: Array, log_scales: Array, d: int
) -> Array:
    """Of each log score in ``values``, under each model."""
    distinct, which = np.unique(shifts, return_inverse=True)
    excess = np.maximum(np.exp(values) - distinct[:, None], 1e-9)
    log_units = log_scales + np.log(degrees)
    densities = np.log(1 + excess[which] * np.exp(-log_units)[:, None])
    densities *= -(d + degrees[:, None]) / 2
    densities += (values + (d / 2 - 1) * np.log(excess))[which]
    densities -= (d / 2 * log_units + special.betaln(d / 2, degrees / 2))[:, None]
    return np.asarray(densities)


def _grid(
    descending: Array, threshold: float, share: float, d: int, normal_prior: float
) -> tuple[Array, ...]:
    """Each model's ν, shift, log s, log prior and chance below ``threshold``; the normal is last.

    Scales are those that put about ``share`` of the rows above ``threshold``.
    """
    shares, quantiles = _upper_quantiles(share, d)
    shifts = (_SHIFTS * descending[int(_WIDEST_WINDOW * len(descending))])[:, None, None]
    log_scales = np.log((threshold - shifts) / quantiles)
    prior = np.outer(_SHIFT_PRIOR, _DEGREE_PRIOR)[..., None]
    prior = (1 - normal_prior) * prior / prior.sum() * np.gradient(log_scales, axis=-1)
    heavy = np.broadcast_arrays(_DEGREES[:, None], shifts, log_scales, np.log(prior), 1 - shares)
    below = special.fdtr(d, _NEARLY_NORMAL, threshold / d)
    return tuple(map(np.append, heavy, (_NEARLY_NORMAL, 0, 0, np.log(normal_prior), below)))


@functools.lru_cache(maxsize=64)
def _upper_quantiles(share: float, d: int) -> tuple[Array, Array]:
    """Shares near ``share``, and the values of d·F(d, ν) that they lie above."""
    shares = special.expit(special.logit(share) + np.linspace(-1.0, 0.4, _SHARES))
    degrees = _DEGREES[:, None]
    return shares, degrees * (1 / special.betaincinv(degrees / 2, d / 2, shares) - 1)


def _binned(descending: Array, width: float) -> tuple[Array, Array]:
    bins = np.floor(descending / width)
    starts = np.flatnonzero(np.append(True, bins[1:] != bins[:-1]))
    counts = np.diff(starts, append=len(bins))
    return np.add.reduceat(descending, starts) / counts, counts


def _log_outlying(values: Array, counts: Array, n: int, clean_prior: float) -> Array:
    """For each bin, log prior times likelihood that exactly the scores above it are outliers."""
    k = np.cumsum(counts)[:-1]
    shifted = values[:-1] - values[0]
    squares = np.cumsum(counts[:-1] * shifted**2) - np.cumsum(counts[:-1] * shifted) ** 2 / k
    widths = _CLUMP_WIDTHS[:, None]
    by_width = -(k - 1) * np.log(np.sqrt(2 * np.pi) * widths) - squares / (2 * widths**2)
    clump = np.logaddexp.reduce(by_width, axis=0) - np.log(len(widths) * np.sqrt(k) * _CLUMP_RANGE)
    choices = special.gammaln(n + 1) - special.gammaln(k + 1) - special.gammaln(n - k + 1)
    prior = np.log((1 - clean_prior) / np.log(n) / k)
    return np.append(np.log(clean_prior), clump + prior - choices)
