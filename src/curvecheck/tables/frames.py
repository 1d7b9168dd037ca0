"""Any kind of table as a pandas DataFrame, remembering what the user labelled."""

from __future__ import annotations

import sys
import unicodedata
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.errors import TableError
from curvecheck.core.memory import check_table_fits
from curvecheck.core.types import Name, TableLike
from curvecheck.core.words import names
from curvecheck.tables.columnar import from_columnar, with_dictionaries_as_categories
from curvecheck.tables.columns import kind_of
from curvecheck.tables.kinds import Kind
from curvecheck.tables.labels import with_stored_index


@dataclass(frozen=True)
class Frame:
    """Cells of any type. Without names or labels, columns or rows are matched by position."""

    cells: pd.DataFrame
    has_names: bool
    has_labels: bool
    kinds: Mapping[Name, Kind] = field(default_factory=dict)
    """Kinds known beforehand, for cells that only stand in for a larger table."""
    named_labels: Mapping[Name, pd.Index] = field(default_factory=dict)
    """The levels of the index that have a name, which another format would hold as columns."""

    def kind(self, name: Name) -> Kind:
        return self.kinds.get(name) or kind_of(self.cells[name])

    def with_columns(self, wanted: Iterable[Any]) -> Frame:
        """With those of the ``wanted`` names that are levels of the index as columns too."""
        names = [name for name in wanted if isinstance(name, str) and name in self.named_labels]
        names = [name for name in names if name not in self.cells.columns]
        if not names:
            return self
        cells = self.cells.copy(deep=False)
        for name in names:
            cells[name] = self.named_labels[name].array
        return replace(self, cells=cells)


def as_frame(data: TableLike, argument: str = "data") -> Frame:
    if isinstance(data, Frame):
        return data
    is_pandas = isinstance(data, pd.DataFrame) or is_lazy_frame(data)
    if not is_pandas and len(getattr(data, "shape", ())) == 2:
        check_table_fits(data.shape, argument)
    kinds: dict[Name, Kind] = {}
    if _is_plain(data) or (columnar := from_columnar(data)) is None:
        cells, has_labels = _to_pandas(data, argument)
    else:
        cells, kinds = columnar
        has_labels = not cells.index.equals(pd.RangeIndex(len(cells)))
    width = cells.shape[1]
    cells = with_dictionaries_as_categories(with_stored_index(cells))
    has_labels |= cells.shape[1] < width
    index = cells.index
    named: dict[Name, pd.Index] = {
        name: index.get_level_values(level)
        for level, name in enumerate(index.names)
        if isinstance(name, str)
    }
    if isinstance(index, pd.MultiIndex):
        cells = cells.set_axis(index.to_flat_index())
    columns = [column_name(name) for name in cells.columns.tolist()]
    if not all(isinstance(name, str | int) for name in cells.columns.tolist()):
        cells = cells.set_axis(columns, axis=1)
    if len(set(columns)) < len(columns):
        repeated = cells.columns[cells.columns.duplicated()].unique()
        raise TableError(f"{argument} has more than one column named {names(repeated)}; rename.")
    return Frame(cells, columns != list(range(len(columns))), has_labels, kinds, named)


def _is_plain(data: TableLike) -> bool:
    known = pd.DataFrame | np.ndarray | xr.DataArray | xr.Dataset | Mapping | list | tuple
    return isinstance(data, known) or is_lazy(data)


def is_lazy(data: TableLike) -> bool:
    dask = sys.modules.get("dask")
    return dask is not None and bool(dask.is_dask_collection(data))


def is_lazy_frame(data: TableLike) -> bool:
    return is_lazy(data) and hasattr(data, "npartitions") and hasattr(data, "columns")


def column_name(name: object) -> Name:
    """Names are text or whole numbers, so that they survive JSON."""
    if isinstance(name, np.generic):
        name = name.item()
    return name if isinstance(name, str | int) else str(name)


def plain_name(name: Name) -> Name:
    """With single spaces, as when a wrapped header cell is unwrapped, and composed accents."""
    return unicodedata.normalize("NFC", " ".join(name.split())) if isinstance(name, str) else name


def _to_pandas(data: TableLike, argument: str) -> tuple[pd.DataFrame, bool]:
    if isinstance(data, pd.DataFrame):
        return data, True
    if is_lazy_frame(data):
        return data.compute(), True
    if isinstance(data, xr.DataArray):
        _check_two_dimensional(data.shape, argument)
        rows, columns = (data.indexes.get(dim) for dim in data.dims)
        return pd.DataFrame(data.values, rows, columns, copy=False), rows is not None
    if isinstance(data, xr.Dataset):
        return _from_dataset(data, argument)
    if isinstance(data, str | bytes | PathLike):
        raise TableError(f"{argument} is a path or text, not a table; read the file first.")
    if isinstance(data, Mapping | list | tuple):
        return _from_python(data, argument), False
    if not isinstance(data, np.ndarray):
        data = data.toarray() if hasattr(data, "toarray") else np.asarray(data)
    if data.dtype.names is None:
        _check_two_dimensional(data.shape, argument)
    return pd.DataFrame(data, copy=False), False


def _check_two_dimensional(shape: tuple[int, ...], argument: str) -> None:
    if len(shape) != 2:
        hint = " For one row pass [values]; for one column, a table of one column."
        raise TableError(
            f"{argument} must be a table of rows and columns, but its shape is {shape}."
            + (hint if len(shape) == 1 else "")
        )


def _from_python(data: Any, argument: str) -> pd.DataFrame:
    if not isinstance(data, Mapping) and data and not isinstance(data[0], Mapping):
        if not all(np.iterable(row) and not isinstance(row, str) for row in data):
            _check_two_dimensional((len(data),), argument)
        for position, row in enumerate(data):
            if len(row) != len(data[0]):
                raise TableError(
                    f"Row {position} of {argument} has {len(row)} values, but row 0 has "
                    f"{len(data[0])}. Use None for a missing value."
                )
    return pd.DataFrame(data).reset_index(drop=True)


def _from_dataset(data: xr.Dataset, argument: str) -> tuple[pd.DataFrame, bool]:
    dims = {variable.dims for variable in data.data_vars.values()}
    if len(dims) != 1 or len(row_dims := dims.pop()) != 1:
        raise TableError(
            f"Every variable of the Dataset {argument} must be a column over the same single "
            f"dimension; it has dimensions {names(data.sizes)}."
        )
    rows = data.indexes.get(row_dims[0])
    columns = {name: variable.values for name, variable in data.data_vars.items()}
    return pd.DataFrame(columns, rows), rows is not None
