"""Ranking one table's ordinary rows by how remote they are.

No detector finds these rows odd, but clumps of anomalies hide among them, each in its own company.
"""

from __future__ import annotations

import numpy as np

from curvecheck.core.algebra import squared_norms
from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array

_DRAWS, _ROWS_IN_A_DRAW = 8, 16


def reranked(pvalue: Array, kept: float, points: Array, shuffled: Array) -> Array:
    """The p-values over ``kept``, dealt out evenly in the order of the rows' remoteness."""
    rest = np.flatnonzero(pvalue > kept)
    remote = _remoteness(points, shuffled)[rest]
    _, place, ties = np.unique(-remote, return_inverse=True, return_counts=True)
    pvalue = pvalue.copy()
    pvalue[rest] = kept + (1 - kept) * (np.cumsum(ties) / max(1, len(rest)))[place]
    return pvalue


def _remoteness(points: Array, shuffled: Array) -> Array:
    """The distance to the nearest of 16 random rows, averaged over draws (Pang et al. 2015)."""
    size = min(_ROWS_IN_A_DRAW, len(shuffled) // 4)
    drawn = shuffled[: size * min(_DRAWS, len(shuffled) // size)]
    anchors = np.nan_to_num(points[drawn]).astype(np.float64)
    doubled, lengths = -2 * anchors, squared_norms(anchors)[:, None]

    def of_block(rows: slice) -> Array:
        part = points[rows].astype(np.float64)
        part[np.isnan(part)] = 0
        keys = doubled @ part.T
        keys += lengths
        own = np.flatnonzero((drawn >= rows.start) & (drawn < rows.stop))
        keys[own, drawn[own] - rows.start] = np.inf
        squared = keys.reshape(-1, size, len(part)).min(axis=1) + squared_norms(part)
        return np.asarray(np.sqrt(np.maximum(squared, 1e-6)).mean(axis=0))

    blocks = row_blocks(len(points), len(anchors), 2**16)
    return np.concatenate(list(map_blocks(of_block, blocks))).astype(np.float32)
