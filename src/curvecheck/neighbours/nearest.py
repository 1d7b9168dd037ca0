"""The nearest rows of one table to each row of another."""

import numpy as np

from curvecheck.core.algebra import squared_norms
from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array

_TIE_BREAK = 1e-7


def nearest(points: Array, anchors: Array, k: int = 1) -> Array:
    """For each point, the positions of its ``k`` nearest anchors, in no order.

    A point's missing cells do not count. An earlier anchor wins a tie, whatever the rounding.
    """
    anchors, missing = np.nan_to_num(anchors).astype(np.float64), np.isnan(points)
    gappy = np.flatnonzero(missing.any(axis=0))
    # One product gives the squared distances, less each point's own squared length.
    lengths = squared_norms(anchors) + _TIE_BREAK * np.arange(len(anchors))
    factors = np.column_stack([-2 * anchors, -(anchors[:, gappy] ** 2), lengths]).T
    terms = np.column_stack([np.where(missing, 0, points), missing[:, gappy], np.ones(len(points))])

    def of_block(rows: slice) -> Array:
        keys = terms[rows] @ factors
        chosen = keys.argmin(axis=1)[:, None] if k == 1 else keys.argpartition(k - 1, axis=1)[:, :k]
        return np.asarray(chosen)

    found = map_blocks(of_block, row_blocks(len(points), len(anchors), 2**17))
    return np.concatenate([np.empty((0, k), np.intp), *found])
