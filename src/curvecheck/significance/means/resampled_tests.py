"""One set of resamples for the verdict, the columns and the curve."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.whitening import Whitening
from curvecheck.significance.bands.laws import CurveLaw, ResampledLaw, StrictestLaw, extremes
from curvecheck.significance.means.hotelling import pillai, t_squared, trace_ratio
from curvecheck.significance.means.jackknife_and_shrinkage import robust_coordinates
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.model.sandwich import root_of
from curvecheck.significance.model.term import f_ratios
from curvecheck.significance.resampling.draws import resampled_pvalue
from curvecheck.significance.resampling.freedman_lane import (
    Moments,
    Refit,
    Scheme,
    bootstrap,
    permutation,
    wild_bootstrap,
)
from curvecheck.significance.resampling.null_model import NullModel

View = Callable[[Array], Array]

MOST_RESAMPLES = 9999
_AFFORDABLE_PRODUCTS = 1e9
# The verdict spends this share of its error rate on the strongest single column.
_SHARE_OF_STRONGEST = 0.2
_MOST_JOINT_COLUMNS = 24


@dataclass(frozen=True)
class Resampled:
    statistic: float
    pvalue: float
    is_bound: bool
    """No resample was as extreme, so the p-value is the least that they can show."""
    description: str
    count: int
    columns: CurveLaw | None
    curve: CurveLaw | None


def resample(
    null: NullModel, settings: Settings, classical: bool, curves: View | None, residual_df: int
) -> Resampled:
    """Of T² or Pillai's trace if ``classical``, and otherwise of the ANOVA-type statistic.

    ``curves`` turns rows into curves. Without it, only the verdict is resampled.
    """
    n, d = null.restricted.shape
    cost = n * (60 + d * d / 2 if d <= _MOST_JOINT_COLUMNS else 12 * d) * null.basis.shape[1] ** 0.5
    count = settings.n_resamples or _affordable(cost, settings)
    measure: Callable[[Moments], Array]
    if classical:
        whiten = Whitening.of(null.restricted.T @ null.restricted / n).whiten
        values = null.restricted @ whiten

        def measure(moments: Moments) -> Array:
            if settings.uses_pillai(null.q):
                return pillai(*moments, residual_df)[None]
            return t_squared(*moments)[None]
    else:
        values = robust_coordinates(null, jackknife=not settings.equal_cov)
        if curves is None and d > n:
            values = root_of(values @ values.T).T

        def measure(moments: Moments) -> Array:
            effects, variances = moments
            if curves is None:
                return trace_ratio(effects, variances)[None]
            # Each column's own variance would bring back the bias of skew.
            strongest = f_ratios(effects, variances.mean(axis=1, keepdims=True)).max(axis=1)
            return np.array([trace_ratio(effects, variances), strongest])

    observed = measure(Refit(null, values, classical).observed())
    rng = np.random.default_rng(settings.seed)
    schemes = _schemes(null, settings, count, rng)
    runs = [_run(s, null, values, classical, measure, curves, rng) for s in schemes]
    verdicts = [_pvalue(np.hstack([observed, run[0]])) for run in runs]
    pvalue, is_bound = max(verdicts)
    described = " and ".join(scheme.draws.describe(scheme.name) for scheme in schemes)
    return Resampled(
        statistic=float(observed[0, 0]),
        pvalue=pvalue,
        is_bound=is_bound,
        description=described + (", whichever is less sure" if len(schemes) > 1 else ""),
        count=min(scheme.draws.count for scheme in schemes),
        columns=StrictestLaw([run[1][0] for run in runs]) if curves else None,
        curve=StrictestLaw([run[1][1] for run in runs]) if curves else None,
    )


def _affordable(cost: float, settings: Settings) -> int:
    """Fewer for a large table, but enough to resolve ``alpha``."""
    if not settings.is_automatic:
        return MOST_RESAMPLES
    wanted = max(_AFFORDABLE_PRODUCTS / cost, 10 / settings.alpha)
    return round_count(wanted)


def round_count(wanted: float) -> int:
    """The nearest number of resamples whose least p-value is a round one."""
    return min((999, 1999, 4999, MOST_RESAMPLES), key=lambda count: abs(np.log(count / wanted)))


def _schemes(
    null: NullModel, settings: Settings, count: int, rng: np.random.Generator
) -> list[Scheme]:
    """Permutation is exact when groups are alike. A second scheme guards it where they are not."""
    if settings.method == "bootstrap":
        return [bootstrap(null, count) if null.is_saturated else wild_bootstrap(null, count, rng)]
    schemes = [permutation(null, count, rng)]
    if settings.method == "permutation" or settings.equal_cov or null.is_balanced:
        return schemes
    n, d = null.restricted.shape
    if not null.flips_signs:
        return [*schemes, wild_bootstrap(null, count, rng)]
    # One sample has no other group to cancel its skew. With few rows the bootstrap never rejects.
    return [*schemes, bootstrap(null, count)] if null.is_saturated and n > 2 * d + 1 else schemes


def _run(
    scheme: Scheme,
    null: NullModel,
    values: Array,
    joint: bool,
    measure: Callable[[Moments], Array],
    curves: View | None,
    rng: np.random.Generator,
) -> tuple[Array, list[CurveLaw]]:
    """The statistics of every resample, and the laws of the columns and of the curve."""
    rows, (n, d), p = null.restricted, null.restricted.shape, null.basis.shape[1]
    if scheme.draws_residuals:
        rows, values = null.residuals, values - null.basis @ (null.basis.T @ values)
    verdict = Refit(null, values, joint)
    sizes = None if curves is None else _sizes(scheme, verdict, rows, curves)
    # Columns are pooled for their pointwise law, so a share of the draws is plenty.
    pooled = min(1, max(1e5, 400 * d) / (d * max(1, scheme.draws.count)))

    def work(batch: Array, rng: np.random.Generator) -> tuple[Array, ...]:
        moments = scheme.moments(verdict, batch)
        statistics = measure(moments)
        if sizes is None:
            return (statistics,)
        columns, curve = np.split(sizes(batch, moments), [d], axis=1)
        some = columns[: int(np.ceil(pooled * len(batch)))].ravel()
        return statistics, columns.max(axis=1), some, extremes(curve, rng)

    # Batches must not depend on the curve's grid, or column order would change the draws.
    width = n + (p + min(d, _MOST_JOINT_COLUMNS)) * values.shape[1] + 128
    statistics, *parts = zip(*scheme.draws.map(work, width, rng), strict=True)
    if not parts:
        return np.hstack(statistics), []
    largest, typical = (np.sort(np.concatenate(part)) for part in parts[:2])
    return np.hstack(statistics), [ResampledLaw(largest, typical), ResampledLaw.of(parts[2])]


def _sizes(
    scheme: Scheme, verdict: Refit, rows: Array, curves: View
) -> Callable[[Array, Moments], Array]:
    """From a batch of draws and the verdict's moments to √F, of each column and then at each t."""
    null, d = verdict.null, rows.shape[1]
    if d > _MOST_JOINT_COLUMNS:
        each = Refit(null, np.hstack([rows, curves(rows)]), joint=False)
        return lambda batch, _: np.sqrt(f_ratios(*scheme.moments(each, batch)))

    # With few columns it is cheaper to resample H and G whole, and then look along each view.
    views = np.hstack([np.eye(d), curves(np.eye(d))])
    whole = None if verdict.joint else Refit(null, rows, joint=True)
    if whole is None:
        views = np.linalg.lstsq(verdict.values, rows)[0] @ views
    first, second = np.triu_indices(len(views))
    squared_views = views[first] * views[second] * np.where(first == second, 1, 2)[:, None]

    def sizes(batch: Array, moments: Moments) -> Array:
        effects, noise = moments if whole is None else scheme.moments(whole, batch)
        between = (np.swapaxes(effects, 1, 2) @ effects)[:, first, second] / null.q
        above, below = np.abs(between @ squared_views), noise[:, first, second] @ squared_views
        return np.asarray(np.sqrt(above / np.maximum(below, 1e-12 * above + 1e-300)))

    return sizes


def _pvalue(statistics: Array) -> tuple[float, bool]:
    """Of the first draw, which is the observed one. Two statistics share the error rate."""
    shares = [1 - _SHARE_OF_STRONGEST, _SHARE_OF_STRONGEST]
    each = [resampled_pvalue(np.sort(row), row) - 1 / (len(row) + 1) for row in statistics]
    surprise = 1 / np.min([p / share for p, share in zip(each, shares, strict=False)], axis=0)
    pvalue = float(resampled_pvalue(np.sort(surprise[1:]), surprise[0]))
    return pvalue, pvalue * len(surprise) < 1.5
