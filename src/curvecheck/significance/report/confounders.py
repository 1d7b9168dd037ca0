"""Whether a column that was left out explains a difference, or makes rows alike."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from curvecheck.core.distributions import f_tail
from curvecheck.core.errors import Caution
from curvecheck.core.types import Array, Name
from curvecheck.core.words import quote
from curvecheck.significance.design.design import combine, representatives, sums_by_code
from curvecheck.significance.model.term import Term
from curvecheck.tables.table import Table

_DOUBT_LEVEL = 1e-3
# Clusters that multiply the variance of a mean by this turn a 5% error rate into 11%.
_HARMFUL_DESIGN_EFFECT = 1.5
_NOTABLE_SHARE = 0.1
_MOST_BLOCKS = 20
_MOST_CELLS, _MOST_NAMED = 2e7, 3


class CrossTable(NamedTuple):
    """For each group and level of a spare column that occur together: their rows and sums."""

    groups: Array
    levels: Array
    counts: Array
    sums: Array
    n_changes: int
    """Of level, from one row to the next."""
    may_be_measured: bool
    """The column holds numbers, and was left out only by the user's choice of others."""


class Finding(NamedTuple):
    urgency: tuple[int, float]
    caution: Caution
    is_sorted: bool
    """The rows come sorted by the column, which explains any likeness of neighbours."""


def cross_tables(
    table: Table, standardise: Callable[[Array], Array], label: Any = None
) -> dict[Name, CrossTable]:
    """Of a table or a chunk. Without groups it is the single group ``label``."""
    if not table.categories or not len(table):
        return {}
    values, found = standardise(table.values), {}
    groups = table.groups
    if groups is None:
        groups = pd.Categorical.from_codes(np.zeros(len(table), np.int8), [label])
    for name, levels in table.categories.items():
        cells = combine([groups.codes, levels.codes + np.intp(1)], len(table))
        first, changes = representatives(cells), int((np.diff(levels.codes) != 0).sum())
        are_numbers = all(str(level).lstrip("-").isdigit() for level in levels.categories[:20])
        found[name] = CrossTable(
            groups=np.asarray(groups[first], object),
            levels=np.asarray(levels[first], object),
            counts=np.bincount(cells),
            sums=sums_by_code(values, cells),
            n_changes=changes,
            may_be_measured=are_numbers and name not in table.layout.set_aside,
        )
    return found


def find_confounders(
    term: Term, chunks: Sequence[dict[Name, CrossTable]], rejects: bool
) -> list[Finding]:
    """The most urgent first."""
    names = dict.fromkeys(name for chunk in chunks for name in chunk)
    found = []
    for name in names if term.pooled_variances.any() else ():
        parts = [chunk[name] for chunk in chunks if name in chunk]
        if finding := _judge(term, name, _merged(parts), rejects, len(names)):
            found.append(finding)
    return sorted(found, key=lambda finding: finding.urgency, reverse=True)[:_MOST_NAMED]


def _merged(parts: Sequence[CrossTable]) -> CrossTable:
    *arrays, changes, measured = zip(*parts, strict=True)
    groups, levels, counts, sums = map(np.concatenate, arrays)
    groups, levels = (pd.factorize(labels, use_na_sentinel=False)[0] for labels in (groups, levels))
    return CrossTable(groups, levels, counts, sums, sum(changes), all(measured))


class _TwoWay(NamedTuple):
    """Sums of squares in an additive analysis of variance, in units of the pooled variance."""

    of_groups: Array
    of_groups_given_levels: Array
    of_levels_given_groups: Array
    rank: int
    """The differences between groups that can be seen within levels."""

    @classmethod
    def of(cls, table: CrossTable) -> "_TwoWay":
        counts = np.zeros((table.groups.max() + 1, table.levels.max() + 1))
        np.add.at(counts, (table.groups, table.levels), table.counts)
        sums = table.sums - np.outer(table.counts, table.sums.sum(axis=0) / counts.sum())
        by_group, by_level = sums_by_code(sums, table.groups), sums_by_code(sums, table.levels)
        shares = counts / counts.sum(axis=0)
        sizes, axes = np.linalg.eigh(np.diag(counts.sum(axis=1)) - shares @ counts.T)
        seen = sizes > 1e-9 * counts.sum()
        given = (1 / sizes[seen]) @ (axes[:, seen].T @ (by_group - shares @ by_level)) ** 2
        groups, levels = (
            (1 / counts.sum(axis=1)) @ by_group**2,
            (1 / counts.sum(axis=0)) @ by_level**2,
        )
        return cls(groups, given, levels + given - groups, int(seen.sum()))


def _judge(
    term: Term, name: Name, table: CrossTable, rejects: bool, n_tried: int
) -> Finding | None:
    k, n_levels, n = table.groups.max() + 1, table.levels.max() + 1, table.counts.sum()
    if n_levels > 0.8 * n or k * n_levels > _MOST_CELLS:
        return None
    varying = np.flatnonzero(term.pooled_variances)
    unit = np.sqrt(term.pooled_variances[varying])
    squares = _TwoWay.of(table._replace(sums=table.sums[:, varying] / unit))
    df = n_levels + squares.rank - k
    if not 0 < df < term.residual_df:
        return None
    explained = squares.of_levels_given_groups
    left = np.maximum(term.residual_df - explained, 1e-12) / (term.residual_df - df)
    f = np.maximum(explained, 0) / df / left
    best = int(f.argmax())
    if f_tail(f[best], df, term.residual_df - df) * len(f) * n_tried > _DOUBT_LEVEL:
        return None

    share = float(1 - left[best])
    alike = f"{share:.0%} of the variance in {quote(term.columns[varying[best]])}"
    is_nested = k > 1 and not squares.rank
    remaining = float(squares.of_groups_given_levels.sum() / max(squares.of_groups.sum(), 1e-300))
    if is_nested and f[best] > _HARMFUL_DESIGN_EFFECT:
        urgency, option = 3, "cluster"
        text = (
            f"Rows that share a {quote(name)} are alike ({alike}), and each is within one group, "
            f"so this p-value is too small if {quote(name)} is what was sampled or assigned."
        )
    elif table.may_be_measured:
        return None
    elif rejects and k > 1 and not is_nested and remaining < 0.5:
        urgency, option = 2, "adjust"
        text = (
            f"{quote(name)} may explain the difference: the groups hold different mixes of it, and "
            f"within its levels {remaining:.0%} of their difference is left."
        )
    elif share > _NOTABLE_SHARE and not is_nested:
        urgency, option = 1, "adjust" if n_levels <= _MOST_BLOCKS else "cluster"
        text = f"Rows that share a {quote(name)} are alike ({alike}), which the test ignores."
    else:
        return None
    expected_changes = n - (np.bincount(table.levels, table.counts) ** 2).sum() / n
    caution = Caution(f"{text} Allow for it with {option}={quote(name)}.", (name,), option)
    return Finding((urgency, round(share, 9)), caution, table.n_changes < 0.75 * expected_changes)
