"""Running every check that applies to a batch."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from curvecheck.core.errors import TableError
from curvecheck.core.types import Name, TableLike
from curvecheck.core.words import names
from curvecheck.gates.batches.cells import Cells
from curvecheck.gates.batches.reading import Opened, Reader
from curvecheck.gates.batches.roles import DATES, EMPTY, MEASURED, TEXT, Role
from curvecheck.gates.batches.summary import WHOLE, BatchSummary, Seen, Summariser
from curvecheck.gates.checks import bounds, levels, rows, shifts, strays, variety, whole_batch
from curvecheck.gates.checks.correlations import correlations
from curvecheck.gates.checks.declared import Declared, changed_columns
from curvecheck.gates.checks.freshness import freshness
from curvecheck.gates.checks.subject import Subject
from curvecheck.gates.comparison import Comparison, choose_comparison, new_calendar_columns
from curvecheck.gates.evidence import Finding, Tests
from curvecheck.gates.limits.between_batches import Limits
from curvecheck.gates.limits.judge import judge_shares, judge_values
from curvecheck.gates.limits.quantities import Shares, Values
from curvecheck.gates.reference import Reference
from curvecheck.gates.settings import Settings
from curvecheck.outliers.batch import score_batch
from curvecheck.summaries.distribution import LEAST_VALUES

Measured = Values | Shares | Tests
_DRIFT_CELLS = 5
"""Fewer gross cells than this are outliers, and not drift."""
_BURST = 3.0


@dataclass
class Examination:
    """``notes`` are things seen or skipped that a reader should know of, whatever the verdict.

    ``locations`` pairs each numeric column with where it was expected to be.
    """

    reference: Reference
    settings: Settings
    comparison: Comparison
    roles: dict[Name, Role]
    summary: BatchSummary | None = None
    tests: list[Tests] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    subjects: list[Subject] = field(default_factory=list)
    locations: list[tuple[Values, Limits]] = field(default_factory=list)
    set_aside: dict[Name, str] = field(default_factory=dict)

    @classmethod
    def unreadable(cls, reference: Reference, settings: Settings, error: TableError) -> Examination:
        comparison = Comparison(reference.own_history or reference.as_sample)
        failure = Tests.single("schema", Finding(error.column, str(error).rstrip(".")))
        return cls(reference, settings, comparison, dict(reference.roles), tests=[failure])


def open_batch(batch: TableLike, reference: Reference, by: Any, id: Any) -> Opened:
    opened = Reader(reference.batch_layout, tuple(reference.roles), "batch", by, id).open(batch)
    if reference.by is not None and reference.by not in opened.names:
        raise reference.lacks_groups()
    return opened


def column_changes(
    opened: Opened, reference: Reference
) -> tuple[list[Name], list[Name], dict[Name, str]]:
    """The columns that are absent, the new ones of numbers, and the kinds of the other new ones."""
    layout, own, given = reference.layout, set(opened.names), opened.reader.id
    needed = [name for name, role in reference.roles.items() if not role.is_optional]
    if layout.has_names and not opened.frame.has_names:
        needed = [*layout.numbers, *layout.categories]
    absent = [name for name in needed if name not in own]
    if given is not None and not (np.isscalar(given) and given == layout.id):
        absent = [name for name in absent if name != layout.id]
    extra = [name for name in opened.names if name not in reference.roles]
    extra = [name for name in extra if not (np.isscalar(given) and name == given)]
    kinds = {} if layout.chosen else opened.kinds(extra)
    new = [name for name, kind in kinds.items() if kind == "numbers"]
    return absent, new, {name: kind for name, kind in kinds.items() if name not in new}


@np.errstate(over="ignore", invalid="ignore")  # a cell near the largest float is just far away
def examine(
    opened: Opened,
    reference: Reference,
    settings: Settings,
    *,
    columns_only: bool = False,
    may_be_sample: bool = True,
) -> Examination:
    absent, new, set_aside = column_changes(opened, reference)
    declared = Declared(reference.roles, settings)
    cells, chunks = opened.read(reference.roles, declared.inspect)
    if not len(cells):
        raise TableError("batch has no rows.")
    summariser = Summariser(reference.roles, reference.by, in_full=not reference.own_history)
    seen = summariser.look_at(cells)
    summary = summariser.summary(cells, seen)
    comparison = choose_comparison(reference, summary, may_be_sample)

    roles = dict(reference.roles)
    if comparison.is_later:
        for name in new_calendar_columns(reference, comparison.history, cells):
            roles[name] = replace(roles[name], is_calendar=True)
    found = Examination(reference, settings, comparison, roles, summary, set_aside=set_aside)
    measured: list[Measured] = [Tests.single("schema", Finding(None, ""), 1.0)]
    measured += [*changed_columns(absent, new), *declared.tests(chunks)]
    for group, part in seen.items():
        measured += _of_part(found, group, part, columns_only)
    if not columns_only:
        measured += _of_whole_batch(found, cells, summary)
        unread = [*absent, *cells.unreadable]
        measured += _of_rows(found, cells, unread)
    _judge(found, [m for m in measured if not settings.ignores(m.check, m.column)])
    _note_small_parts(found, seen)
    return found


def _of_part(found: Examination, group: str, seen: Seen, columns_only: bool) -> Iterator[Measured]:
    comparison, settings = found.comparison, found.settings
    history, measurements, gappy = comparison.history, [], []
    if not any(history.parts(group)):
        return
    for name, now in seen.part.columns.items():
        role, past = found.roles[name], history.course(group, name)
        if name in settings.ignore or role.kind == EMPTY:
            continue
        subject = Subject(
            name,
            role,
            group or None,
            seen.cells,
            now,
            seen.tallies[name],
            past,
            comparison.is_sample,
            settings,
            found.reference.batch_layout.known_levels.get(name, ()),
        )
        found.subjects.append(subject)
        if not role.is_optional:
            yield levels.missing(subject)
            if (past.present < past.sizes).any():
                gappy.append(subject)
        if role.is_calendar and comparison.is_later:
            continue
        if role.kind in MEASURED:
            measurements.append(name)
        yield from _of_column(found, subject, columns_only)
    for subject in gappy:
        yield from levels.missing_alone(subject, gappy)
    yield from correlations(seen.part, history.parts(group), measurements, group or None, settings)


def _of_column(found: Examination, subject: Subject, columns_only: bool) -> Iterator[Measured]:
    kind, is_later = subject.role.kind, found.comparison.is_later
    if kind != DATES or not is_later:
        yield from levels.levels(subject)
    yield from variety.variety(subject)
    if kind in MEASURED:
        yield from shifts.shifts(subject)
        yield from variety.rounding(subject)
        yield from bounds.bounds(subject)
        yield from strays.strays(subject)
        yield from bounds.gross_cells(subject, _DRIFT_CELLS if columns_only else 1)
    elif kind == DATES and is_later and not columns_only:
        yield from freshness(subject, subject.name == found.reference.time)
    elif kind not in (DATES, TEXT) and not columns_only:
        yield from variety.repeated_keys(subject)


def _of_whole_batch(found: Examination, cells: Cells, summary: BatchSummary) -> Iterator[Measured]:
    comparison, history = found.comparison, found.comparison.history
    # Rows that have lost a column are more alike, which is no second fault.
    is_absent = any(name not in cells and not r.is_optional for name, r in found.roles.items())
    if not (is_absent or any(not s.now.present and s.past.present.all() for s in found.subjects)):
        yield from whole_batch.duplicate_rows(cells, summary, history, found.settings)
    if comparison.is_later:
        assert summary.n_rows is not None
        yield from whole_batch.volume(summary.n_rows, history, found.settings, comparison.length)
        yield from whole_batch.sent_again(summary, history, found.reference.time)


def _of_rows(found: Examination, cells: Cells, unread: list[Name]) -> Iterator[Tests]:
    """The row models know nothing of how batches differ, so a history needs only their rules."""
    reference, settings, is_sample = found.reference, found.settings, found.comparison.is_sample
    blank = {*settings.ignore, *settings.warn, *reference.accepted, *unread}
    if found.comparison.is_later:
        blank |= {name for name, role in found.roles.items() if role.is_calendar}
    has_relations = any(model.model.plan.relations for model in reference.row_models)
    if not (is_sample or has_relations or settings.strict_rules):
        return
    table = cells.as_table(reference.layout, reference.by, blank)
    groups = {} if reference.by is None else cells.group_rows(reference.by)
    for model in reference.row_models:
        if model.model.plan.relations and (not model.name or model.name in groups):
            own = table.take(groups[model.name]) if model.name else table
            yield from rows.relations(model, own, 1 if is_sample else _BURST)
    if not (is_sample or settings.strict_rules):
        return
    batch = score_batch(table, reference.row_models)
    tolerances = (settings.tolerance_for("outlier rate", name) for name in found.roles)
    tolerance = max(tolerances)
    for place, model in enumerate(reference.row_models if is_sample else ()):
        if len(own_rows := np.flatnonzero(batch.scored.owner == place)):
            scored = rows.ScoredRows(model, batch, own_rows)
            yield from scored.outlier_rate(tolerance)
            yield scored.gross_outliers()
    if len(broken := np.flatnonzero(batch.scored.broken)):
        labels = cells.labels[broken[:3]]
        strays = f"Rows that break a rule: {len(broken):,}, such as {names(labels)}"
        if settings.strict_rules:
            yield Tests.single("strict rules", Finding(None, strays, others=None))
        else:
            found.notes.append(f"{strays}.")


def _judge(found: Examination, measured: Iterable[Measured]) -> None:
    """What concerns a single past batch as a whole is judged by the generous guesses."""
    comparison = found.comparison
    clock = None if comparison.is_sample else comparison.clock
    values = [m for m in measured if isinstance(m, Values) and m.check != "volume"]
    volume = [m for m in measured if isinstance(m, Values) and m.check == "volume"]
    judged = judge_values(values, clock)
    found.locations = [
        pair for pair in zip(values, judged.limits, strict=True) if pair[0].is_location
    ]
    found.tests = [m for m in measured if isinstance(m, Tests)] + judged.tests
    found.tests += judge_values(volume, comparison.clock).tests
    found.tests += judge_shares([m for m in measured if isinstance(m, Shares)], clock)


def _note_small_parts(found: Examination, seen: dict[str, Seen]) -> None:
    small = [group for group, part in seen.items() if part.part.n < LEAST_VALUES]
    if small:
        where = "" if WHOLE in small else f" in {names(small)}"
        found.notes.append(
            f"Location, spread and correlation were not tested{where}: under {LEAST_VALUES} rows."
        )
