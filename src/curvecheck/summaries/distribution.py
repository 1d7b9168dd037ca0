"""What a table's numeric columns look like, in a size that does not grow with its rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array

_SLICES = 200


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
        columns = np.where(np.isfinite(values), values, np.nan).T
        order = np.argsort(columns, axis=1)
        present = np.count_nonzero(~np.isnan(columns), axis=1)
        slices, ranks = np.zeros((len(columns), _SLICES)), np.zeros(columns.shape)
        for position in np.flatnonzero(present):
            rows = order[position, : present[position]]
            ordered = columns[position, rows]
            slices[position] = _slice_means(ordered)
            ranks[position, rows] = mid_ranks(ordered) - 0.5
        ranks, seen = ranks[list(correlated)], ~np.isnan(columns[list(correlated)])
        squares = ranks**2 @ seen.T  # over the rows that have both columns
        correlation = ranks @ ranks.T / np.maximum(np.sqrt(squares * squares.T), 1e-300)
        return cls(len(values), present, slices, tuple(correlated), correlation.round(9))


def mid_ranks(ordered: Array) -> Array:
    """For sorted values, the share below each, with ties counting half."""
    return np.asarray(
        (ordered.searchsorted(ordered) + ordered.searchsorted(ordered, "right"))
        / (2 * len(ordered))
    )


def _slice_means(ordered: Array) -> Array:
    # Cut at every row's and every slice's edge, so that a wild value spoils only its own slice.
    n = len(ordered)
    edges = np.union1d(np.arange(n + 1) * _SLICES, np.arange(_SLICES + 1) * n)
    middle = ordered[n // 2]
    parts = (ordered - middle)[edges[:-1] // _SLICES] * np.diff(edges)
    return np.asarray(middle + np.bincount(edges[:-1] // n, parts) / n)
