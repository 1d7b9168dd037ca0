"""A batch's columns against the reference's: missing cells, shifts, correlations and levels."""

from collections.abc import Iterator
from dataclasses import dataclass, field

import pandas as pd

from curvecheck.core.errors import TableError
from curvecheck.core.words import names, quote
from curvecheck.gates.baseline import Baseline
from curvecheck.gates.correlations import correlation_tests
from curvecheck.gates.evidence import LEAST_ROWS, Tests
from curvecheck.gates.level_checks import level_shares, missing_shares, mode_shares
from curvecheck.gates.reference import Reference
from curvecheck.gates.share_tests import Share, share_tests
from curvecheck.gates.shifts import Shifts
from curvecheck.summaries.distribution import Distribution
from curvecheck.summaries.sampling import GroupSample, profile_groups, sample_groups
from curvecheck.tables.chunks import Source

_SAMPLED_ROWS = 20_000


@dataclass
class Drift:
    """``notes`` are things seen or skipped that a reader should know of, whatever the verdict."""

    n_rows: int
    tests: list[Tests] = field(default_factory=list)
    changes: list[pd.DataFrame] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def measure_drift(source: Source, screen: Reference, tolerance: float) -> Drift:
    profiles, chunk_sizes = profile_groups(source)
    drift = Drift(sum(chunk_sizes))
    if not drift.n_rows:
        raise TableError("batch has no rows.")
    known = {group.name: group for group in screen.baselines}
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
    screen: Reference, sizes: dict[str, int], drift: Drift, tolerance: float
) -> Iterator[Tests]:
    by, before = screen.layout.by, {group.name: group.n_rows for group in screen.baselines}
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


def _of_one_group(drift: Drift, reference: Baseline, sample: GroupSample, tolerance: float) -> None:
    """Missing cells are counted in every row; the rest of a large batch is judged by a sample."""
    table, group = sample.rows, reference.name or None
    batch = Distribution.of(table.values, reference.distribution.correlated)
    shifts = Shifts(table, batch, reference.distribution, reference.tested, tolerance)
    drift.changes.append(shifts.changes(group))

    common = list(mode_shares(reference, table))
    closed: list[Share] = []
    open_ended: list[Share] = []
    for levels in reference.levels:
        shares, unseen = level_shares(levels, table)
        common += shares
        (closed if levels.is_closed else open_ended).append(unseen)
        if levels.is_closed and unseen.count:
            drift.notes.append(f"Rows where {unseen.what}: {names(unseen.rows())}.")
    drift.tests += [
        share_tests("missing", group, missing_shares(reference, sample), tolerance),
        *shifts.tests(group),
        correlation_tests(group, table.columns, batch, reference.distribution, tolerance),
        share_tests("categories", group, common, tolerance, two_sided=True),
        share_tests("unseen levels", group, closed, 0),
        share_tests("unseen levels", group, open_ended, tolerance),
    ]
