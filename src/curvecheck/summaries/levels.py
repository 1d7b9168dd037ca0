"""Columns judged by how common each value is: text, two-valued numbers and constants."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvecheck.core.types import Array, Name
from curvecheck.tables.table import Table

UNSEEN, MISSING = -1, -2
_SAME = 1e-12


@dataclass(frozen=True)
class Levels:
    """The levels of one column, commonest first. ``unlisted`` rows hold levels too rare to list."""

    column: Name
    values: tuple[str, ...] | tuple[float, ...]
    counts: Array
    unlisted: int = 0

    @property
    def n(self) -> int:
        return int(self.counts.sum()) + self.unlisted

    @property
    def singletons(self) -> int:
        return int((self.counts == 1).sum()) + self.unlisted

    @property
    def is_closed(self) -> bool:
        """No level occurs just once, so a new one breaks a rule."""
        return not self.singletons

    def cells(self, table: Table) -> Array:
        if self.column in table.categories:
            return np.asarray(table.categories[self.column], object)
        return table.values[:, table.columns.index(self.column)]

    def codes(self, table: Table) -> Array:
        """Each row's place in ``values``, or UNSEEN or MISSING."""
        if self.column in table.categories:
            levels = table.categories[self.column]
            places = [self._places.get(level, UNSEEN) for level in levels.categories.tolist()]
            return np.asarray(np.array([*places, MISSING])[levels.codes])
        cells = self.cells(table)
        codes = np.where(np.isfinite(cells), UNSEEN, MISSING)
        for place, value in enumerate(np.array(self.values)):
            with np.errstate(over="ignore"):
                codes[same(cells, value) | (cells == np.float32(value))] = place
        return codes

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


def same(first: Array, second: Array) -> Array:
    """Equal but for floating-point error."""
    return np.asarray(np.abs(first - second) <= _SAME * np.abs(second))
