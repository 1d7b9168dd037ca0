"""The kinds of dask collection that can be read as a table, each as chunks of cells."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.optional import require
from curvecheck.tables.frames import Frame, as_frame
from curvecheck.tables.groups import per_row
from curvecheck.tables.lazy_kinds import column_kinds
from curvecheck.tables.read import extract
from curvecheck.tables.table import Layout, Table


def _labels_only(cells: pd.DataFrame, layout: Layout, by: Any = None, id: Any = None) -> Table:
    return extract(Frame(cells, True, True), layout, by=by, id=id)


class FrameSource:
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


class ArraySource:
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
