"""How large a difference is, in standard deviations."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from curvecheck.core.types import Array
from curvecheck.core.zoom import find_crossings
from curvecheck.significance.means.choice_of_test import Outcome
from curvecheck.significance.means.groups import Groups
from curvecheck.significance.means.hotelling import Univariate
from curvecheck.significance.means.multivariate import Multivariate
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.means.within_groups import WithinGroups

_FIRST_TRIALS = np.append(0, np.geomspace(1e-4, 1e4, 32))


@dataclass(frozen=True)
class Effect:
    """A distance between means in standard deviations, with its confidence interval.

    With more than two groups it is the root mean square over pairs. ``kind`` is ``"Mahalanobis"``,
    or ``"columns taken as uncorrelated"`` where there are too few rows for that.
    """

    size: float
    lower: float
    upper: float
    kind: str

    def __float__(self) -> float:
        return self.size


class _Noncentrality(NamedTuple):
    """``below`` gives P(statistic ≤ observed), which falls as the noncentrality grows."""

    estimate: float
    below: Callable[[Array], Array] | None = None


def effect_size(samples: Groups, outcome: Outcome, settings: Settings) -> float:
    return float(_as_distance(_noncentrality(samples, outcome, settings).estimate, samples.sizes))


def effect_with_interval(samples: Groups, outcome: Outcome, settings: Settings) -> Effect:
    estimate, below = _noncentrality(samples, outcome, settings)
    lower, upper = (0, estimate) if below is None else _inverted(below, estimate, settings.alpha)
    # The estimate is biased upwards in small samples; the interval is widened to hold it.
    points = np.array([estimate, min(lower, estimate), max(upper, estimate)])
    size, lower, upper = _as_distance(points, samples.sizes).tolist()
    kind = "columns taken as uncorrelated" if outcome.multivariate is None else "Mahalanobis"
    return Effect(size, lower, upper, kind)


def _as_distance(noncentrality: Array | float, sizes: Array) -> Array:
    n = sizes.sum(dtype=float)
    per_unit = 1 / n if len(sizes) == 1 else 2 * n / (n * n - (sizes.astype(float) ** 2).sum())
    return np.asarray(np.sqrt(noncentrality * per_unit))


def _noncentrality(samples: Groups, outcome: Outcome, settings: Settings) -> _Noncentrality:
    if outcome.multivariate is not None:
        return _of_t_squared(outcome.multivariate)
    return _of_columns(samples, outcome.space, samples.by_column(settings.equal_cov))


def _of_t_squared(test: Multivariate) -> _Noncentrality:
    """By the noncentral F distribution, in Patnaik's (1949) approximation."""
    statistic, d, q = test.t_squared, test.space.rank, test.q

    def below(noncentrality: Array) -> Array:
        mean, df = q + noncentrality, test.contrast_df
        scaled = statistic * (df - d + 1) / df
        return np.asarray(special.fdtr(mean**2 / (mean + noncentrality), df - d + 1, scaled / mean))

    return _Noncentrality(statistic, below)


def _of_columns(samples: Groups, space: WithinGroups, columns: Univariate) -> _Noncentrality:
    """From the columns' F ratios, less what chance adds, by a normal approximation."""
    varying, contrasts = samples.pooled_variances > 0, max(1, len(samples.sizes) - 1)
    if space.separating.any() or not varying.any():
        return _Noncentrality(np.inf if space.separating.any() else 0)
    df = np.maximum(columns.df()[varying], 3)
    excess = contrasts * (columns.size()[varying] ** 2 * (df - 2) / df - 1).sum()
    d, nu, energy = len(df), max(float(df.mean()), 5), space.correlation_energy

    def below(noncentrality: Array) -> Array:
        mean = d * contrasts + noncentrality
        variance = energy / d * (2 * (mean + noncentrality) * (nu - 2) + 2 * mean**2 / d) / (nu - 4)
        return np.asarray(special.ndtr((excess - noncentrality) / np.sqrt(variance)))

    return _Noncentrality(max(excess, 0), below)


def _inverted(
    below: Callable[[Array], Array], estimate: float, alpha: float
) -> tuple[float, float]:
    levels = np.array([[1 - alpha / 2], [alpha / 2]])
    trial = np.tile((estimate + 10) * _FIRST_TRIALS, (2, 1))
    lower, upper = find_crossings(lambda at: ~(below(at) > levels), trial, 5, 33)[:, 0]
    return lower, upper if upper < 0.999e4 * (estimate + 10) else np.inf
