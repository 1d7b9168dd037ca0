"""Dask-backed tables: the same door, a chunk at a time and only when asked."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.errors import TableError
from curvecheck.core.optional import require
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.tables.frames import Frame
from curvecheck.tables.groups import per_row
from curvecheck.tables.kinds import Kind
from curvecheck.tables.layout import choose_layout, follow_layout
from curvecheck.tables.lazy_kinds import column_kinds
from curvecheck.tables.lazy_sources import Chunked, as_chunked
from curvecheck.tables.read import coordinate, extract, require_finite
from curvecheck.tables.table import Layout, Table, concatenate


@dataclass(frozen=True)
class LazyTable:
    """Chunks that each compute to a ``Table``, and a table of no rows that shows their layout."""

    template: Table
    chunks: Sequence[Any]
    label_chunks: Sequence[Any]
    """The same rows without their numbers, which is cheaper or free to compute."""

    @property
    def layout(self) -> Layout:
        return self.template.layout

    def map_rows(self, work: Callable[[Table], Array], width: int) -> tuple[Any, Table]:
        """A lazy matrix of ``work(chunk)``, and a table that holds its rows' labels."""
        dask, array = require("dask", "dask"), require("dask.array", "dask")
        described = dask.compute(*self.label_chunks, traverse=False)
        if not any(map(len, described)):
            raise TableError("data has no rows.")
        blocks = [
            array.from_delayed(dask.delayed(work)(chunk), (len(rows), width), np.float64)
            for chunk, rows in zip(self.chunks, described, strict=True)
        ]
        return array.concatenate(blocks), replace(concatenate(described), layout=self.layout)


def read_lazy(
    data: TableLike,
    *,
    columns: Sequence[Name] | None = None,
    by: Any = None,
    id: Any = None,
    nan_policy: NanPolicy | None = "raise",
    read_text: bool = False,
    following: tuple[str, Layout] | None = None,
    kinds: Mapping[Name, Kind] | None = None,
    argument: str = "data",
) -> LazyTable:
    """``nan_policy=None`` keeps missing and infinite cells; ``following`` fixes the layout."""
    delayed, chunked = require("dask", "dask").delayed, as_chunked(data, argument)
    roles = {"by": coordinate(data, by), "id": coordinate(data, id)}
    unknown = _unknown_columns(chunked.empty, following and following[1], columns, roles)
    found = column_kinds(chunked, [name for name in unknown if name not in (kinds or {})])
    empty = replace(chunked.empty, kinds={**found, **(kinds or {})})
    if following is None:
        layout = choose_layout(
            empty, columns=columns, read_text=read_text, argument=argument, **roles
        )
    else:
        empty, layout = follow_layout(empty, following[1], (following[0], argument), **roles)

    given = _by_chunk(chunked, roles)
    read = delayed(_Reader(empty, layout, nan_policy, argument).read)
    chunks = [read(cells, **own) for cells, own in zip(chunked.cells, given, strict=True)]
    bare = _Reader(empty, replace(layout, numbers=(), categories=()), None, argument)
    if nan_policy == "omit":
        label_chunks = [delayed(_without_numbers)(chunk) for chunk in chunks]
    elif chunked.known_labels is None or layout.by is not None or layout.id is not None:
        pairs = zip(chunked.cells, given, strict=True)
        label_chunks = [delayed(bare.read)(cells, **own) for cells, own in pairs]
    else:
        pairs = zip(chunked.known_labels, given, strict=True)
        label_chunks = [bare.of_labels(labels, **own) for labels, own in pairs]
    return LazyTable(extract(empty, layout, argument=argument), chunks, label_chunks)


def _unknown_columns(
    empty: Frame, following: Layout | None, columns: Any, roles: dict[str, Any]
) -> list[Name]:
    """Those whose kind would change the layout."""
    settled = {role for role in roles.values() if np.isscalar(role)}
    if following is not None:
        settled |= {*following.numbers, *following.categories, *following.set_aside}
    unknown = [name for name in empty.cells.columns.tolist() if name not in settled]
    if columns is None:
        return unknown
    chosen = [columns] if np.isscalar(columns) else list(columns)
    return [
        name for name in unknown if name in chosen and empty.cells[name].dtype.kind not in "iuf"
    ]


def _by_chunk(chunked: Chunked, roles: dict[str, Any]) -> list[dict[str, Any]]:
    """Each chunk's part of the roles that were given as one label for each row."""
    given = {role: v for role, v in roles.items() if v is not None and not np.isscalar(v)}
    if not given:
        return [{}] * len(chunked.cells)
    first, *rest = labels = chunked.labels()
    index, has_labels = first.append(rest), chunked.empty.has_labels
    whole = {role: per_row(v, index, has_labels, role).array for role, v in given.items()}
    edges = itertools.pairwise(np.cumsum([0, *map(len, labels)]))
    return [{role: whole[role][start:stop] for role in whole} for start, stop in edges]


@dataclass(frozen=True)
class _Reader:
    empty: Frame
    layout: Layout
    nan_policy: NanPolicy | None
    argument: str

    def read(self, cells: pd.DataFrame, by: Any = None, id: Any = None) -> Table:
        frame = replace(self.empty, cells=cells.set_axis(self.empty.cells.columns, axis=1))
        table = extract(
            frame,
            self.layout,
            by=by,
            id=id,
            argument=self.argument,
            lenient=self.nan_policy is None,
        )
        if self.nan_policy is None:
            return table
        return require_finite(table, self.nan_policy, self.argument, is_chunk=True)

    def of_labels(self, labels: pd.Index, by: Any = None, id: Any = None) -> Table:
        frame = replace(self.empty, cells=pd.DataFrame(index=labels))
        return extract(frame, self.layout, by=by, id=id)


def _without_numbers(table: Table) -> Table:
    return replace(table, values=table.values[:, :0])
