"""From a table, or a list of past batches, to a ``Reference``."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.blocks import progress, single_threaded_blas
from curvecheck.core.errors import Option, OptionError, TableError
from curvecheck.core.types import Array, Name, TableLike
from curvecheck.core.words import suggestion
from curvecheck.gates.batches.calendar import calendar_columns
from curvecheck.gates.batches.cells import Cells
from curvecheck.gates.batches.cutting import (
    MOST_BATCHES,
    Cut,
    choose_time,
    cut_by_column,
    cut_by_time,
    likely_cuts,
)
from curvecheck.gates.batches.reading import INDEX, Opened, Reader, index_name
from curvecheck.gates.batches.roles import (
    DATES,
    FREE_TEXT,
    GROUP,
    NUMBERS,
    TEXT,
    Role,
    choose_roles,
    role_of,
)
from curvecheck.gates.batches.summary import BatchSummary, Summariser
from curvecheck.gates.checks.freshness import follow_on
from curvecheck.gates.history import History
from curvecheck.gates.reference import Reference
from curvecheck.outliers.columns.plan import LEAST_ROWS, make_plan
from curvecheck.outliers.columns.requirements import check_sizes
from curvecheck.outliers.detectors.model import SAMPLED_ROWS
from curvecheck.outliers.reference import RowModel
from curvecheck.summaries.sampling import profile_groups, sample_groups
from curvecheck.tables.chunks import Source, read_source
from curvecheck.tables.frames import Frame, as_frame
from curvecheck.tables.table import Layout

_STEADY_BATCHES = 7


@dataclass(frozen=True)
class Batching:
    """How the user says that a table divides into batches."""

    time: Name | None = None
    every: str | None = None
    batch: Name | None = None
    by_hour: bool = False
    """Cut by the hour too, however long the table's span."""


def learn(
    reference: TableLike, batching: Batching, *, with_rows: bool = True, **columns: Any
) -> Reference:
    """``columns`` are the options ``by``, ``id`` and ``columns``."""
    frames = _past_batches(reference, batching)
    table = reference if frames is None else _stacked(frames)
    source = read_source(table, nan_policy=None, argument="reference", read_text=True, **columns)
    layout = source.layout
    named = [n for n in (layout.by, layout.id, batching.time, batching.batch) if n is not None]
    opened = Reader(layout, tuple(named), "reference", columns["by"], columns["id"]).open(table)
    row_models = _fit_rows(source, with_rows)
    roles = _roles(opened, layout, batching, frames or [])
    cells, _ = opened.read(roles)

    time = choose_time(cells, roles) if batching.time is None else batching.time
    cuts = list(_cuts(cells, time, batching, frames))
    is_guessed = frames is None and batching.every is None and batching.batch is None
    batches = cuts[0][1].batches if cuts and not is_guessed else []
    candidates = [name for name, role in roles.items() if role.kind in (NUMBERS, TEXT)]
    calendar = calendar_columns(cells, candidates, time, batches) if cuts else []
    for name, role in roles.items():
        n_levels = len(cells.levels[name].categories) if name in cells.levels else 0
        seen: dict[str, Any] = {
            "is_calendar": name in calendar,
            "is_dirty": name in cells.unreadable,
        }
        roles[name] = replace(role, n_levels=n_levels, **seen)

    by = GROUP if GROUP in roles else layout.by
    summariser = Summariser(roles, by)
    histories = tuple(
        History.of(_summaries(summariser, cells, cut, time), every=every, is_guessed=is_guessed)
        for every, cut in cuts
    )
    baseline = Summariser(roles, by, in_full=True).summary(cells)
    return Reference(layout, row_models, roles, baseline, histories, time)


def _past_batches(reference: Any, batching: Batching) -> list[Frame] | None:
    """None for one table, such as a list of rows."""
    if not isinstance(reference, list | tuple) or not reference:
        return None
    if not all(map(_is_table, reference)):
        return None
    if batching.every is not None or batching.batch is not None:
        option = "batch" if batching.every is None else "every"
        raise OptionError(
            Option(option), " cuts one table, but the reference is already several batches."
        )
    return [as_frame(batch, f"past batch {place + 1}") for place, batch in enumerate(reference)]


def _is_table(item: Any) -> bool:
    if isinstance(item, Mapping | list | tuple):
        cells = list(item.values()) if isinstance(item, Mapping) else item
        return bool(len(cells)) and all(np.iterable(c) and not isinstance(c, str) for c in cells)
    is_framed = hasattr(item, "data_vars") or hasattr(item, "collect")
    return is_framed or len(getattr(item, "shape", ())) == 2


def _stacked(frames: Sequence[Frame]) -> Frame:
    """A column that the newest batch lacks has left the feed."""
    frames = [frame for frame in frames if len(frame.cells)] or frames
    last = frames[-1]
    for frame in frames:
        if frame.has_names != last.has_names or (
            not last.has_names and frame.cells.shape[1] != last.cells.shape[1]
        ):
            raise TableError("Past batches must all name their columns, or all have as many.")
    cells = pd.concat([frame.cells for frame in frames])[last.cells.columns]
    for name, dtype in last.cells.dtypes.items():
        if isinstance(dtype, pd.CategoricalDtype):  # batches may declare different levels
            cells[name] = cells[name].astype("category")
    labels = {
        name: frames[0].named_labels[name].append([f.named_labels[name] for f in frames[1:]])
        for name in last.named_labels
        if all(name in frame.named_labels for frame in frames)
    }
    return replace(last, cells=cells, named_labels=labels)


def _fit_rows(source: Source, with_rows: bool) -> tuple[RowModel, ...]:
    profiles, chunk_sizes = profile_groups(source)
    check_sizes(profiles, LEAST_ROWS, "reference")
    if not with_rows:
        return ()
    samples, row_models = sample_groups(source, profiles, chunk_sizes, SAMPLED_ROWS), []
    with single_threaded_blas():
        for name, sample in progress(samples.items(), "Fitting groups", len(samples)):
            sample = sample.shuffled()
            row_models.append(RowModel.fit(name, make_plan(sample), sample))
    return tuple(row_models)


def _roles(
    opened: Opened, layout: Layout, batching: Batching, frames: Sequence[Frame]
) -> dict[Name, Role]:
    has_others = bool(layout.set_aside) or layout.id is not None or batching.time is not None
    some = opened.some_cells() if has_others else opened.frame.cells
    roles = choose_roles(some, layout)
    if GROUP in opened.names:
        roles[GROUP] = Role(TEXT)
    if (name := index_name(some)) is not None and name not in roles and name in some.columns:
        roles[name] = Role(DATES, is_optional=name == INDEX)
    for option, given in (("time", batching.time), ("batch", batching.batch)):
        if given is not None and given not in opened.names:
            hint = suggestion(given, opened.names)
            raise TableError(
                Option(option, given), f" is not a column. {hint}", column=given, option=option
            )
    if batching.time is not None:
        roles[batching.time] = role_of(some[batching.time], DATES)
    if batching.batch is not None and batching.batch != batching.time:
        own = roles.get(batching.batch, Role(TEXT))
        roles[batching.batch] = replace(own, kind=TEXT if own.kind == FREE_TEXT else own.kind)
    for frame in frames[-_STEADY_BATCHES:]:
        own_names = {*frame.cells.columns, *frame.named_labels, GROUP, INDEX}
        for absent in roles.keys() - own_names if len(frame.cells) else ():
            roles[absent] = replace(roles[absent], is_optional=True)
    return roles


def _cuts(
    cells: Cells, time: Name | None, batching: Batching, frames: Sequence[Frame] | None
) -> Iterator[tuple[str | None, Cut]]:
    if batching.time is not None and cells.is_missing(batching.time).all():
        raise TableError(
            Option("time", batching.time),
            " holds no dates. For a number or a name that marks each batch, use ",
            Option("batch"),
            ".",
            column=batching.time,
            option="time",
        )
    if batching.every is not None and (time is None or batching.batch is not None):
        cause = "needs a column of dates" if time is None else "does not go with batch="
        raise OptionError(Option("every"), f" {cause}.", option="every")
    if frames is not None:
        sizes = [len(frame.cells) for frame in frames]
        yield None, cut_by_column(np.repeat(np.arange(len(frames)), sizes))
    elif batching.batch is not None:
        yield None, cut_by_column(_in_sequence(cells, batching.batch))
    elif time is not None and batching.every is not None:
        yield batching.every, cut_by_time(cells.local_time(time), batching.every)
    elif time is not None:
        yield from likely_cuts(cells.local_time(time), batching.by_hour)


def _in_sequence(cells: Cells, name: Name) -> Array:
    """Each row's batch as a number. Names sort as people would, with load9 before load10."""
    if name in cells.numbers:
        return cells.numbers[name]
    levels = cells.levels[name]
    padded = levels.categories.str.replace(r"\d+", lambda found: found[0].zfill(20), regex=True)
    return np.asarray(np.append(np.argsort(np.argsort(padded)), np.nan)[levels.codes])


def _summaries(
    summariser: Summariser, cells: Cells, cut: Cut, time: Name | None
) -> list[BatchSummary]:
    """Oldest first. Batches whose dates follow on in another order than was given take that."""
    order = np.arange(len(cut.batches))
    if time is not None:
        dates = [pd.Series(cells.numbers[time][rows]) for rows in cut.batches]
        middles, highs = np.array([(part.median(), part.max()) for part in dates]).T
        if follow_on(np.sort(middles), highs[np.argsort(middles)]):
            order = np.argsort(middles, kind="stable")
    summaries = []
    for place in order[-MOST_BATCHES:]:
        summary = summariser.summary(cells.take(cut.batches[place]))
        summaries.append(summary if cut.is_whole[place] else replace(summary, n_rows=None))
    return summaries
