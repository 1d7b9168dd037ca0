"""Columns judged by how common each value is: text, two-valued numbers and constants."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvecheck.core.privacy import LEAST_ROWS, is_hashed, level_hash, stored_level
from curvecheck.core.types import Array, Name
from curvecheck.tables.table import Table

UNSEEN, MISSING = -1, -2
_SAME = 1e-12
_MOST_LISTED = 1000


@dataclass(frozen=True)
class Levels:
    """The levels of one column, commonest first. ``unlisted`` rows hold levels too rare to list.

    A level that could identify a row is held as its hash. Where the list ``is_closed``, a new
    level breaks a rule.
    """

    column: Name
    values: tuple[str | float, ...]
    counts: Array
    unlisted: int = 0
    is_closed: bool = False

    @classmethod
    def of_text(cls, column: Name, counts: Mapping[str, int]) -> Levels:
        """Where some levels are rare, others are likely to have been missed."""
        stored = [(-n, stored_level(level, n, len(counts))) for level, n in counts.items()]
        negated, values = zip(*sorted(stored)[:_MOST_LISTED], strict=True)
        unlisted = sum(counts.values()) + sum(negated)
        is_closed = min(counts.values()) >= LEAST_ROWS and not unlisted
        return cls(column, values, -np.array(negated), unlisted, is_closed)

    @classmethod
    def of_numbers(cls, column: Name, counts: Mapping[float, int], is_closed: bool) -> Levels:
        ranked = sorted(counts, key=lambda value: -counts[value])
        values = tuple(v if counts[v] >= LEAST_ROWS else _number_hash(v) for v in ranked)
        return cls(column, values, np.array([counts[v] for v in ranked]), 0, is_closed)

    @property
    def named(self) -> list[str | float]:
        """The levels that may be shown."""
        return [value for value in self.values if not is_hashed(value)]

    @property
    def n(self) -> int:
        return int(self.counts.sum()) + self.unlisted

    @property
    def singletons(self) -> int:
        return int((self.counts == 1).sum()) + self.unlisted

    def cells(self, table: Table) -> Array:
        if self.column in table.categories:
            return np.asarray(table.categories[self.column], object)
        return table.values[:, table.columns.index(self.column)]

    def codes(self, table: Table) -> Array:
        """Each row's place in ``values``, or UNSEEN or MISSING."""
        if self.column in table.categories:
            levels = table.categories[self.column]
            places = [self._place(level) for level in levels.categories.tolist()]
            return np.asarray(np.array([*places, MISSING])[levels.codes])
        cells = self.cells(table)
        codes = np.where(np.isfinite(cells), UNSEEN, MISSING)
        for place, value in enumerate(self.values):
            if isinstance(value, str):
                matches = [v for v in np.unique(cells[codes == UNSEEN]) if _number_hash(v) == value]
                codes[np.isin(cells, matches)] = place
            else:
                with np.errstate(over="ignore"):
                    codes[same(cells, np.array(value)) | (cells == np.float32(value))] = place
        return codes

    def _place(self, level: str) -> int:
        if level in self._places:
            return self._places[level]
        return self._places.get(level_hash(level), UNSEEN)

    def pvalues(self, codes: Array, fitted: bool) -> Array:
        """The chance of a level at least this rare. A ``fitted`` row does not count itself."""
        return self._chances[int(fitted)][codes]  # type: ignore[no-any-return]

    @cached_property
    def _places(self) -> dict[object, int]:
        return {value: place for place, value in enumerate(self.values)}

    @cached_property
    def _chances(self) -> Array:
        ascending = np.sort(self.counts)
        rows_up_to = np.append(0, np.cumsum(ascending)) + self.unlisted
        own = np.append(self.counts, [0, 0])
        # A new row raises its level's count by one, so an unseen level ranks with the singletons.
        new = (rows_up_to[ascending.searchsorted(own + 1, "right")] + 1) / (self.n + 1)
        old = rows_up_to[ascending.searchsorted(np.maximum(own, 1), "right")] / self.n
        chances = np.stack([new, old])
        chances[:, MISSING] = 1
        return chances


def _number_hash(value: float) -> str:
    with np.errstate(over="ignore"):
        return level_hash(str(np.float32(value + 0.0)))


def same(first: Array, second: Array) -> Array:
    """Equal but for floating-point error."""
    return np.asarray(np.abs(first - second) <= _SAME * np.abs(second))
