"""The nearest rows of one table to each row of another."""

import numpy as np

from curvecheck.core.algebra import squared_norms
from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array

_TIE_BREAK = 1e-7


def _ranking_keys(points: Array, anchors: Array) -> Array:
    """Squared distances less each point's own squared length, which changes no row's order.

    A point's missing cells do not count. An earlier anchor wins a tie, whatever the rounding.
    """
    anchors, missing = np.nan_to_num(anchors).astype(np.float64), np.isnan(points)
    keys = np.where(missing, 0, points).astype(np.float64) @ (-2 * anchors.T)
    keys += squared_norms(anchors) + _TIE_BREAK * np.arange(len(anchors))
    if missing.any():
        keys -= missing @ anchors.T**2
    return np.asarray(keys)


def nearest(points: Array, anchors: Array, k: int = 1) -> Array:
    """For each point, the positions of its ``k`` nearest anchors, in no order."""

    def of_block(rows: slice) -> Array:
        keys = _ranking_keys(points[rows], anchors)
        return keys.argmin(axis=1)[:, None] if k == 1 else keys.argpartition(k - 1, axis=1)[:, :k]

    found = map_blocks(of_block, row_blocks(len(points), len(anchors), 2**17))
    return np.concatenate([np.empty((0, k), np.intp), *found])
