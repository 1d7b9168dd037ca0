"""Any kind of table as a pandas DataFrame, remembering what the user labelled."""

import sys
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.util import find_spec
from os import PathLike
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.errors import TableError
from curvecheck.core.memory import check_fits
from curvecheck.core.types import Name, TableLike
from curvecheck.core.words import names
from curvecheck.tables.columns import kind_of
from curvecheck.tables.kinds import Kind


@dataclass(frozen=True)
class Frame:
    """Cells of any type. Without names or labels, columns or rows are matched by position."""

    cells: pd.DataFrame
    has_names: bool
    has_labels: bool
    kinds: Mapping[Name, Kind] = field(default_factory=dict)
    """Kinds known beforehand, for cells that only stand in for a larger table."""

    def kind(self, name: Name) -> Kind:
        return self.kinds.get(name) or kind_of(self.cells[name])


def as_frame(data: TableLike, argument: str = "data") -> Frame:
    if isinstance(data, Frame):
        return data
    cells, has_labels = _to_pandas(data, argument)
    if isinstance(cells.index, pd.MultiIndex):
        cells = cells.set_axis(cells.index.to_flat_index())
    columns = [column_name(name) for name in cells.columns.tolist()]
    if not all(isinstance(name, str | int) for name in cells.columns.tolist()):
        cells = cells.set_axis(columns, axis=1)
    if len(set(columns)) < len(columns):
        repeated = cells.columns[cells.columns.duplicated()].unique()
        raise TableError(f"{argument} has more than one column named {names(repeated)}; rename.")
    return Frame(cells, columns != list(range(len(columns))), has_labels)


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


def _to_pandas(data: TableLike, argument: str) -> tuple[pd.DataFrame, bool]:
    if isinstance(data, pd.DataFrame):
        return data, True
    if is_lazy_frame(data):
        return data.compute(), True
    if len(getattr(data, "shape", ())) == 2:
        check_fits(data.shape, f"The numbers of {argument}", "Pass fewer rows or columns.")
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
        columnar = _from_columnar(data)
        if columnar is not None:
            return columnar, False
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


def _from_columnar(data: Any) -> pd.DataFrame | None:
    """polars, Arrow and their kin, a column at a time so that polars needs no pyarrow."""
    import narwhals as nw

    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    columns: dict[str, Any] = {}
    for name, dtype in frame.schema.items():
        if isinstance(dtype, nw.Enum | nw.Categorical):
            declared = dtype.categories if isinstance(dtype, nw.Enum) else None
            columns[name] = pd.Categorical(frame[name].to_list(), declared)
        elif dtype == nw.String and find_spec("pyarrow"):  # no Python object for each cell
            columns[name] = frame[name].to_pandas().array
        else:
            columns[name] = frame[name].to_numpy()
    return pd.DataFrame(columns, copy=False)
