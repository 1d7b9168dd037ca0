"""Dask-backed tables: the same door, a chunk at a time and only when asked."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.optional import require
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.tables.frames import Frame, as_frame
from curvecheck.tables.groups import per_row
from curvecheck.tables.layout import choose_layout, follow_layout
from curvecheck.tables.lazy_kinds import column_kinds
from curvecheck.tables.read import coordinate, extract, require_finite
from curvecheck.tables.table import Layout, Table, concatenate


def is_lazy(data: TableLike) -> bool:
    dask = sys.modules.get("dask")
    return dask is not None and bool(dask.is_dask_collection(data))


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

    def collect(self) -> Table:
        return concatenate(require("dask", "dask").compute(*self.chunks))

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
    is_frame = hasattr(data, "npartitions") and hasattr(data, "dtypes")
    chunked = _FrameSource(data) if is_frame else _ArraySource(data, argument)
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


def _labels_only(cells: pd.DataFrame, layout: Layout, by: Any = None, id: Any = None) -> Table:
    return extract(Frame(cells, True, True), layout, by=by, id=id)


class _FrameSource:
    """A dask DataFrame."""

    def __init__(self, data: Any) -> None:
        self.data = data

    def empty(self, following: Layout | None, columns: Any, roles: tuple[Any, Any]) -> Frame:
        frame = as_frame(self.data._meta)
        settled = [role for role in roles if np.isscalar(role)]
        if following is not None:
            settled += [*following.numbers, *following.categories, *following.set_aside]
        unknown = [name for name in self.data.columns if name not in settled]
        if columns is not None:
            unknown = [name for name in unknown if self.data.dtypes[name].kind not in "iu"]
            unknown = [name for name in unknown if name in list(columns)]
        return replace(frame, kinds=column_kinds(self.data, unknown))

    def cells(self) -> list[Any]:
        return list(self.data.to_delayed())

    def split(self, given: dict[str, Any]) -> list[dict[str, Any]]:
        for option, value in given.items():
            if value is not None:
                raise ValueError(f"With a dask DataFrame, {option}= must name one of its columns.")
        return [{}] * self.data.npartitions

    def labels(self, layout: Layout, given: list[dict[str, Any]]) -> list[Any]:
        # Optimising a narrower frame can merge partitions, so the same partitions serve here.
        delayed = require("dask", "dask").delayed
        return [delayed(_labels_only)(cells, layout) for cells in self.cells()]


class _ArraySource:
    """A dask array, or a DataArray or Dataset backed by one. Its row labels are in memory."""

    def __init__(self, data: Any, argument: str) -> None:
        if isinstance(data, xr.Dataset):
            data = data.to_dataarray("column").T
        if not isinstance(data, xr.DataArray):
            data = xr.DataArray(data)
        no_rows = data[:0].copy(data=np.empty((0, *data.shape[1:]), data.dtype))
        self.frame = as_frame(no_rows.reset_coords(drop=True), argument)
        self.index = data.get_index(data.dims[0])
        self.array = data.data.rechunk({1: -1})
        stops = np.cumsum(self.array.chunks[0])
        self.rows = [slice(a, b) for a, b in zip([0, *stops[:-1]], stops, strict=True)]

    def empty(self, following: Layout | None, columns: Any, roles: tuple[Any, Any]) -> Frame:
        return self.frame

    def cells(self) -> list[Any]:
        to_frame = require("dask", "dask").delayed(pd.DataFrame)
        blocks = zip(self.array.to_delayed().ravel(), self.rows, strict=True)
        return [to_frame(block, self.index[rows], copy=False) for block, rows in blocks]

    def split(self, given: dict[str, Any]) -> list[dict[str, Any]]:
        whole = {
            option: per_row(value, self.index, self.frame.has_labels, option).array
            for option, value in given.items()
            if value is not None
        }
        return [{option: whole[option][rows] for option in whole} for rows in self.rows]

    def labels(self, layout: Layout, given: list[dict[str, Any]]) -> list[Any]:
        if layout.by is not None or layout.id is not None:
            raise ValueError("With a dask array, by= and id= must be coordinates or labels.")
        pairs = zip(self.rows, given, strict=True)
        return [_labels_only(pd.DataFrame(index=self.index[r]), layout, **g) for r, g in pairs]
