"""Which test can keep its level on these groups, and running it."""

from dataclasses import dataclass, replace

import numpy as np

from curvecheck.core.errors import CurvecheckError, Option
from curvecheck.core.words import count, names
from curvecheck.significance.means.few_rows import few_rows_test
from curvecheck.significance.means.groups import MOST_RESAMPLED_ROWS, Groups
from curvecheck.significance.means.mean_curves import MeanCurves
from curvecheck.significance.means.multivariate import Multivariate
from curvecheck.significance.means.settings import Evidence, Settings
from curvecheck.significance.means.skewness import SKEW_LEVEL, skew_pvalue
from curvecheck.significance.means.within_groups import WithinGroups, within_groups

_DECISIVE_SEPARATION = 1e-3
# With this many dimensions and under three rows for each, the bootstrap hardly ever rejects.
_MANY_DIMENSIONS, _ROWS_PER_DIMENSION = 15, 3


@dataclass(frozen=True)
class Outcome:
    evidence: Evidence
    space: WithinGroups
    skewed: bool
    multivariate: Multivariate | None = None
    """Absent where no covariance could be inverted."""
    reason: str = ""
    """Why the plain formula was not used."""


def run_test(samples: Groups, settings: Settings, with_band: bool = True) -> Outcome:
    space = within_groups(samples)
    separated, skew = space.separating.any(), skew_pvalue(samples, space)
    skewed = skew < SKEW_LEVEL

    def by_few_rows(reason: str, multivariate: Multivariate | None = None) -> Outcome:
        evidence = few_rows_test(samples, settings, with_band, skew)
        return Outcome(evidence, space, skewed, multivariate, reason)

    if not space.rank and not separated:
        return by_few_rows("every column is constant")
    too_few = _has_too_few_rows(samples, space, settings)
    is_decisive = separated and space.separation_pvalue <= _DECISIVE_SEPARATION
    if is_decisive and settings.method in ("auto", "parametric"):
        evidence = _separation(samples, space, settings, with_band, too_few)
        return Outcome(evidence, space, skewed, reason="a column does not vary within groups")
    if too_few and settings.method in ("parametric", "bootstrap"):
        raise CurvecheckError(
            Option("method", settings.method),
            f" needs more rows than columns, but the groups have "
            f"{names(samples.sizes)} rows for {count(len(samples.columns), 'column')}. "
            "Use ",
            Option("method", "auto"),
            ", which resamples.",
            option="method",
        )
    if too_few:
        return by_few_rows("there are too few rows for the columns")
    if separated:
        return by_few_rows("a column does not vary")

    multivariate = Multivariate(samples, space, settings)
    how, reason, q, smallest = settings.method, "", multivariate.q, samples.sizes.min()
    if how == "auto" and skewed and smallest <= MOST_RESAMPLED_ROWS and not settings.equal_cov:
        if q >= _MANY_DIMENSIONS and smallest < _ROWS_PER_DIMENSION * q:
            return by_few_rows("the data are skewed, with few rows for the columns", multivariate)
        how, reason = "bootstrap", "the data are skewed"
    curves = MeanCurves(samples, settings) if with_band else None
    if how in ("auto", "parametric"):
        evidence = replace(multivariate.parametric(), band=curves.tube_band() if curves else None)
    else:
        evidence = multivariate.resampled(how, curves)
    return Outcome(evidence, space, skewed, multivariate, reason)


def _has_too_few_rows(samples: Groups, space: WithinGroups, settings: Settings) -> bool:
    varying = int((samples.pooled_variances > 0).sum())
    if samples.is_wide or (space.rank >= samples.residual_df and varying > space.rank):
        return True
    if settings.equal_cov:
        return False
    if settings.method == "parametric":
        return len(samples.sizes) > 2 and samples.sizes.min() <= space.rank
    return bool(samples.sizes.min() <= space.rank + 1)


def _separation(
    samples: Groups, space: WithinGroups, settings: Settings, with_band: bool, too_few: bool
) -> Evidence:
    """T² is infinite, and the permutation p-value can be written down."""
    band = None
    if with_band and too_few:
        band = few_rows_test(samples, settings, with_band, skew=1).band
    elif with_band:
        band = MeanCurves(samples, settings).tube_band()
    method = "exact permutation bound for a perfect split"
    return Evidence(np.inf, space.separation_pvalue, method, band=band)
