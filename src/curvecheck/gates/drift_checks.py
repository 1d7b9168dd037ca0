"""A batch's columns against the reference's: missing cells, shifts, correlations and levels."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.types import Array
from curvecheck.core.words import names, quote
from curvecheck.gates.evidence import Tests
from curvecheck.gates.shares import Share, share_tests
from curvecheck.gates.shifts import LEAST_ROWS, Comparison
from curvecheck.outliers.levels import MISSING, UNSEEN, Levels
from curvecheck.outliers.reasons import label
from curvecheck.outliers.reference import ReferenceGroup
from curvecheck.outliers.screen import Screen
from curvecheck.summaries.distribution import Distribution
from curvecheck.summaries.samples import GroupSample, profile_groups, sample_groups
from curvecheck.tables.chunks import Source
from curvecheck.tables.table import Table

WORST_ROWS = 5
_SAMPLED_ROWS = 20_000
_MOST_LEVELS, _COMMON_LEVEL = 30, 5


@dataclass
class Drift:
    """``notes`` are things seen or skipped that a reader should know of, whatever the verdict."""

    n_rows: int
    tests: list[Tests] = field(default_factory=list)
    changes: list[pd.DataFrame] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def measure_drift(source: Source, screen: Screen, tolerance: float) -> Drift:
    profiles, chunk_sizes = profile_groups(source)
    drift = Drift(sum(chunk_sizes))
    if not drift.n_rows:
        raise ValueError("batch has no rows.")
    known = {group.name: group for group in screen.groups}
    if screen.is_grouped:
        sizes = {name: profile.n for name, profile in profiles.items()}
        drift.tests += _of_groups(screen, sizes, drift, tolerance)
    shared = {name: profile for name, profile in profiles.items() if name in known}
    samples = sample_groups(source, shared, chunk_sizes, _SAMPLED_ROWS) if shared else {}
    for name, sample in samples.items():
        _of_one_group(drift, known[name], sample, tolerance)
    if small := [name for name, profile in shared.items() if profile.n < LEAST_ROWS]:
        where = f" in {names(small)}" if screen.is_grouped else ""
        drift.notes.append(
            f"Location, spread and correlation were not tested{where}: under {LEAST_ROWS} rows."
        )
    return drift


def _of_groups(
    screen: Screen, sizes: dict[str, int], drift: Drift, tolerance: float
) -> Iterator[Tests]:
    by, before = screen.layout.by, {group.name: group.n_rows for group in screen.groups}
    m, n = sum(sizes.values()), sum(before.values())
    shares = [
        Share(by, f"the group is {quote(g)}", sizes.get(g, 0), m, size, n)
        for g, size in before.items()
    ]
    yield share_tests("categories", None, shares, tolerance, two_sided=True)
    ungrouped = Share(
        by,
        "the group is missing",
        drift.n_rows - m,
        drift.n_rows,
        screen.n_ungrouped,
        n + screen.n_ungrouped,
    )
    yield share_tests("missing", None, [ungrouped], tolerance)
    unseen = {name: size for name, size in sizes.items() if name not in before}
    what = f"the group is unseen ({names(unseen, 3)})"
    yield share_tests("unseen levels", None, [Share(by, what, sum(unseen.values()), m, 0, n)], 0)
    if unseen:
        drift.notes.append(f"Rows where {what}: {sum(unseen.values()):,}.")


def _of_one_group(
    drift: Drift, reference: ReferenceGroup, sample: GroupSample, tolerance: float
) -> None:
    table, plan, group = sample.rows, reference.model.plan, reference.name or None
    # Counts come from every row; a large batch's shifts come from a sample.
    present = [
        *sample.profile.present.tolist(),
        *(levels.total() for levels in sample.profile.levels),
    ]
    gaps = [
        *(~np.isfinite(table.values.T)),
        *(levels.codes < 0 for levels in table.categories.values()),
    ]
    m, n = sample.profile.n, reference.n_rows
    missing = [
        Share(name, f"{label(name)} is missing", m - now, m, n - then, n, _rows(table, lacking))
        for name, now, then, lacking in zip(
            [*table.columns, *table.categories], present, reference.present, gaps, strict=True
        )
    ]
    drift.tests.append(share_tests("missing", group, missing, tolerance))

    batch = Distribution.of(table.values, reference.distribution.correlated)
    tested = sorted(
        [*plan.measured, *(s.position for s in plan.sparse), *(r.target for r in plan.relations)]
    )
    comparison = Comparison(
        group,
        table.columns,
        tested,
        batch,
        reference.distribution,
        tolerance,
        partial(_farthest, table),
    )
    location, spread, changes = comparison.of_columns()
    drift.tests += [location, spread, comparison.of_pairs()]
    drift.changes.append(changes)

    common: list[Share] = []
    closed: list[Share] = []
    open_ended: list[Share] = []
    for sparse in plan.sparse:
        cells, size = (
            table.values[:, sparse.position],
            reference.distribution.present[sparse.position],
        )
        name, at_mode = (
            table.columns[sparse.position],
            np.isclose(cells, sparse.mode, rtol=1e-6, atol=0),
        )
        what = f"{label(name)} is {sparse.mode:g}"
        common.append(
            Share(
                name,
                what,
                at_mode.sum(),
                batch.present[sparse.position],
                (1 - sparse.share) * size,
                size,
            )
        )
    for levels in plan.levels:
        shares, unseen = _of_levels(levels, table)
        common += shares
        (closed if levels.is_closed else open_ended).append(unseen)
        if levels.is_closed and unseen.count:
            drift.notes.append(f"Rows where {unseen.what}: {names(unseen.rows())}.")
    drift.tests += [
        share_tests("categories", group, common, tolerance, two_sided=True),
        share_tests("unseen levels", group, closed, 0),
        share_tests("unseen levels", group, open_ended, tolerance),
    ]


def _of_levels(levels: Levels, table: Table) -> tuple[list[Share], Share]:
    """The common levels' shares, and that of unseen ones against Good and Turing's estimate."""
    codes, name = levels.codes(table), label(levels.column)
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


def _farthest(table: Table, position: int, side: int) -> list[Any]:
    cells = table.values[:, position]
    size = side * cells if side else np.abs(cells - np.median(cells[np.isfinite(cells)]))
    return table.labels[np.argsort(-size, kind="stable")[:WORST_ROWS]].tolist()  # type: ignore[no-any-return]
