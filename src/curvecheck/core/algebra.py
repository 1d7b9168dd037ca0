"""Small pieces of linear algebra that several features need."""

import numpy as np

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array

EPSILON = float(np.finfo(np.float64).eps)


def as_divisor(sizes: Array) -> Array:
    """Ones in place of zeros, so that dividing leaves a constant column as it is."""
    return np.where(sizes > 0, sizes, 1)


def squared_norms(rows: Array) -> Array:
    return np.asarray(np.einsum("...j,...j->...", rows, rows))


def column_max(values: Array) -> Array:
    """``values.max(axis=0)``, which is slow on a narrow table unless rows are joined."""
    n, d = values.shape
    if not values.flags.c_contiguous or n < 64:
        return np.asarray(values.max(axis=0))
    stacked = values[: n - n % 64].reshape(-1, 64 * d).max(axis=0).reshape(64, d)
    return np.asarray(np.maximum(stacked, values[-64:]).max(axis=0))


def along_axes(values: Array, origin: Array, axes: Array) -> Array:
    """``(values - origin) @ axes``, a block at a time so that no centred copy is made."""
    blocks = row_blocks(len(values), values.shape[1], 2**16)
    return np.concatenate(list(map_blocks(lambda rows: (values[rows] - origin) @ axes, blocks)))


def count_by_row(marked: Array) -> Array:
    """``marked.sum(axis=1)``, and far faster than that on a narrow table with few marks."""
    n, d = marked.shape
    if not marked.any():
        return np.zeros(n, np.intp)
    return np.bincount(np.flatnonzero(marked) // d, minlength=n)


def ratio(gap: Array, error: Array) -> Array:
    """No difference is a ratio of zero, even where the error is zero too."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(gap == 0, 0, gap / error)
