"""The choice between a formula and resampling, which every printed number then follows."""

from dataclasses import dataclass, replace

import numpy as np

from curvecheck.core.distributions import f_tail
from curvecheck.core.errors import CurvecheckError, Option
from curvecheck.core.types import Array
from curvecheck.core.words import count, names
from curvecheck.significance.bands.laws import CurveLaw
from curvecheck.significance.means.formulas import (
    Formula,
    by_formula,
    chance_of_split,
    formula_name,
    log_arrangements,
)
from curvecheck.significance.means.hotelling import trace_ratio
from curvecheck.significance.means.resampled import MOST_RESAMPLES, View, resample
from curvecheck.significance.means.robust_scaling import scaled_by_others
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.means.skewness import is_far_from_normal, name_departure
from curvecheck.significance.model.term import Term
from curvecheck.significance.resampling.refit import Refit

BY_BOX = "ANOVA-type statistic, by Box's approximation"
_DECISIVE_SPLIT = 1e-3
# A smaller group, beside larger ones, is often tied or lopsided in ways that it cannot show.
_SMALL_GROUP = 20
_MOST_ROWS_TO_RESAMPLE = 50_000


@dataclass(frozen=True)
class Evidence:
    statistic: float
    pvalue: float
    method: str
    formula: Formula
    is_non_normal: bool
    df: tuple[float, float] | None = None
    is_bound: bool = False
    """The p-value is the least that its method can show."""
    n_resamples: int = 0
    columns: CurveLaw | None = None
    """The resampled law of the columns' statistics; ``curve`` is that along t."""
    curve: CurveLaw | None = None
    alpha: float = 0.05

    @property
    def rejects(self) -> bool:
        return self.pvalue <= self.alpha

    @property
    def is_perfect_split(self) -> bool:
        """Some effect has no noise at all, which sparse counts do not explain by chance."""
        return bool(self.formula.is_separated) and (self.pvalue <= _DECISIVE_SPLIT or self.is_bound)

    def gated(self, pvalues: Array) -> Array:
        """Nothing is named unless the verdict finds a difference."""
        return pvalues if self.rejects else np.maximum(pvalues, self.pvalue)


def calibrate(term: Term, settings: Settings, curves: View | None) -> Evidence:
    """``curves`` turns rows into curves; without it only the verdict is calibrated."""
    found = by_formula(term, term.effects, term.noise, settings)
    sizes, inverts = np.array(list(term.groups.values())), bool(found.inverts)
    if not inverts and settings.method in ("parametric", "bootstrap"):
        raise _too_few_rows(term, settings)
    non_normal = is_far_from_normal(term)
    name = formula_name(term, term.q, inverts, settings)
    statistic, pvalue = found.test.statistic, found.test.pvalue
    first, second = (round(float(df), 9) for df in (found.test.df1, found.test.df2))
    evidence = Evidence(float(statistic), float(pvalue), name, found, non_normal, (first, second))
    evidence = replace(evidence, alpha=settings.alpha)
    if found.is_separated:
        method = "permutation bound for a perfect split"
        bound = chance_of_split(term, sizes)
        evidence = replace(evidence, statistic=np.inf, pvalue=bound, method=method, df=None)
        evidence = replace(evidence, is_bound=bound < 1)

    doubt = doubt_of_formula(term, term.q, sizes, inverts, non_normal, settings)
    if found.is_separated:
        doubt = "" if evidence.pvalue <= _DECISIVE_SPLIT else "a column does not vary within groups"
    is_constant = not term.space.rank and not found.is_separated
    if is_constant or not should_resample(term, sizes, doubt, settings):
        if inverts or found.is_separated:
            return evidence
        guarded = max(evidence.pvalue, skew_proof_tail(term, None, first, second))
        return replace(evidence, pvalue=guarded, method=BY_BOX)

    null = term.null_model(None)
    classical = inverts and (not doubt or settings.method == "bootstrap")
    drawn = resample(null, settings, classical, curves, term.residual_df)
    method = f"{formula_name(term, term.q, classical, settings)}, by {drawn.description}"
    if settings.is_automatic:
        method += f", because {name_departure(null.residuals) if doubt == 'skew' else doubt}"
    return replace(
        evidence,
        statistic=drawn.statistic,
        pvalue=drawn.pvalue,
        method=method,
        df=None,
        is_bound=drawn.is_bound,
        n_resamples=drawn.count,
        columns=drawn.columns,
        curve=drawn.curve,
    )


def skew_proof_tail(term: Term, contrast: int | None, df1: float, df2: float) -> float:
    """Box's approximation again, with each row scaled by the others."""
    if term.n_resampled > _MOST_ROWS_TO_RESAMPLE:
        return 0.0
    null = term.null_model(contrast)
    if null.is_balanced:
        return 0.0
    observed = Refit(null, scaled_by_others(null.restricted, null), joint=False).observed()
    return float(f_tail(trace_ratio(*observed)[0], df1, df2))


def doubt_of_formula(
    term: Term, q: int, sizes: Array, inverts: bool, non_normal: bool, settings: Settings
) -> str:
    """Why the formula may not keep its level, or nothing."""
    if not inverts:
        return "there are too few rows for the columns"
    if settings.equal_cov:
        return ""
    if non_normal:
        return "skew"
    if sizes.min() < _SMALL_GROUP and 2 * sizes.min() <= sizes.max():
        return "a group is small beside the others"
    if term.is_clustered and q > 1:
        return "the differences within clusters may be correlated"
    return ""


def should_resample(term: Term, sizes: Array, doubt: str, settings: Settings) -> bool:
    """In doubt, unless there are too few arrangements to reach ``alpha``, or too many rows."""
    if not settings.is_automatic:
        return settings.method != "parametric"
    return (
        bool(doubt)
        and log_arrangements(term, sizes) >= -np.log(settings.alpha)
        and (settings.n_resamples is not None or settings.alpha * (MOST_RESAMPLES + 1) >= 1)
        and term.n_resampled <= _MOST_ROWS_TO_RESAMPLE
    )


def _too_few_rows(term: Term, settings: Settings) -> CurvecheckError:
    held = f"there are {term.sizes[0]} clusters"
    if not term.is_clustered:
        held = f"the groups have {names(term.groups.values())} rows"
    return CurvecheckError(
        Option("method", settings.method),
        f" needs more rows than columns, but {held} for {count(len(term.columns), 'column')}. Use ",
        Option("method", "auto"),
        ", which resamples.",
        option="method",
    )
