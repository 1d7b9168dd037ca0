"""The choice between a formula and resampling, which every printed number then follows."""

from dataclasses import dataclass, replace

import numpy as np

from curvecheck.core.distributions import f_tail
from curvecheck.core.errors import CurvecheckError, Option
from curvecheck.core.types import Array
from curvecheck.core.words import count, names
from curvecheck.significance.bands.laws import CurveLaw
from curvecheck.significance.means.hotelling import trace_ratio
from curvecheck.significance.means.jackknife_and_shrinkage import scaled_by_others
from curvecheck.significance.means.parametric_tests import (
    Formula,
    by_formula,
    chance_of_split,
    formula_name,
    log_arrangements,
)
from curvecheck.significance.means.resampled_tests import MOST_RESAMPLES, View, resample
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.means.skewness import is_far_from_normal, name_departure
from curvecheck.significance.model.term import Term
from curvecheck.significance.resampling.freedman_lane import Refit

BY_BOX = "ANOVA-type statistic, by Box's approximation"
BY_SPLIT = "permutation bound for a perfect split"
_SKEW = "skew"
_DECISIVE_SPLIT = 1e-3
# A smaller group, beside larger ones, is often tied or lopsided in ways that it cannot show.
_SMALL_GROUP = 20
_MOST_ROWS_TO_RESAMPLE = 50_000


@dataclass(frozen=True)
class Evidence:
    statistic: float
    pvalue: float
    method: str
    alpha: float
    formula: Formula
    is_non_normal: bool
    df: tuple[float, float] | None = None
    is_bound: bool = False
    """The p-value is the least that its method can show."""
    n_resamples: int = 0
    columns: CurveLaw | None = None
    """The resampled law of the columns' statistics; ``curve`` is that along t."""
    curve: CurveLaw | None = None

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


def calibrate(term: Term, settings: Settings, curves: View) -> Evidence:
    """``curves`` turns rows into curves."""
    sizes = np.array(list(term.groups.values()))
    evidence = _by_formula(term, sizes, settings)
    inverts, is_separated = bool(evidence.formula.inverts), bool(evidence.formula.is_separated)
    if not inverts and settings.method in ("parametric", "bootstrap"):
        raise _too_few_rows(term, settings)
    if is_separated:
        doubt = "" if evidence.pvalue <= _DECISIVE_SPLIT else "a column does not vary within groups"
    else:
        doubt = doubt_of_formula(term, term.q, sizes, inverts, evidence.is_non_normal, settings)
    if (term.space.rank or is_separated) and should_resample(term, sizes, doubt, settings):
        return _by_resampling(term, evidence, doubt, settings, curves)
    if evidence.df is None or inverts:
        return evidence
    guarded = max(evidence.pvalue, skew_proof_tail(term, None, *evidence.df))
    return replace(evidence, pvalue=guarded, method=BY_BOX)


def _by_formula(term: Term, sizes: Array, settings: Settings) -> Evidence:
    found = by_formula(term, term.effects, term.noise, settings)
    evidence = Evidence(
        statistic=float(found.test.statistic),
        pvalue=float(found.test.pvalue),
        method=formula_name(term, term.q, bool(found.inverts), settings),
        alpha=settings.alpha,
        formula=found,
        is_non_normal=is_far_from_normal(term),
        df=(round(float(found.test.df1), 9), round(float(found.test.df2), 9)),
    )
    if not found.is_separated:
        return evidence
    bound = chance_of_split(term, sizes)
    return replace(
        evidence, statistic=np.inf, pvalue=bound, method=BY_SPLIT, df=None, is_bound=bound < 1
    )


def _by_resampling(
    term: Term, evidence: Evidence, doubt: str, settings: Settings, curves: View
) -> Evidence:
    null = term.null_model(None)
    classical = keeps_t_squared(bool(evidence.formula.inverts), doubt, settings)
    drawn = resample(null, settings, classical, curves, term.residual_df)
    method = f"{formula_name(term, term.q, classical, settings)}, by {drawn.description}"
    if settings.is_automatic:
        method += f", because {name_departure(null.residuals) if doubt == _SKEW else doubt}"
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
        return _SKEW
    if sizes.min() < _SMALL_GROUP and 2 * sizes.min() <= sizes.max():
        return "a group is small beside the others"
    if term.is_clustered and q > 1:
        return "the differences within clusters may be correlated"
    return ""


def keeps_t_squared(inverts: bool, doubt: str, settings: Settings) -> bool:
    """Whether resampling is of T² itself, as opposed to the ANOVA-type statistic."""
    return inverts and (not doubt or settings.method == "bootstrap")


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
