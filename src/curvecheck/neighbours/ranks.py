"""Neighbours and ranks within a block of distances, with ties shared fairly."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from curvecheck.core.types import Array
from curvecheck.neighbours.distances import Space

_STRIPES, _MOST_COMPARED, _SHORT_ROW = 32, 48, 1500


class Pairs(NamedTuple):
    """Cells of a block, row by row."""

    row: Array
    column: Array


class Ranks(NamedTuple):
    """The first and last rank, from 1, of the points that tie with each one."""

    low: Array
    high: Array

    def membership(self, k: Array | int) -> Array:
        """Tied points share equally the places that are left among the k nearest."""
        return np.asarray(np.clip((k - self.low + 1) / (self.high - self.low + 1), 0, 1))


def nearest_by_tree(space: Space, rows: Array, k: int) -> tuple[Pairs, Ranks] | None:
    """Each row's k nearest without a block of distances; None with no tree, or with any tie."""
    if space.tree is None:
        return None
    distances, columns = space.tree.query(space.tree.data[rows], k + 2)  # itself, and one beyond
    squared = distances**2
    if (np.diff(squared) <= 2 * space.tolerance(rows[:, None], squared[:, 1:])).any():
        return None
    ranks = np.tile(np.arange(1, k + 1), len(rows))
    return Pairs(np.arange(len(rows)).repeat(k), columns[:, 1:-1].ravel()), Ranks(ranks, ranks)


@dataclass(frozen=True)
class Block:
    """Squared distances from the query ``rows`` to all rows of a space."""

    space: Space
    rows: Array
    squared: Array

    @classmethod
    def of(cls, space: Space, rows: Array) -> "Block":
        return cls(space, rows, space.block(rows))

    def kth_bound(self, k: int) -> Array:
        """At least each row's k-th distance, and not much more: cheaper than finding it."""
        b, n = self.squared.shape
        stripes = min(_STRIPES, n // (4 * k))
        least = self.squared
        if stripes > 1:
            least = least[:, : n - n % stripes].reshape(b, stripes, -1).min(axis=1)
        return np.partition(least, k - 1, axis=1)[:, k - 1]

    def nearest(self, k: int) -> Pairs:
        """Each row's k nearest with all that tie with them, and perhaps a few more."""
        bound = self.kth_bound(k)
        bound = bound + 2 * self.space.tolerance(self.rows, bound)
        return Pairs(*np.divmod(np.flatnonzero(self.squared <= bound[:, None]), self.space.n))

    def ranks_of_nearest(self, near: Pairs) -> Ranks:
        """For the output of ``nearest``, which holds everything that these cells rank behind."""
        counts = np.bincount(near.row)
        if counts.max() > _MOST_COMPARED:
            return self.consume_ranks([near])[0]
        values = self.squared[near]
        table = np.full((len(counts), counts.max()), np.inf)
        table[np.arange(counts.max()) < counts[:, None]] = values
        slack, rivals = self.space.tolerance(self.rows[near.row], values), table[near.row]
        below, up_to = rivals < (values - slack)[:, None], rivals <= (values + slack)[:, None]
        return Ranks(below.sum(axis=1) + 1, up_to.sum(axis=1))

    def consume_ranks(self, wanted: Sequence[Pairs]) -> list[Ranks]:
        """Ranks of the wanted cells, every row having some. This scrambles the block."""
        row, column = (np.concatenate(parts) for parts in zip(*wanted, strict=True))
        order = np.argsort(row, kind="stable")
        row = row[order]
        values = self.squared[row, column[order]]
        slack = self.space.tolerance(self.rows[row], values)
        limits = np.column_stack([values - slack, np.nextafter(values + slack, np.inf)])
        count_below = self._bisect_all if self.space.n <= _SHORT_ROW else self._search_each
        found = count_below(row, limits)
        restored = np.empty_like(found)
        restored[order] = found
        parts = np.split(restored, np.cumsum([len(pairs.row) for pairs in wanted])[:-1])
        return [Ranks(part[:, 0] + 1, part[:, 1]) for part in parts]

    def _search_each(self, row: Array, limits: Array) -> Array:
        """Row by row, sorting only the distances up to its farthest limit."""
        starts = np.searchsorted(row, np.arange(len(self.rows) + 1))
        found = np.empty(limits.shape, np.intp)
        lines = self._up_to(np.maximum.reduceat(limits[:, 1], starts[:-1]))
        for line, start, stop in zip(lines, starts[:-1].tolist(), starts[1:].tolist(), strict=True):
            line.sort()
            found[start:stop] = line.searchsorted(limits[start:stop])
        return found

    def _bisect_all(self, row: Array, limits: Array) -> Array:
        """All rows at once: on short rows, a loop over them costs more than a full sort."""
        self.squared.sort(axis=1)
        cells, span = self.squared.ravel(), self.space.n
        first = (row * span)[:, None]
        place = np.repeat(first, 2, axis=1)
        while half := span // 2:
            place += half * (cells[half - 1 :].take(place) < limits)
            span -= half
        return np.asarray(place - first)  # a row's last cell, itself, is never below a limit

    def _up_to(self, limits: Array) -> Iterator[Array]:
        """For each row, its distances below its limit, and perhaps others, in any order."""
        within, n = self.squared < limits[:, None], self.space.n
        if np.count_nonzero(within) < within.size // 8:
            cells = np.flatnonzero(within)
            values = self.squared.ravel()[cells]
            edges = cells.searchsorted(n * np.arange(len(limits) + 1)).tolist()
            yield from (values[start:stop] for start, stop in itertools.pairwise(edges))
            return
        for line, inside in zip(self.squared, within, strict=True):
            count = np.count_nonzero(inside)
            if count < 0.8 * n:
                line.partition(count)
            yield line[:count] if count < 0.8 * n else line

    def all_ranks(self) -> Ranks:
        """Of every cell; a row itself has rank n. Where nothing ties, ``high is low``."""
        b, n = self.squared.shape
        order = np.argsort(self.squared, axis=1)
        order += n * np.arange(b)[:, None]
        ordered = self.squared.ravel()[order]
        places = np.broadcast_to(np.arange(1, n + 1, dtype=np.int32), (b, n))

        def unsorted(ranks: Array) -> Array:
            restored = np.empty(b * n, np.int32)
            restored[order] = ranks
            return restored.reshape(b, n)

        gaps = np.diff(ordered, axis=1)
        if (gaps.min(axis=1) > self.space.tolerance(self.rows, ordered[:, -2])).all():
            ranks = unsorted(places)
            return Ranks(ranks, ranks)
        apart = np.ones((b, n + 1), bool)
        apart[:, 1:-1] = gaps > self.space.tolerance(self.rows[:, None], ordered[:, :-1])
        low = np.maximum.accumulate(np.where(apart[:, :-1], places, 0), axis=1)
        high = np.minimum.accumulate(np.where(apart[:, 1:], places, n)[:, ::-1], axis=1)[:, ::-1]
        return Ranks(unsorted(low), unsorted(high))
