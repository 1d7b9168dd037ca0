"""Results as plain JSON values."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr


def to_plain(value: Any) -> Any:
    """Dicts, lists, strings, finite numbers, booleans and None; NaN and infinity become None."""
    if isinstance(value, np.number | np.bool_ | np.str_):
        value = value.item()
    if value is None or value is pd.NA or value is pd.NaT:
        return None
    if isinstance(value, float):
        return value if math.isfinite(value) else None
    if type(value) is str or isinstance(value, int):
        return value
    if dataclasses.is_dataclass(value):
        public = [f.name for f in dataclasses.fields(value) if not f.name.startswith("_")]
        return {name: to_plain(getattr(value, name)) for name in public}
    if isinstance(value, xr.Dataset):
        return {str(name): to_plain(array.values) for name, array in value.variables.items()}
    if isinstance(value, pd.DataFrame):
        return to_plain(value.reset_index(allow_duplicates=True).to_dict("records"))
    if isinstance(value, Mapping):
        return {str(key): to_plain(item) for key, item in value.items()}
    if isinstance(value, xr.DataArray | pd.Index | pd.Series | np.ndarray):
        array = np.asarray(value)
        if array.dtype.kind in "biu" or (array.dtype.kind == "f" and np.isfinite(array).all()):
            return array.tolist()
        return to_plain((array.astype(str) if array.dtype.kind in "mM" else array).tolist())
    if isinstance(value, list | tuple):
        return [to_plain(item) for item in value]
    return str(value)
