"""Dask-backed tables: the same door, a chunk at a time and only when asked."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.optional import require
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.tables.frames import Frame, is_lazy_frame
from curvecheck.tables.layout import choose_layout, follow_layout
from curvecheck.tables.lazy_sources import ArraySource, FrameSource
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
    argument: str = "data",
) -> LazyTable:
    """``nan_policy=None`` keeps missing and infinite cells; ``following`` fixes the layout."""
    dask = require("dask", "dask")
    by, id = coordinate(data, by), coordinate(data, id)
    chunked = FrameSource(data) if is_lazy_frame(data) else ArraySource(data, argument)
    empty = chunked.empty(following and following[1], columns, (by, id))
    if following is None:
        layout = choose_layout(
            empty, columns=columns, by=by, id=id, read_text=read_text, argument=argument
        )
    else:
        empty, layout = follow_layout(empty, following[1], (following[0], argument), by=by, id=id)
    per_row_options = {"by": by, "id": id}
    given = chunked.split({k: v for k, v in per_row_options.items() if not np.isscalar(v)})
    full = _Reader(empty, layout, nan_policy, argument)
    chunks = [
        dask.delayed(full.read)(cells, **options)
        for cells, options in zip(chunked.cells(), given, strict=True)
    ]
    if nan_policy == "omit":
        label_chunks = [dask.delayed(_without_numbers)(chunk) for chunk in chunks]
    else:
        label_chunks = chunked.labels(replace(layout, numbers=(), categories=()), given)
    return LazyTable(extract(empty, layout, argument=argument), chunks, label_chunks)


@dataclass(frozen=True)
class _Reader:
    empty: Frame
    layout: Layout
    nan_policy: NanPolicy | None
    argument: str

    def read(self, cells: pd.DataFrame, by: Any = None, id: Any = None) -> Table:
        frame = replace(self.empty, cells=cells.set_axis(self.empty.cells.columns, axis=1))
        table = extract(frame, self.layout, by=by, id=id, argument=self.argument)
        if self.nan_policy is None:
            return table
        return require_finite(table, self.nan_policy, self.argument, is_chunk=True)


def _without_numbers(table: Table) -> Table:
    return replace(table, values=table.values[:, :0])
