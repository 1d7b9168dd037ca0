"""Assumptions of a test of means that the data put in doubt."""

import itertools
from collections.abc import Iterable

import numpy as np
from scipy import special

from curvecheck.core.errors import Caution
from curvecheck.core.words import names, p_equals, percent
from curvecheck.significance.assumptions.box_m import box_chi2
from curvecheck.significance.means.calibration import Evidence
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.model.groups import Groups
from curvecheck.significance.model.term import Term
from curvecheck.summaries.shape import Shape

_DOUBT_LEVEL = 1e-3
_HARMFUL_CORRELATION = 0.05


def cautions_of_test(term: Term, evidence: Evidence, settings: Settings) -> list[Caution | None]:
    return [
        _perfect_split(term),
        _too_few_arrangements(evidence.n_resamples, settings.alpha),
        _unheeded_skew(term, evidence, settings) if evidence.is_non_normal else None,
    ]


def _perfect_split(term: Term) -> Caution | None:
    if not (is_separating := term.space.separating).any():
        return None
    separating = tuple(itertools.compress(term.columns, is_separating))
    columns = names(separating)
    subject = columns if term.space.is_flat[is_separating].all() else f"A combination of {columns}"
    if not term.is_one_way:
        return Caution(f"{subject}: fitted exactly, with an effect of this term.", separating)
    against = "between them" if len(term.groups) > 1 else "from the stated mean"
    return Caution(f"{subject}: constant within each group, and different {against}.", separating)


def _too_few_arrangements(n_resamples: int, alpha: float) -> Caution | None:
    if not n_resamples or 1 / (n_resamples + 1) <= alpha:
        return None
    return Caution(
        f"With only {n_resamples + 1:,} arrangements, no p-value can reach {percent(alpha)}: "
        "more rows or resamples are needed.",
        option="n_resamples",
    )


def _unheeded_skew(term: Term, evidence: Evidence, settings: Settings) -> Caution | None:
    flips_signs = len(term.groups) == 1 and term.is_one_way and settings.method == "permutation"
    if (evidence.n_resamples and not flips_signs) or evidence.formula.is_separated:
        return None
    doubt = "The data are skewed or heavy-tailed, which can make this p-value too small"
    if settings.is_automatic and not settings.equal_cov:
        return Caution(f"{doubt}. Take logarithms first if they suit the data.")
    option = "equal_cov" if settings.is_automatic else "method"
    return Caution(f"{doubt}; the default of {option}= allows for that.", option=option)


def serial_dependence(term: Term, groups: Iterable[Shape], alpha: float) -> Caution | None:
    """Von Neumann's ratio in the rows' own order, for all columns together and for each."""
    shapes = [shape for shape in groups if shape.moments.n >= 3]
    squares = np.sum([shape.moments.squares for shape in shapes], axis=0)
    n = sum(shape.moments.n for shape in shapes)
    if n < 12 or not squares.any():
        return None
    varying = np.flatnonzero(squares)
    lag = 1 - np.sum([shape.steps for shape in shapes], axis=0)[varying] / (2 * squares[varying])
    overall = lag.mean() * len(lag) * np.sqrt(n / term.space.correlation_energy)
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
    q = max(1, term.space.rank) * term.q
    overall_inflation = 1 + (inflation - 1) * affected.mean()
    true_level = special.chdtrc(q, special.chdtri(q, alpha) / overall_inflation)
    where = (
        "" if affected.all() else f" in {names([term.columns[j] for j in varying[affected]], 3)}"
    )
    return Caution(
        f"Rows are not independent in the order given: the lag-1 correlation is {r:.2f}{where}. "
        f"If that is time order, {n:,} rows carry the information of about {n / inflation:,.0f}, "
        f"and a {percent(alpha)} test rejects a true null about {true_level:.0%} of the time. "
        "Average or thin the rows first, or name blocks of them with cluster=. If they were only "
        "sorted, ignore this."
    )


def unequal_covariances(term: Term, samples: Groups) -> Caution | None:
    if not term.space.rank or samples.sizes.min() <= term.space.rank:
        return None
    statistic, df = box_chi2(samples.covariances(term.space.whiten), samples.sizes)
    if (pvalue := float(special.chdtrc(df, statistic))) >= _DOUBT_LEVEL:
        return None
    return Caution(
        f"Equal covariances are doubtful (Box's M, {p_equals(pvalue)}); "
        "the default, equal_cov=False, does not assume them.",
        option="equal_cov",
    )
