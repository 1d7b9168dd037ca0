"""What a table's numeric columns look like, in a size that does not grow with its rows."""

from __future__ import annotations

import functools
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array

SLICES = 200


@dataclass(frozen=True)
class Distribution:
    """Of ``n`` rows, by column: how many are ``present``, and the means of 200 equal slices of its
    sorted values. ``correlation`` is Spearman's, among the columns at ``correlated``."""

    n: int
    present: Array
    slices: Array
    correlated: tuple[int, ...]
    correlation: Array

    @classmethod
    def of(cls, values: Array, correlated: Sequence[int]) -> Distribution:
        columns = np.array(values.T, order="C")
        seen = np.isfinite(columns)
        present = np.count_nonzero(seen, axis=1)
        columns[~seen] = np.inf  # sorts last like NaN, and several times faster
        slices, ranks = np.zeros((len(columns), SLICES)), np.zeros(columns.shape)

        def summarise(block: slice) -> None:
            for position in block.start + np.flatnonzero(present[block]):
                rows = np.argsort(columns[position])[: present[position]]
                ordered = columns[position][rows]
                slices[position] = _slice_means(ordered)
                ranks[position][rows] = mid_ranks(ordered) - 0.5

        list(map_blocks(summarise, row_blocks(len(columns), len(values), 2**16)))
        ranks, seen = ranks[list(correlated)], seen[list(correlated)]
        products = ranks @ ranks.T
        # Over the rows that have both columns.
        squares = np.diag(products)[:, None] if seen.all() else ranks**2 @ seen.T
        correlation = products / np.maximum(np.sqrt(squares * squares.T), 1e-300)
        return cls(len(values), present, slices, tuple(correlated), correlation.round(9))


def mid_ranks(ordered: Array) -> Array:
    """For sorted values, the share below each, with ties counting half."""
    n, changes = len(ordered), ordered[1:] != ordered[:-1]
    if changes.all():
        return np.asarray((np.arange(n) + 0.5) / n)
    edges = np.concatenate([[0], np.flatnonzero(changes) + 1, [n]])
    return np.repeat((edges[:-1] + edges[1:]) / (2 * n), edges[1:] - edges[:-1])


def _slice_means(ordered: Array) -> Array:
    middle = ordered[len(ordered) // 2]
    rows, weights, starts = _pieces(len(ordered))
    return np.asarray(middle + np.add.reduceat((ordered - middle)[rows] * weights, starts))


@functools.lru_cache(maxsize=4)
def _pieces(n: int) -> tuple[Array, Array, Array]:
    """Each piece's row and weight, and each slice's first piece.

    Cuts fall at every row's and every slice's edge, so a wild value spoils only its own slice.
    """
    of_slices = np.arange(SLICES) * n
    edges = np.sort(np.append(np.arange(n + 1) * SLICES, of_slices[of_slices % SLICES > 0]))
    return edges[:-1] // SLICES, np.diff(edges) / n, edges.searchsorted(of_slices)
