"""How often a group's cells are missing, sit at a dominant value, or hold each level."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.words import column_label, names, quote
from curvecheck.gates.baseline import Baseline
from curvecheck.gates.evidence import WORST_ROWS
from curvecheck.gates.share_tests import Share
from curvecheck.summaries.levels import MISSING, UNSEEN, Levels
from curvecheck.summaries.sampling import GroupSample
from curvecheck.tables.table import Table

_MOST_LEVELS, _COMMON_LEVEL = 30, 5


def missing_shares(reference: Baseline, sample: GroupSample) -> list[Share]:
    table, profile = sample.rows, sample.profile
    gaps = [*~np.isfinite(table.values.T), *(c.codes < 0 for c in table.categories.values())]
    columns = [*table.columns, *table.categories], profile.filled, reference.present, gaps
    m, n = profile.n, reference.n_rows
    return [
        Share(name, f"{column_label(name)} is missing", m - now, m, n - then, n, _rows(table, gap))
        for name, now, then, gap in zip(*columns, strict=True)
    ]


def mode_shares(reference: Baseline, table: Table) -> Iterator[Share]:
    for sparse in reference.sparse:
        name, cells = table.columns[sparse.position], table.values[:, sparse.position]
        now = np.isclose(cells, sparse.mode, rtol=1e-6, atol=0).sum()
        size, size_before = (
            np.isfinite(cells).sum(),
            reference.distribution.present[sparse.position],
        )
        what = f"{column_label(name)} is {sparse.mode:g}"
        yield Share(name, what, now, size, (1 - sparse.share) * size_before, size_before)


def level_shares(levels: Levels, table: Table) -> tuple[list[Share], Share]:
    """The common levels' shares, and that of unseen ones against Good and Turing's estimate."""
    codes, name = levels.codes(table), column_label(levels.column)
    size = int((codes != MISSING).sum())
    counts = np.bincount(codes[codes >= 0], minlength=len(levels.values))
    listed = zip(levels.values[:_MOST_LEVELS], counts, levels.counts, strict=False)
    shares = [
        Share(levels.column, f"{name} is {quote(value)}", now, size, then, levels.n)
        for value, now, then in listed
        if then >= _COMMON_LEVEL and len(levels.values) > 1
    ]
    unseen = codes == UNSEEN
    new = names(sorted(set(levels.cells(table)[unseen].tolist())), 3)
    what = f"{name} has an unseen level ({new})"
    if len(levels.values) == 1:
        what = f"the constant {name} changed from {quote(levels.values[0])} to {new}"
    # The estimate varies about twice as much as a count of the same size does.
    weight = 1 if levels.is_closed else 0.5
    before = weight * levels.singletons, int(weight * levels.n)
    return shares, Share(levels.column, what, unseen.sum(), size, *before, _rows(table, unseen))


def _rows(table: Table, marked: Array) -> Callable[[], list[Any]]:
    return lambda: table.labels[np.flatnonzero(marked)[:WORST_ROWS]].tolist()
