"""Scores of how well a map keeps each row's neighbours, and what a random map would score."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvecheck.core.types import Array
from curvecheck.neighbours.ranks import Pairs, Ranks

_EVERY_K_UP_TO, _CURVE_POINTS = 500, 160


def _worst_penalty(n: int, k: Array) -> Array:
    return np.asarray(np.where(2 * k < n, k * (2 * n - 3 * k - 1), (n - k) * (n - k - 1)) / 2)


def _worst_rank_error(n: int, k: Array) -> Array:
    ranks = np.arange(1, k.max() + 1)
    return np.cumsum(np.abs(n - 2 * ranks + 1) / ranks)[k - 1]  # type: ignore[no-any-return]


@dataclass(frozen=True)
class Neighbours:
    """The nearest ``pairs`` of one space, ranked there and in the other. Scores are (rows, k)."""

    pairs: Pairs
    own: Ranks
    other: Ranks
    k: Array
    n: int

    @cached_property
    def _members(self) -> Array:
        return self.own.membership(self.k[:, None])

    def _sum(self, terms: Array) -> Array:
        starts = np.flatnonzero(np.diff(self.pairs.row, prepend=-1))
        return np.add.reduceat(terms, starts, axis=1).T

    def faithfulness(self) -> Array:
        """Trustworthiness for the map's neighbours; continuity for the data's."""
        penalty = self._sum(self._members * np.maximum(self.other.low - self.k[:, None], 0))
        return np.asarray(1 - penalty / _worst_penalty(self.n, self.k))

    def recall(self) -> Array:
        shared = np.minimum(self._members, self.other.membership(self.k[:, None]))
        return np.asarray(np.minimum(1, self._sum(shared) / self.k))

    def rank_error(self) -> Array:
        """Lee and Verleysen's mean relative rank error."""
        place = (self.own.low + np.minimum(self.own.high, self.k[:, None])) / 2
        errors = self._members * np.abs(self.other.low - self.own.low) / place
        return np.asarray(np.minimum(1, self._sum(errors) / _worst_rank_error(self.n, self.k)))

    def hit(self, codes: Array, rows: Array) -> Array:
        alike = codes[rows][self.pairs.row] == codes[self.pairs.column]
        return np.asarray(self._sum(self._members * alike) / self.k)


def chance_faithfulness(ranks: Ranks, k: Array) -> Array:
    """For each row, if neighbours were picked at random. Ties in ``ranks`` raise it."""
    n = ranks.low.shape[1]
    beyond = [np.maximum(ranks.low - size, 0).sum(axis=1) - (n - size) for size in k]
    return np.asarray(1 - np.transpose(beyond) * k / (n - 1) / _worst_penalty(n, k))


def chance_rank_error(n: int, k: Array) -> Array:
    r = np.arange(1, k.max() + 1)
    mean_gap = (r * (r - 1) + (n - 1 - r) * (n - r)) / (2 * (n - 1))
    return np.asarray(np.cumsum(mean_gap / r)[k - 1] / _worst_rank_error(n, k))


class RecallCurve:
    """R_NX (Lee et al. 2013): recall at every K, rescaled so that chance is 0 and perfect is 1.

    Past 500 rows it is taken at K spaced evenly on a log scale, and its area by interpolation.
    """

    def __init__(self, n: int) -> None:
        every = np.arange(1, n - 1)
        spaced = np.geomspace(1, n - 2, _CURVE_POINTS).round().astype(int)
        self.n, self.sizes = n, every if n <= _EVERY_K_UP_TO else np.unique(spaced)
        self._first_reaching = np.searchsorted(self.sizes, np.arange(n + 1))
        place = np.interp(every, self.sizes, np.arange(len(self.sizes)))
        left, count = place.astype(int), len(self.sizes) + 1
        weights = np.bincount(left, (1 - place % 1) / every, count)
        weights += np.bincount(left + 1, place % 1 / every, count)
        self.area_weights = weights[:-1] / weights.sum()

    def of(self, data: Ranks, map: Ranks) -> Array:
        """Each row's curve."""
        b, width = len(data.low), len(self.sizes) + 1
        whole = self._first_reaching.take(np.maximum(data.high, map.high))
        shared = np.array([np.bincount(row, minlength=width) for row in whole]).cumsum(axis=1)
        if data.low is not data.high or map.low is not map.high:
            # A tied pair is a part member at each K between its lowest and highest ranks.
            begins = self._first_reaching[np.maximum(data.low, map.low)].ravel()
            spans = whole.ravel() - begins
            cells, partial = np.flatnonzero(spans), np.zeros(b * width)
            for step in range(spans.max()):
                cells = cells[spans[cells] > step]
                place = begins[cells] + step
                parts = (
                    Ranks(r.low.ravel()[cells], r.high.ravel()[cells]).membership(self.sizes[place])
                    for r in (data, map)
                )
                partial += np.bincount(
                    cells // self.n * width + place, np.minimum(*parts), b * width
                )
            shared = shared + partial.reshape(b, width)
        return np.asarray(
            ((self.n - 1) * shared[:, :-1] / self.sizes - self.sizes) / (self.n - 1 - self.sizes)
        )
