"""Assumptions of a test of means that the data put in doubt."""

import itertools

import numpy as np
from scipy import special

from curvecheck.core.errors import Caution
from curvecheck.core.words import names, p_equals, percent, quote
from curvecheck.significance.assumptions.box_m import box_chi2
from curvecheck.significance.means.choice_of_test import Outcome
from curvecheck.significance.means.groups import Groups
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.means.within_groups import WithinGroups

_DOUBT_LEVEL = 1e-3
_HARMFUL_CORRELATION = 0.05


def find_cautions(samples: Groups, outcome: Outcome, settings: Settings) -> tuple[Caution, ...]:
    found = (
        _perfect_split(samples, outcome.space),
        _too_few_arrangements(outcome.evidence.n_resamples, settings.alpha),
        _limiting_group(samples)
        if outcome.multivariate is None and not settings.equal_cov
        else None,
        _unheeded_skew(samples, outcome, settings) if outcome.skewed else None,
        _unequal_covariances(samples, outcome.space) if settings.equal_cov else None,
        _serial_dependence(samples, outcome.space, settings.alpha),
    )
    return tuple(filter(None, found))


def _perfect_split(samples: Groups, space: WithinGroups) -> Caution | None:
    if not space.separating.any():
        return None
    separating = tuple(itertools.compress(samples.columns, space.separating))
    columns = names(separating)
    flat = (samples.pooled_variances[space.separating] == 0).all()
    subject = columns if flat else f"A combination of {columns}"
    against = "between them" if len(samples.sizes) > 1 else "from the stated mean"
    return Caution(f"{subject}: constant within each group, and different {against}.", separating)


def _too_few_arrangements(n_resamples: int, alpha: float) -> Caution | None:
    if not n_resamples or 1 / (n_resamples + 1) <= alpha:
        return None
    return Caution(
        f"With only {n_resamples + 1:,} arrangements, no p-value can reach {percent(alpha)}: "
        "more rows or resamples are needed.",
        option="n_resamples",
    )


def _limiting_group(samples: Groups) -> Caution | None:
    if 3 * samples.sizes.min() >= samples.sizes.max():
        return None
    smallest = list(samples.groups)[samples.sizes.argmin()]
    return Caution(
        f"The smallest group, {quote(smallest)}, limits the test. If the groups share one "
        "covariance, equal_cov=True has more power.",
        option="equal_cov",
    )


def _unheeded_skew(samples: Groups, outcome: Outcome, settings: Settings) -> Caution | None:
    if outcome.evidence.assumes_normal_rows:
        return Caution(
            "The data are skewed, and the smallest group has too few rows to allow for that in "
            "full, so the p-value may be too small. Take logarithms first if they suit the data."
        )
    flips_signs = len(samples.sizes) == 1 and settings.method == "permutation"
    if outcome.multivariate is not None and (flips_signs or not outcome.evidence.n_resamples):
        return Caution(
            "The data are skewed enough to make this p-value too small; "
            'method="bootstrap" allows for skew in groups of up to 5,000 rows.',
            option="method",
        )
    return None


def _serial_dependence(samples: Groups, space: WithinGroups, alpha: float) -> Caution | None:
    """Von Neumann's ratio in the rows' own order, for all columns together and for each."""
    shapes = [group.shape for group in samples.groups.values() if group.n >= 3]
    squares = np.sum([shape.moments.squares for shape in shapes], axis=0)
    n = sum(shape.moments.n for shape in shapes)
    if n < 12 or not squares.any():
        return None
    varying = np.flatnonzero(squares)
    lag = 1 - np.sum([shape.steps for shape in shapes], axis=0)[varying] / (2 * squares[varying])
    overall = lag.mean() * len(lag) * np.sqrt(n / space.correlation_energy)
    together = special.ndtr(-overall) < _DOUBT_LEVEL and lag.mean() > _HARMFUL_CORRELATION
    alone = (special.ndtr(-lag * np.sqrt(n)) < _DOUBT_LEVEL / len(lag)) & (
        lag > _HARMFUL_CORRELATION
    )
    if not together and not alone.any():
        return None
    affected = np.ones(len(lag), bool) if together and lag.mean() > lag.max() / 2 else alone
    if not affected.any():
        affected = lag >= np.median(lag)
    r = min(float(lag[affected].mean()), 0.99)
    inflation = (1 + r) / (1 - r)
    q = max(1, space.rank) * max(1, len(samples.sizes) - 1)
    overall_inflation = 1 + (inflation - 1) * affected.mean()
    true_level = special.chdtrc(q, special.chdtri(q, alpha) / overall_inflation)
    where = (
        "" if affected.all() else f" in {names([samples.columns[j] for j in varying[affected]], 3)}"
    )
    return Caution(
        f"Rows are not independent in the order given: the lag-1 correlation is {r:.2f}{where}. "
        f"If that is time order, {n:,} rows carry the information of about {n / inflation:,.0f}, "
        f"and a {percent(alpha)} test rejects a true null about {true_level:.0%} of the time. "
        "Average or thin the rows first. If they were only sorted, ignore this."
    )


def _unequal_covariances(samples: Groups, space: WithinGroups) -> Caution | None:
    if samples.is_wide or not space.rank or samples.sizes.min() <= space.rank:
        return None
    statistic, df = box_chi2(space.whitened(samples.covariances), samples.sizes)
    if (pvalue := float(special.chdtrc(df, statistic))) >= _DOUBT_LEVEL:
        return None
    return Caution(
        f"Equal covariances are doubtful (Box's M, {p_equals(pvalue)}); "
        "the default, equal_cov=False, does not assume them.",
        option="equal_cov",
    )
