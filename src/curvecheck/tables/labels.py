"""Row labels: those that a file stored as a column, and a form that any file can store."""

import re

import numpy as np
import pandas as pd

_STORED_INDEX = re.compile(r"__index_level_\d+__|__null_dask_index__")


def with_stored_index(cells: pd.DataFrame) -> pd.DataFrame:
    """The columns in which pandas and dask save an unnamed index, as the index again."""
    stored = [name for name in cells.columns.tolist() if _is_stored(name)]
    if stored:
        cells = cells.set_index(stored)
    if any(map(_is_stored, cells.index.names)):
        cells = cells.rename_axis(
            [None if _is_stored(name) else name for name in cells.index.names]
        )
    return cells


def _is_stored(name: object) -> bool:
    return isinstance(name, str) and _STORED_INDEX.fullmatch(name) is not None


def storable(labels: pd.Index) -> pd.Index:
    """Dates of any type as NumPy's, which netCDF and Zarr hold. Times with a zone are in UTC."""
    if isinstance(labels.dtype, np.dtype) and labels.dtype.kind != "O":
        return labels
    if isinstance(labels, pd.PeriodIndex):
        return labels.to_timestamp()
    labels = labels.astype(object)
    if labels.inferred_type in ("datetime", "date"):
        return pd.to_datetime(labels, utc=True).tz_localize(None)
    return labels
