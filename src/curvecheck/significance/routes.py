"""Which test can keep its level on these groups, and running it."""

from dataclasses import dataclass, replace

import numpy as np

from curvecheck.core.words import count, names
from curvecheck.significance.bands import MeanCurves
from curvecheck.significance.cautions import skew_matters
from curvecheck.significance.few_rows import few_rows_test
from curvecheck.significance.multivariate import Multivariate
from curvecheck.significance.samples import MOST_RESAMPLED_ROWS, Samples
from curvecheck.significance.settings import Evidence, Settings
from curvecheck.significance.space import Space, find_space

_DECISIVE_SEPARATION = 1e-3
# With this many dimensions and under three rows for each, the bootstrap hardly ever rejects.
_MANY_DIMENSIONS, _ROWS_PER_DIMENSION = 15, 3


@dataclass(frozen=True)
class Outcome:
    evidence: Evidence
    space: Space
    multivariate: Multivariate | None
    """Absent where no covariance could be inverted."""
    reason: str = ""
    """Why the plain formula was not used."""


def run_test(samples: Samples, settings: Settings, with_band: bool = True) -> Outcome:
    space = find_space(samples)
    separated, skewed = space.separating.any(), skew_matters(samples, space)
    if not space.rank and not separated:
        evidence = few_rows_test(samples, settings, with_band, skewed)
        return Outcome(evidence, space, None, "every column is constant")
    too_few = _has_too_few_rows(samples, space, settings)
    if (
        separated
        and space.separation_pvalue <= _DECISIVE_SEPARATION
        and settings.method in ("auto", "parametric")
    ):
        return _separation(samples, space, settings, with_band, too_few)
    if too_few or separated:
        if too_few and settings.method in ("parametric", "bootstrap"):
            raise ValueError(
                f"method={settings.method!r} needs more rows than columns, but the groups have "
                f"{names(samples.sizes)} rows for {count(len(samples.columns), 'column')}. "
                'Use method="auto", which resamples.'
            )
        reason = "there are too few rows for the columns" if too_few else "a column does not vary"
        return Outcome(few_rows_test(samples, settings, with_band, skewed), space, None, reason)

    multivariate = Multivariate(samples, space, settings)
    how, reason = settings.method, ""
    if how == "auto":
        resamplable = samples.sizes.min() <= MOST_RESAMPLED_ROWS
        skewed = skewed and resamplable and not settings.equal_cov
        how, reason = ("bootstrap", "the data are skewed") if skewed else ("parametric", "")
        q = multivariate.q
        if skewed and q >= _MANY_DIMENSIONS and samples.sizes.min() < _ROWS_PER_DIMENSION * q:
            reason = "the data are skewed, with few rows for the columns"
            return Outcome(
                few_rows_test(samples, settings, with_band, skewed), space, multivariate, reason
            )
    curves = MeanCurves(samples, settings) if with_band else None
    if how == "parametric":
        evidence = replace(multivariate.parametric(), band=curves.tube_band() if curves else None)
    else:
        evidence = multivariate.resampled(how, curves)
    return Outcome(evidence, space, multivariate, reason)


def _has_too_few_rows(samples: Samples, space: Space, settings: Settings) -> bool:
    varying = int((samples.pooled_variances > 0).sum())
    if samples.is_wide or (space.rank >= samples.residual_df and varying > space.rank):
        return True
    if settings.equal_cov:
        return False
    if settings.method == "parametric":
        return len(samples.sizes) > 2 and samples.sizes.min() <= space.rank
    return bool(samples.sizes.min() <= space.rank + 1)


def _separation(
    samples: Samples, space: Space, settings: Settings, with_band: bool, too_few: bool
) -> Outcome:
    """T² is infinite, and the permutation p-value can be written down."""
    band = None
    if with_band and too_few:
        band = few_rows_test(samples, settings, with_band, skewed=False).band
    elif with_band:
        band = MeanCurves(samples, settings).tube_band()
    method = "exact permutation bound for a perfect split"
    evidence = Evidence(np.inf, space.separation_pvalue, method, band=band)
    return Outcome(evidence, space, None, "a column does not vary within groups")
