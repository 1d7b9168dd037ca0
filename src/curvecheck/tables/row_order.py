"""Holding a dask chunk to one order of rows.

After a merge or a shuffle, each compute may give a chunk's rows in another order, under a fresh
index. So the first compute leaves a pin, and later ones are put back in the order that it shows.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curvecheck.core.errors import TableError
from curvecheck.core.types import Array, Name
from curvecheck.tables.census import factorized

# Sums taken in another order differ in their last bits.
_DROPPED_BITS = np.uint64(24)
_MIXER = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True)
class Pin:
    hashes: Array
    labels: pd.Index


def pin_of(cells: pd.DataFrame, names: Sequence[Name]) -> Pin:
    """Rows that agree in the columns ``names`` can stand in for each other."""
    hashes = np.zeros(len(cells), np.uint64)
    for name in names:
        hashes ^= _bits(cells[name])
        hashes *= _MIXER
        hashes ^= hashes >> np.uint64(32)
    return Pin(hashes, cells.index)


def as_pinned(cells: pd.DataFrame, names: Sequence[Name], pin: Pin) -> pd.DataFrame:
    hashes = pin_of(cells, names).hashes
    if np.array_equal(hashes, pin.hashes):
        return cells.set_axis(pin.labels)
    now, then = np.argsort(hashes, kind="stable"), np.argsort(pin.hashes, kind="stable")
    if not np.array_equal(hashes[now], pin.hashes[then]):
        raise TableError(
            "This dask table gave other rows in a partition when it was computed again, as "
            "after an unseeded sample or a repartitioned merge. Call .persist() on it first."
        )
    positions = np.empty_like(now)
    positions[then] = now
    return cells.iloc[positions].set_axis(pin.labels)


def _bits(column: pd.Series) -> Array:
    if column.dtype.kind == "f":
        values = column.to_numpy(np.float64, na_value=np.nan)
        return np.asarray(values.view(np.uint64) >> _DROPPED_BITS)
    if column.dtype.kind in "biu":
        return np.asarray(column.to_numpy(np.int64, na_value=-1).view(np.uint64))
    codes, distinct = factorized(column)
    words = np.array([*map(str, distinct), ""], object)
    return np.asarray(pd.util.hash_array(words, categorize=False)[codes])
