"""Each kind of dask collection as chunks of rows, which compute to DataFrames."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.optional import require
from curvecheck.core.types import Name, TableLike
from curvecheck.tables.frames import Frame, as_frame, is_lazy, is_lazy_frame


@dataclass(frozen=True)
class Chunked:
    """``empty`` has the columns and no rows. Row labels of arrays are known beforehand."""

    empty: Frame
    cells: list[Any]
    known_labels: list[pd.Index] | None = None
    dask_frame: Any = None

    def only(self, names: list[Name]) -> list[Any]:
        """Chunks of a few columns, for which a file reader can skip the rest."""
        if self.dask_frame is None:
            return [cells[names] for cells in self.cells]
        return list(self.dask_frame[names].to_delayed())


def as_chunked(data: TableLike, argument: str) -> Chunked:
    if not is_lazy(data):
        frame = as_frame(data, argument)
        return Chunked(replace(frame, cells=frame.cells[:0]), [frame.cells], [frame.cells.index])
    if is_lazy_frame(data):
        return Chunked(as_frame(data._meta, argument), list(data.to_delayed()), dask_frame=data)
    if isinstance(data, xr.Dataset):
        return _from_dataset(data.reset_coords(drop=True).chunk().unify_chunks(), argument)
    if not isinstance(data, xr.DataArray):
        data = xr.DataArray(data.copy().compute_chunk_sizes() if np.isnan(data.size) else data)
    empty = as_frame(_without_rows(data.reset_coords(drop=True)), argument)
    blocks = data.data.rechunk({1: -1}).to_delayed().ravel()
    return _of_blocks(empty, blocks, data, columns=empty.cells.columns)


def _from_dataset(data: xr.Dataset, argument: str) -> Chunked:
    empty = as_frame(data.map(_without_rows), argument)
    columns = [variable.data.to_delayed() for variable in data.data_vars.values()]
    blocks = [dict(zip(empty.cells.columns, b, strict=True)) for b in zip(*columns, strict=True)]
    return _of_blocks(empty, blocks, next(iter(data.data_vars.values())))


def _without_rows(array: xr.DataArray) -> xr.DataArray:
    return array[:0].copy(data=np.empty((0, *array.shape[1:]), array.dtype))


def _of_blocks(empty: Frame, blocks: Any, like: xr.DataArray, **options: Any) -> Chunked:
    index, sizes = like.get_index(like.dims[0]), like.data.chunks[0]
    labels = [index[stop - size : stop] for size, stop in zip(sizes, np.cumsum(sizes), strict=True)]
    to_frame = require("dask", "dask").delayed(pd.DataFrame)
    pairs = zip(blocks, labels, strict=True)
    return Chunked(empty, [to_frame(*pair, copy=False, **options) for pair in pairs], labels)
