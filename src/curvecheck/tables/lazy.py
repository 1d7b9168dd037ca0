"""Dask-backed tables: the same door, a chunk at a time and only when asked."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import Any, TypeVar

import numpy as np
import pandas as pd

from curvecheck.core.errors import TableError
from curvecheck.core.optional import require
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.tables.frames import Frame, is_lazy_frame
from curvecheck.tables.groups import per_row
from curvecheck.tables.kinds import Kind
from curvecheck.tables.layout import choose_layout, follow_layout
from curvecheck.tables.lazy_kinds import column_kinds
from curvecheck.tables.lazy_reader import GIVEN, ChunkReader
from curvecheck.tables.lazy_sources import Chunked, as_chunked
from curvecheck.tables.read import coordinate
from curvecheck.tables.table import Layout, Table, concatenate

Outcome = TypeVar("Outcome")


class LazyTable:
    """Chunks that each compute to a ``Table``, and a table of no rows that shows their layout.

    Every compute gives the rows in the same order; see ``row_order``.
    """

    def __init__(self, chunked: Chunked, reader: ChunkReader, given: Mapping[str, Any]) -> None:
        self._dask = require("dask", "dask")
        self._chunked, self._reader = chunked, reader
        self._pins: Sequence[Any] | None = None
        self.template = reader.template()
        self._given = self._by_chunk(given)

    @property
    def chunks(self) -> list[Any]:
        return self._read(self._reader, self._pinned())

    @property
    def label_chunks(self) -> list[Any]:
        """The same rows without their numbers, which is cheaper or free to compute."""
        layout, delayed = self.layout, self._dask.delayed
        if self._reader.nan_policy == "omit":
            return [delayed(_without_numbers)(chunk) for chunk in self.chunks]
        bare = replace(self._reader, is_bare=True, nan_policy=None)
        if layout.by is not None or layout.id is not None or self._reader.attached:
            return self._read(bare, self._pinned())
        pairs = zip(self._labels(), self._given, strict=True)
        return [bare.of_labels(labels, **own) for labels, own in pairs]

    def any_order(self) -> list[Any]:
        """The chunks, for work that does not depend on the order of their rows."""
        return self._read(self._reader, self._pins)

    def map(self, work: Callable[[Table], Outcome]) -> list[Outcome]:
        """``work`` of each chunk. The first call pins the rows' order in the same pass."""
        shared = self._dask.delayed(work, traverse=False)
        outcomes = [shared(chunk) for chunk in self.any_order()]
        if self._pins is None and self._chunked.dask_frame is not None:
            outcomes, self._pins = self._dask.persist(outcomes, self._new_pins())
        return list(self._dask.compute(*outcomes))

    @property
    def layout(self) -> Layout:
        return self.template.layout

    def map_rows(self, work: Callable[[Table], Array], width: int) -> tuple[Any, Table]:
        """A lazy matrix of ``work(chunk)``, and a table that holds its rows' labels."""
        dask, array = require("dask", "dask"), require("dask.array", "dask")
        if self._chunked.dask_frame is not None:  # the matrix may outlive a cluster's memory
            pins = dask.compute(*(self._pins or self._new_pins()))
            self._pins = [dask.delayed(pin, traverse=False) for pin in pins]
        described = dask.compute(*self.label_chunks, traverse=False)
        if not any(map(len, described)):
            raise TableError("data has no rows.")
        blocks = [
            array.from_delayed(dask.delayed(work)(chunk), (len(rows), width), np.float64)
            for chunk, rows in zip(self.chunks, described, strict=True)
        ]
        return array.concatenate(blocks), replace(concatenate(described), layout=self.layout)

    def _new_pins(self) -> list[Any]:
        return list(map(self._dask.delayed(self._reader.pin), self._chunked.cells))

    def _pinned(self) -> Sequence[Any] | None:
        if self._pins is None and self._chunked.dask_frame is not None:
            self._pins = self._dask.persist(*self._new_pins())
        return self._pins

    def _labels(self) -> Sequence[pd.Index]:
        if self._chunked.known_labels is not None:
            return self._chunked.known_labels
        return list(self._dask.compute(*(pin.labels for pin in self._pinned() or ())))

    def _read(self, reader: ChunkReader, pins: Sequence[Any] | None) -> list[Any]:
        read, cells = self._dask.delayed(reader.read), self._chunked.cells
        parts = zip(cells, pins or [None] * len(cells), self._given, strict=True)
        return [read(part, pin, **own) for part, pin, own in parts]

    def _by_chunk(self, given: Mapping[str, Any]) -> list[dict[str, Any]]:
        """Each chunk's part of the roles that were given as one label for each row."""
        if not given:
            return [{}] * len(self._chunked.cells)
        first, *rest = labels = self._labels()
        index, has_labels = first.append(rest), self._chunked.empty.has_labels
        whole = {role: per_row(v, index, has_labels, role).array for role, v in given.items()}
        edges = itertools.pairwise(np.cumsum([0, *map(len, labels)]))
        return [{role: whole[role][start:stop] for role in whole} for start, stop in edges]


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
    chunked = as_chunked(data, argument)
    roles = {"by": coordinate(data, by), "id": coordinate(data, id)}
    unknown = _unknown_columns(chunked.empty, following and following[1], columns, roles)
    found = column_kinds(chunked, [name for name in unknown if name not in (kinds or {})])
    # Floats left out of the census are measurements, and no single chunk may say otherwise.
    floats = chunked.empty.cells.select_dtypes("floating").columns.tolist()
    kinds = {**dict.fromkeys(floats, "numbers"), **found, **(kinds or {})}
    empty = replace(chunked.empty, kinds=kinds)
    names: dict[str, Any] = {role: name for role, name in roles.items() if np.isscalar(name)}
    if following is None:
        layout = choose_layout(
            empty, columns=columns, read_text=read_text, argument=argument, **names
        )
        align = None
    else:
        arguments = following[0], argument
        layout = follow_layout(empty, following[1], arguments, **names)[1]
        align = partial(follow_layout, layout=following[1], arguments=arguments, **names)

    given = {role: v for role, v in roles.items() if v is not None and role not in names}
    # A dask Series must be computed with its table, or their rows may come in different orders.
    attached = [role for role, labels in given.items() if _is_partitioned_like(labels, data)]
    if attached:
        joined = data.assign(**{GIVEN[role]: given.pop(role) for role in attached})
        chunked = replace(chunked, cells=list(joined.to_delayed()))
    return LazyTable(
        chunked, ChunkReader(empty, layout, align, attached, nan_policy, argument), given
    )


def _is_partitioned_like(labels: Any, data: TableLike) -> bool:
    return is_lazy_frame(data) and getattr(labels, "divisions", None) == data.divisions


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


def _without_numbers(table: Table) -> Table:
    return replace(table, values=table.values[:, :0])
