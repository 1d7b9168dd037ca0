"""How large a difference is, in standard deviations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.types import Array
from curvecheck.significance.multivariate import Multivariate
from curvecheck.significance.routes import Outcome
from curvecheck.significance.samples import Samples
from curvecheck.significance.settings import Settings
from curvecheck.significance.space import Space
from curvecheck.significance.statistics import Univariate, wald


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


def effect_size(samples: Samples, outcome: Outcome, settings: Settings) -> Effect:
    if outcome.multivariate is not None:
        return _mahalanobis(outcome.multivariate, settings.alpha)
    return _diagonal(samples, outcome.space, samples.by_column(settings.equal_cov), settings.alpha)


def _per_noncentrality(sizes: Array) -> float:
    """Squared distance for each unit of the test's noncentrality."""
    n = sizes.sum(dtype=float)
    return float(1 / n if len(sizes) == 1 else 2 * n / (n * n - (sizes.astype(float) ** 2).sum()))


def _mahalanobis(test: Multivariate, alpha: float) -> Effect:
    """The interval inverts the noncentral F distribution, in Patnaik's (1949) approximation."""
    statistic, d, q = float(wald(test.means, test.variances)), test.space.rank, test.q
    df = max(d, test.df * (d + 1) / (q + 1))
    scaled = statistic * (df - d + 1) / df

    def below(noncentrality: Array) -> Array:
        mean = q + noncentrality
        return np.asarray(special.fdtr(mean**2 / (mean + noncentrality), df - d + 1, scaled / mean))

    return _effect(statistic, below, test.sizes, alpha, "Mahalanobis")


def _diagonal(samples: Samples, space: Space, columns: Univariate, alpha: float) -> Effect:
    """From the columns' F ratios, less what chance adds; the interval is a normal approximation."""
    kind, contrasts = "columns taken as uncorrelated", max(1, len(samples.sizes) - 1)
    if space.separating.any():
        return Effect(np.inf, 0, np.inf, kind)
    varying = samples.pooled_variances > 0
    df = np.maximum(columns.df()[varying], 3)
    if not len(df):
        return Effect(0, 0, 0, kind)
    excess = contrasts * (columns.size()[varying] ** 2 * (df - 2) / df - 1).sum()
    d, nu, energy = len(df), max(float(df.mean()), 5), space.correlation_energy

    def below(noncentrality: Array) -> Array:
        mean = d * contrasts + noncentrality
        variance = energy / d * (2 * (mean + noncentrality) * (nu - 2) + 2 * mean**2 / d) / (nu - 4)
        return np.asarray(special.ndtr((excess - noncentrality) / np.sqrt(variance)))

    return _effect(max(excess, 0), below, samples.sizes, alpha, kind)


def _effect(
    estimate: float, below: Callable[[Array], Array], sizes: Array, alpha: float, kind: str
) -> Effect:
    """``below`` gives P(statistic ≤ observed), which falls as the noncentrality grows."""
    levels = np.array([[1 - alpha / 2], [alpha / 2]])
    trial = np.tile(np.append(0, (estimate + 10) * np.geomspace(1e-4, 1e4, 32)), (2, 1))
    for _ in range(5):
        passed = (below(trial) > levels).sum(axis=1)
        ends = np.take_along_axis(trial, (passed[:, None] + [-1, 0]).clip(0, 32), axis=1)
        trial = np.linspace(ends[:, 0], ends[:, 1], 33, axis=1)
    lower, upper = trial[:, 0]
    if upper >= 0.999e4 * (estimate + 10):
        upper = np.inf
    # The estimate is biased upwards in small samples; the interval is widened to hold it.
    size, lower, upper = np.sqrt(
        np.array([estimate, min(lower, estimate), max(upper, estimate)]) * _per_noncentrality(sizes)
    )
    return Effect(float(size), float(lower), float(upper), kind)
