"""From any table to ``Cells``: all its rows, or a bounded sample of a large dask table."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.memory import check_table_fits
from curvecheck.core.optional import require
from curvecheck.core.types import Array, Name, TableLike
from curvecheck.gates.batches.cells import Cells, joined
from curvecheck.gates.batches.roles import GROUP, MEASURED, Roles
from curvecheck.tables.frames import Frame, as_frame, is_lazy
from curvecheck.tables.groups import per_row
from curvecheck.tables.keys import scramble
from curvecheck.tables.kinds import Kind
from curvecheck.tables.layout import aligned, follow_layout
from curvecheck.tables.lazy_kinds import column_kinds
from curvecheck.tables.lazy_sources import Chunked, as_chunked
from curvecheck.tables.matching import check_same_names
from curvecheck.tables.read import coordinate
from curvecheck.tables.table import Layout

MOST_CELLS = 10_000_000
"""Of a dask table, about this many are held in memory."""
INDEX = "(index)"
_MOST_TWINS = 8


@dataclass(frozen=True)
class Reader:
    """Reads a table, or a chunk of one, as the reference was read.

    ``by`` and ``id`` are column names or a label for each row. ``expected`` columns are looked for
    in the index too.
    """

    layout: Layout
    expected: tuple[Name, ...]
    argument: str
    by: Any = None
    id: Any = None

    def open(self, data: TableLike) -> Opened:
        reader = replace(self, by=coordinate(data, self.by), id=coordinate(data, self.id))
        are_names = all(role is None or np.isscalar(role) for role in (reader.by, reader.id))
        chunked = as_chunked(data, self.argument) if is_lazy(data) and are_names else None
        frame = as_frame(data, self.argument) if chunked is None else chunked.empty
        copies = 4 if self.argument == "reference" else 7  # the measured peaks
        check_table_fits(frame.cells.shape, self.argument, copies=copies)
        return Opened(reader, reader.aligned(frame), chunked)

    def aligned(self, frame: Frame) -> Frame:
        """Under the reference's names, with the groups and an index of dates as columns."""
        layout, by = self.layout, self.by
        if frame.has_names != layout.has_names:
            frame, _ = follow_layout(frame, layout, ("reference", self.argument), by=by, id=self.id)
        elif not set(self.expected) <= set(frame.cells.columns.tolist()) or layout.index_names:
            frame = aligned(frame, layout, [*self.expected], [by, self.id, *self.expected])
        cells, group = frame.cells, GROUP if layout.by is None else layout.by
        if by is not None and not np.isscalar(by):
            cells = cells.copy(deep=False)
            cells[group] = per_row(by, cells.index, frame.has_labels, "by").array
        elif by is not None and by != group and by in cells.columns:
            cells = cells.drop(columns=group, errors="ignore").rename(columns={by: group})
        if (name := index_name(cells)) is not None and name not in cells.columns:
            cells = cells.assign(**{name: cells.index})
        return replace(frame, cells=cells)

    def cells(self, frame: Frame, roles: Roles) -> Cells:
        labels, id = frame.cells.index, self.layout.id if self.id is None else self.id
        if id is not None and not np.isscalar(id):
            labels = pd.Index(per_row(id, labels, frame.has_labels, "id"))
        elif id in frame.cells.columns:
            labels = pd.Index(frame.cells[id])
        return Cells.read(frame.cells, labels, roles, self.layout)


@dataclass(frozen=True)
class Opened:
    """A table whose columns are known. If it is ``chunked``, ``frame`` has none of its rows."""

    reader: Reader
    frame: Frame
    chunked: Chunked | None

    @property
    def names(self) -> list[Name]:
        return list(self.frame.cells.columns.tolist())

    def some_cells(self) -> pd.DataFrame:
        """Enough rows to show the columns' types."""
        chunks = (cells.compute() for cells in self.chunked.cells) if self.chunked else ()
        first = next(filter(len, chunks), None)
        return (self.frame if first is None else self.reader.aligned(as_frame(first))).cells

    def kinds(self, names: list[Name]) -> dict[Name, Kind]:
        found = {}
        if self.chunked is not None:
            own = self.chunked.empty.cells.columns
            found = column_kinds(self.chunked, [name for name in names if name in own])
        return {name: found.get(name) or self.frame.kind(name) for name in names}

    def read(self, roles: Roles, inspect: Callable[[Cells], Any] = len) -> tuple[Cells, list[Any]]:
        """The cells, and ``inspect`` of each whole chunk, which misses no row."""
        if self.chunked is None:
            cells = self.reader.cells(self.frame, roles)
            return cells, [inspect(cells)]
        dask = require("dask", "dask")
        n = sum(dask.compute(*map(dask.delayed(len), self.chunked.cells)))
        share = min(1.0, MOST_CELLS / max(1, n * len(roles)))
        read = dask.delayed(_ChunkReader(self.reader, self.names, roles, inspect, share).read)
        chunks = [read(cells, place) for place, cells in enumerate(self.chunked.cells)]
        samples, extremes, inspected = zip(*dask.compute(*chunks), strict=True)
        cells = joined(samples)
        if share < 1:
            extreme = joined(extremes)
            rows = _extreme_rows(extreme, roles)
            is_sampled = np.isin(extreme.row_hashes[rows], cells.row_hashes)
            cells = joined([cells, extreme.take(rows[~is_sampled])])
            cells = replace(cells, weight=n / len(cells))
        return cells, list(inspected)


@dataclass(frozen=True)
class _ChunkReader:
    reader: Reader
    names: list[Name]
    roles: Roles
    inspect: Callable[[Cells], Any]
    share: float

    def read(self, chunk: pd.DataFrame, place: int) -> tuple[Cells, Cells | None, Any]:
        """Rows are drawn by their hashes, so that a row and its duplicate stay together."""
        frame = self.reader.aligned(as_frame(chunk, self.reader.argument))
        partitions = f"the first partition of {self.reader.argument}", "a later one"
        check_same_names(self.names, frame.cells.columns.tolist(), partitions, "columns")
        cells = self.reader.cells(frame, self.roles)
        if self.share == 1:
            return cells, None, self.inspect(cells)
        hashes = pd.Series(cells.row_hashes)
        twins = hashes.groupby(hashes)
        # Many equal rows would come or go as one, so each of those gets a draw of its own.
        own = twins.cumcount().to_numpy(np.uint64) + np.uint64(place << 32)
        salts = np.where(twins.transform("size") > _MOST_TWINS, own, np.uint64(0))
        is_drawn = scramble(cells.row_hashes + salts) < self.share * 2.0**64
        extremes = cells.take(_extreme_rows(cells, self.roles))
        return cells.take(np.flatnonzero(is_drawn)), extremes, self.inspect(cells)


def _extreme_rows(cells: Cells, roles: Roles) -> Array:
    """One such row can fail a batch, so a sample must not miss it."""
    rows = [pd.notna(text).argmax() for text in cells.unreadable.values() if len(text)]
    for name, column in cells.numbers.items():
        if roles[name].kind in MEASURED and not np.isnan(column).all():
            rows += [np.nanargmin(column), np.nanargmax(column)]
    return np.unique(np.array(rows, int))


def index_name(cells: pd.DataFrame) -> str | None:
    """What an index of dates is called as a column."""
    if not isinstance(cells.index, pd.DatetimeIndex | pd.PeriodIndex):
        return None
    return cells.index.name if isinstance(cells.index.name, str) else INDEX
