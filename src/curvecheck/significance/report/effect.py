"""How large a difference is, in standard deviations."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.algebra import as_divisor, squared_norms
from curvecheck.core.types import Array
from curvecheck.core.zoom import find_crossings
from curvecheck.significance.means.calibration import Evidence
from curvecheck.significance.means.hotelling import TSquared
from curvecheck.significance.model.sandwich import Noise
from curvecheck.significance.model.term import Term

_FIRST_TRIALS = np.append(0, np.geomspace(1e-4, 1e4, 32))


@dataclass(frozen=True)
class Effect:
    """A distance between means in standard deviations, with its confidence interval.

    With more than two groups it is the root mean square over pairs. ``kind`` is ``"Mahalanobis"``,
    or ``"columns taken as uncorrelated"`` where there are too few rows for that. A slope's is for
    one standard deviation of its covariate. ``lower`` is 0 unless the verdict finds a difference.
    """

    size: float
    lower: float
    upper: float
    kind: str

    def __float__(self) -> float:
        return self.size


Below = Callable[[Array], Array]
"""P(statistic ≤ observed), which falls as the noncentrality grows."""


def effect_with_interval(term: Term, evidence: Evidence, alpha: float) -> Effect:
    space, joint = term.space, evidence.formula.joint
    is_mahalanobis = joint is not None or term.residual_df >= 2 * space.rank
    kind = "Mahalanobis" if is_mahalanobis else "columns taken as uncorrelated"
    if evidence.is_perfect_split:
        return Effect(np.inf, np.inf if evidence.rejects else 0, np.inf, kind)
    if not space.rank:
        return Effect(0, 0, 0, kind)
    estimate, below, scale = _by_t_squared(term, joint) if is_mahalanobis else _by_columns(term)
    lower, upper = _inverted(below, estimate, alpha)
    # The estimate is biased upwards in small samples; the interval is widened to hold it.
    points = np.array([estimate, min(lower, estimate) * evidence.rejects, max(upper, estimate)])
    size, lower, upper = np.sqrt(points * scale * _per_noncentrality(term)).tolist()
    return Effect(size, lower, upper, kind)


def _per_noncentrality(term: Term) -> float:
    """The mean squared distance of the term's contrasts, for a noncentrality of 1."""
    sizes = np.array(list(term.groups.values()), float)
    if term.q > 1 and term.is_one_way:
        return float(2 * sizes.sum() / (sizes.sum() ** 2 - sizes @ sizes))
    return float(squared_norms(term.contrasts.of(term.levels)).mean() / term.q)


def _by_t_squared(term: Term, joint: TSquared | None) -> tuple[float, Below, float]:
    """By the noncentral F distribution, in Patnaik's (1949) approximation.

    The last value turns a noncentrality into one in the rows' own standard deviations.
    """
    whiten, d = term.space.whiten, term.space.rank
    pooled = float(((term.effects @ whiten) ** 2).sum())
    if joint is None or joint.is_separated:
        scale = max(float(((term.noise.roots @ whiten) ** 2).sum()) / d, 1e-12)
        statistic, df, contrasts = pooled / scale, float(term.residual_df), float(term.q)
    else:
        statistic, df, contrasts = map(float, (joint.statistic, joint.error_df, joint.contrast_df))
        scale = pooled / statistic if term.is_clustered and statistic else 1
    free, share = max(df - d + 1, 1), contrasts / term.q

    def below(noncentrality: Array) -> Array:
        mean = d * contrasts + share * noncentrality
        ratio = share * statistic * free / df / mean
        return np.asarray(special.fdtr(mean**2 / (mean + share * noncentrality), free, ratio))

    return statistic, below, scale


def distance_by_columns(term: Term, effects: Array, noise: Noise) -> Array:
    """The columns' squared effects in pooled standard deviations, less what chance adds."""
    excess = (effects**2).sum(axis=-2) - noise.q * noise.variances
    precisions = ~term.space.is_flat / as_divisor(term.pooled_variances)
    df = max(term.residual_df, 3)
    # Under the null an effect and its own variance estimate make an F ratio, whose mean is over 1.
    chance = 2 / df * noise.q * (noise.variances @ precisions)
    return np.asarray(np.maximum(excess @ precisions * (df - 2) / df - chance, 0))


def _by_columns(term: Term) -> tuple[float, Below, float]:
    """By a normal approximation."""
    varying = ~term.space.is_flat
    scale = max(
        float((term.noise.variances[varying] / term.pooled_variances[varying]).mean()), 1e-12
    )
    excess = float(distance_by_columns(term, term.effects, term.noise)) / scale
    d, nu = int(varying.sum()), max(float(term.noise.column_df()[1][varying].mean()), 5)

    def below(noncentrality: Array) -> Array:
        mean = d * term.q + noncentrality
        variance = (2 * (mean + noncentrality) * (nu - 2) + 2 * mean**2 / d) / (nu - 4)
        variance *= term.space.correlation_energy / d
        return np.asarray(special.ndtr((excess - noncentrality) / np.sqrt(variance)))

    return excess, below, scale


def _inverted(below: Below, estimate: float, alpha: float) -> tuple[float, float]:
    levels = np.array([[1 - alpha / 2], [alpha / 2]])
    trial = np.tile((estimate + 10) * _FIRST_TRIALS, (2, 1))
    lower, upper = find_crossings(lambda at: ~(below(at) > levels), trial, 5, 33)[:, 0]
    return lower, upper if upper < 0.999e4 * (estimate + 10) else np.inf
