"""The p-value of a term, or of a batch of its contrasts, for normal rows."""

from typing import NamedTuple

import numpy as np
from scipy import special

from curvecheck.core.types import Array
from curvecheck.significance.means.hotelling import (
    FTest,
    TSquared,
    pillai,
    pillai_test,
    trace_ratio_test,
)
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.model.sandwich import Noise
from curvecheck.significance.model.term import Term

# With fewer degrees of freedom for each column, T² under unequal covariances loses both its
# level and its power.
_DF_PER_COLUMN = 3


class Formula(NamedTuple):
    test: FTest
    inverts: Array
    """Whether it is a T², as opposed to a ratio of traces."""
    is_separated: Array
    joint: TSquared | None


def can_invert(term: Term, noise: Noise, settings: Settings) -> Array:
    rank, df = term.space.rank, noise.design_df + 1e-9
    if term.space.is_short:
        return np.zeros(df.shape, bool)
    if settings.method in ("parametric", "bootstrap") or settings.equal_cov or rank <= 1:
        return np.asarray(noise.df.sum(axis=-1) >= rank)
    is_hotellings = noise.df.shape[-1] == 1 and df.min() >= term.residual_df
    return np.asarray(df >= (rank + 1 if is_hotellings else _DF_PER_COLUMN * rank))


def by_formula(term: Term, effects: Array, noise: Noise, settings: Settings) -> Formula:
    inverts, space, joint = can_invert(term, noise, settings), term.space, None
    separated = space.separated(effects).any(axis=(-2, -1))
    tests = []
    if inverts.any():
        whiten = space.whiten
        white = noise.seen_through(lambda rows: rows @ whiten)
        joint = TSquared.of(effects @ whiten, white)
        separated = separated | (inverts & joint.is_separated)
        tests.append(joint.f_test())
        if settings.uses_pillai(noise.q) and space.rank:
            trace = pillai(effects @ whiten, white.parts[..., 0, :, :], term.residual_df)
            tests[0] = pillai_test(trace, space.rank, noise.q, term.residual_df)
    if not inverts.all():
        varying = max(1, int((~space.is_flat).sum()))
        tests.append(trace_ratio_test(effects, noise, varying**2 / space.correlation_energy))
    test = FTest(*(np.where(inverts, *parts) for parts in zip(tests[0], tests[-1], strict=True)))
    return Formula(test, inverts, np.asarray(separated), joint)


def formula_name(term: Term, q: int, inverts: bool, settings: Settings) -> str:
    if not inverts:
        return "ANOVA-type statistic"
    if term.is_clustered:
        return "T² with cluster-robust (CR2) errors"
    if settings.equal_cov:
        return "MANOVA (Pillai's trace)" if settings.uses_pillai(q) else "Hotelling's T²"
    if term.is_one_way and q == 1:
        alone = len(term.groups) == 1
        return "Hotelling's T²" if alone else "Krishnamoorthy-Yu T² for unequal covariances"
    return "Welch-type MANOVA for unequal covariances"


def log_arrangements(term: Term, sizes: Array) -> float:
    """Of the distinct ways to deal rows to groups of these ``sizes``, or to flip their signs."""
    if term.is_clustered or (len(sizes) == 1 and term.is_one_way):
        return float((term.sizes.sum() - 1) * np.log(2))
    if len(sizes) == 1:
        return float(special.gammaln(sizes[0] + 1))
    swaps = special.gammaln(np.unique(sizes, return_counts=True)[1] + 1).sum()
    return float(special.gammaln(sizes.sum() + 1) - special.gammaln(sizes + 1).sum() - swaps)


def chance_of_split(term: Term, sizes: Array) -> float:
    """A bound on the chance that shuffling leaves some column constant within every group."""
    if len(sizes) > 2:
        ways, sizes = len(sizes), np.array([sizes.min(), sizes.sum() - sizes.min()])
    else:
        ways = 1
    chance = ways * len(term.columns) * np.exp(-log_arrangements(term, sizes))
    return float(min(1, chance))
