"""Type aliases used across the package."""

from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

Array: TypeAlias = NDArray[Any]
Name: TypeAlias = str | int
"""A column's name; columns of an array are named by position, from 0."""
TableLike: TypeAlias = Any
"""pandas, polars, Arrow, a 2-D array or list, a 2-D DataArray or a Dataset of columns."""
NanPolicy: TypeAlias = Literal["raise", "omit"]
Seed: TypeAlias = int | np.random.Generator | None
Options: TypeAlias = dict[str, Any]
