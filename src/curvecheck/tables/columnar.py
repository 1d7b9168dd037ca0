"""Arrow, polars and their kin as pandas DataFrames, with the types that pandas would give."""

import sys
from importlib.util import find_spec
from typing import Any

import pandas as pd

from curvecheck.core.types import Name
from curvecheck.tables.kinds import Kind


def from_columnar(data: Any) -> tuple[pd.DataFrame, dict[Name, Kind]] | None:
    """The cells, and the kinds that they no longer show. None if ``data`` is no such table."""
    import narwhals as nw

    arrow = sys.modules.get("pyarrow")
    if arrow is not None and isinstance(data, arrow.RecordBatchReader):
        data = data.read_all()
    if arrow is not None and isinstance(data, arrow.Table | arrow.RecordBatch):
        return data.to_pandas(date_as_object=False), {}
    frame = nw.from_native(data, pass_through=True)
    if isinstance(frame, nw.LazyFrame):
        frame = frame.collect()
    if not isinstance(frame, nw.DataFrame):
        return None
    # A column at a time, so that polars needs no pyarrow.
    columns: dict[str, Any] = {}
    kinds: dict[Name, Kind] = {}
    for name, dtype in frame.schema.items():
        if isinstance(dtype, nw.Enum | nw.Categorical):
            declared = dtype.categories if isinstance(dtype, nw.Enum) else None
            columns[name] = pd.Categorical(frame[name].to_list(), declared)
        elif dtype == nw.String and find_spec("pyarrow"):  # no Python object for each cell
            columns[name] = frame[name].to_pandas().array
        elif dtype.is_nested() or isinstance(dtype, nw.Int128 | nw.UInt128):
            columns[name] = pd.Series(frame[name].to_list(), dtype=object)
            kinds[name] = "unsupported type"
        elif isinstance(dtype, nw.Datetime) and dtype.time_zone:
            times = pd.to_datetime(frame[name].to_numpy(), utc=True)
            columns[name] = times.tz_convert(dtype.time_zone)
        else:
            columns[name] = frame[name].to_numpy()
    return pd.DataFrame(columns, copy=False), kinds


def with_dictionaries_as_categories(cells: pd.DataFrame) -> pd.DataFrame:
    arrow = sys.modules.get("pyarrow")
    if arrow is None:
        return cells
    for place, dtype in enumerate(cells.dtypes.tolist()):
        if isinstance(dtype, pd.ArrowDtype) and arrow.types.is_dictionary(dtype.pyarrow_dtype):
            cells = cells.copy(deep=False)
            cells.isetitem(place, arrow.array(cells.iloc[:, place].array).to_pandas().array)
    return cells
