"""Neighbours and ranks within a block of distances, with ties shared fairly."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from curvecheck.core.types import Array
from curvecheck.neighbours.distances import Space

_STRIPES, _MOST_COMPARED, _CROWDED, _SHORT_ROW = 32, 48, 16, 2500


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
    """Squared distances from the query ``rows`` to all rows of a space, or to its ``columns``."""

    space: Space
    rows: Array
    squared: Array
    columns: Array | None = None

    @classmethod
    def of(cls, space: Space, rows: Array) -> "Block":
        return cls(space, rows, space.block(rows))

    @property
    def width(self) -> int:
        return int(self.squared.shape[1])

    def _values(self, row: Array, column: Array) -> Array:
        if self.columns is not None:
            places = np.zeros(self.space.n, np.intp)
            places[self.columns] = np.arange(self.width)
            column = places[column]
        return np.asarray(self.squared.ravel().take(row * self.width + column))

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
        row, place = np.divmod(np.flatnonzero(self.squared <= bound[:, None]), self.width)
        return Pairs(row, place if self.columns is None else self.columns[place])

    def ranks_of_nearest(self, near: Pairs) -> Ranks:
        """For the output of ``nearest``, which holds everything that these cells rank behind."""
        counts = np.bincount(near.row)
        if counts.max() > _MOST_COMPARED:
            return self.consume_ranks([near])[0]
        values = self._values(*near)
        table = padded(values, counts)
        slack, rivals = self.space.tolerance(self.rows[near.row], values), table[near.row]
        below, up_to = rivals < (values - slack)[:, None], rivals <= (values + slack)[:, None]
        return Ranks(below.sum(axis=1) + 1, up_to.sum(axis=1))

    def consume_ranks(self, wanted: Sequence[Pairs]) -> list[Ranks]:
        """Ranks of the wanted cells, every row having some. This scrambles the block."""
        row, column = (np.concatenate(parts) for parts in zip(*wanted, strict=True))
        order = np.argsort(row, kind="stable")
        row = row[order]
        values = self._values(row, column[order])
        slack = self.space.tolerance(self.rows[row], values)
        limits = np.column_stack([values - slack, np.nextafter(values + slack, np.inf)])
        found = self._count_below(row, limits)
        restored = np.empty_like(found)
        restored[order] = found
        parts = np.split(restored, np.cumsum([len(pairs.row) for pairs in wanted])[:-1])
        return [Ranks(part[:, 0] + 1, part[:, 1]) for part in parts]

    def _count_below(self, row: Array, limits: Array) -> Array:
        """Only the cells below a row's farthest limit are sorted: apart if few, else in place."""
        starts = np.searchsorted(row, np.arange(len(self.rows)))
        within = self.squared < np.maximum.reduceat(limits[:, 1], starts)[:, None]
        counts = np.bitwise_count(np.packbits(within, axis=1)).sum(axis=1, dtype=np.int32)
        is_crowded = counts > self.width // _CROWDED
        found, asked = np.empty(limits.shape, np.intp), is_crowded[row]
        if not is_crowded.all():
            within[is_crowded] = False
            few = padded(self.squared.ravel()[np.flatnonzero(within)], counts * ~is_crowded)
            few.sort(axis=1)
            found[~asked] = _bisect(few, row[~asked], limits[~asked])
        if is_crowded.any():
            _sort_heads(self.squared, counts * is_crowded)
            found[asked] = _bisect(self.squared, row[asked], limits[asked])
        return found

    def all_ranks(self) -> Ranks:
        """Of every cell; a row itself has rank n. Where nothing ties, ``high is low``."""
        b, n = self.squared.shape
        order, ordered, gaps = _sorted_cells(self.squared)
        places = np.broadcast_to(np.arange(1, n + 1, dtype=np.int32), (b, n))

        def unsorted(ranks: Array) -> Array:
            restored = np.empty(b * n, np.int32)
            restored[order] = ranks
            return restored.reshape(b, n)

        if (gaps.min(axis=1) > self.space.tolerance(self.rows, ordered[:, -2])).all():
            ranks = unsorted(places)
            return Ranks(ranks, ranks)
        apart = np.ones((b, n + 1), bool)
        apart[:, 1:-1] = gaps > self.space.tolerance(self.rows[:, None], ordered[:, :-1])
        low = np.maximum.accumulate(np.where(apart[:, :-1], places, 0), axis=1)
        high = np.minimum.accumulate(np.where(apart[:, 1:], places, n)[:, ::-1], axis=1)[:, ::-1]
        return Ranks(unsorted(low), unsorted(high))


def padded(values: Array, counts: Array) -> Array:
    """Rows of ``counts`` values, each followed by at least one infinity."""
    filled = np.arange(counts.max(initial=0) + 1) < counts[:, None]
    table = np.full(filled.shape, np.inf)
    table[filled] = values
    return table


def _sort_heads(table: Array, counts: Array) -> None:
    """Each row's ``counts`` least cells come first, in order."""
    width = table.shape[1]
    if width <= _SHORT_ROW:  # a loop over the rows would cost more than sorting them whole
        table.sort(axis=1)
        return
    for row in np.flatnonzero(counts):
        line, count = table[row], counts[row]
        if count < 0.8 * width:
            line.partition(count)
            line = line[:count]
        line.sort()


def _bisect(table: Array, row: Array, limits: Array) -> Array:
    """How many cells of ``row`` are below each limit. Those must come first, and not fill it."""
    cells, span = table.ravel(), table.shape[1]
    first = (row * span)[:, None]
    place = np.repeat(first, 2, axis=1)
    while half := span // 2:
        place += half * (cells[half - 1 :].take(place) < limits)
        span -= half
    return np.asarray(place - first)


def _sorted_cells(squared: Array) -> tuple[Array, Array, Array]:
    """Row by row in rising order: the cells' flat positions, their values and the steps between.

    A sort is three times as fast as an argsort, so each value carries its column in its last bits.
    Rows in which those bits mattered are sorted again.
    """
    b, n = squared.shape
    last_bits, starts = (1 << n.bit_length()) - 1, n * np.arange(b)[:, None]
    order = squared.view(np.int64) & ~last_bits
    order |= np.arange(n)
    order.sort(axis=1)
    order &= last_bits
    order += starts
    ordered = squared.ravel().take(order)
    gaps = np.diff(ordered, axis=1)
    for row in np.flatnonzero(gaps.min(axis=1) < 0):
        again = ordered[row].argsort(kind="stable")
        order[row], ordered[row] = order[row, again], ordered[row, again]
        gaps[row] = np.diff(ordered[row])
    return order, ordered, gaps
