"""The past batches, and one column's course through them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from curvecheck.core.privacy import is_hashed
from curvecheck.core.types import Array, Name
from curvecheck.gates.batches.cutting import MOST_BATCHES
from curvecheck.gates.batches.summary import DAY, WHOLE, BatchSummary, Part, level_key
from curvecheck.gates.limits.forecast import Clock
from curvecheck.summaries.distribution import Distribution

PICTURED_BATCHES = 7
_WEEK = 7
_CYCLES = {3600.0: 24, DAY: _WEEK, 7 * DAY: 0, 30.44 * DAY: 12, 91.31 * DAY: 4, 365.25 * DAY: 0}
"""The usual steps between batches, in seconds, and how many of each make a cycle."""


@dataclass(frozen=True)
class History:
    """Summaries of the latest batches, oldest first.

    ``every`` is the period that a table was cut by. If it ``is_guessed``, the batches that come
    may be of another length.
    """

    batches: tuple[BatchSummary, ...]
    every: str | None = None
    is_guessed: bool = False

    @classmethod
    def of(cls, batches: Sequence[BatchSummary], **how: Any) -> History:
        older = [batch.without_pictures() for batch in batches[-MOST_BATCHES:-PICTURED_BATCHES]]
        return cls((*older, *batches[-PICTURED_BATCHES:]), **how)

    def __len__(self) -> int:
        return len(self.batches)

    def parts(self, group: str) -> list[Part | None]:
        return [batch.parts.get(group) for batch in self.batches]

    def course(self, group: str, name: Name) -> Course:
        if (group, name) not in self._courses:
            parts = self.parts(group)
            columns = [part.columns.get(name) if part else None for part in parts]
            pairs = zip(parts, columns, strict=True)
            sizes = [p.n if p and c and (c.present or not c.shape) else 0 for p, c in pairs]
            self._courses[group, name] = Course(columns, np.array(sizes, float))
        return self._courses[group, name]

    @cached_property
    def _courses(self) -> dict[tuple[str, Name], Course]:
        return {}

    @cached_property
    def n_rows(self) -> Array:
        return np.array([batch.n_rows for batch in self.batches], float)

    def clock(self, time: Name | None, now: float | None) -> Clock:
        """Undated batches are a step apart, and the next may be any day of the week."""
        n = len(self)
        middles = self.course(WHOLE, time).shapes("middle") if time is not None else np.zeros(n)
        steps = np.diff(middles)
        if n < 2 or not (steps > 0).all():
            return Clock(tuple(range(n)), tuple(range(n, n + _WEEK)), _WEEK)
        step = float(np.median(steps))
        nearest = min(_CYCLES, key=lambda usual: abs(np.log(usual / step)))
        step, cycle = (nearest, _CYCLES[nearest]) if 0.8 < nearest / step < 1.25 else (step, 0)
        past = np.append(0, np.maximum(np.round(steps / step), 1).clip(max=1000).cumsum())
        ahead = 0 if now is None else min(round((now - middles[-1]) / step), 1000)
        aheads = [ahead] if ahead > 0 else range(1, max(cycle, 1) + 1)
        last = int(past[-1])
        return Clock(tuple(past.astype(int).tolist()), tuple(last + k for k in aheads), cycle)

    def changed(self, change: Callable[[str, Part], Part]) -> History:
        """With ``change(group, part)`` for each part of each batch."""
        batches = (
            replace(
                batch, parts={group: change(group, part) for group, part in batch.parts.items()}
            )
            for batch in self.batches
        )
        return replace(self, batches=tuple(batches))


@dataclass(frozen=True)
class Course:
    """One column in each past batch, of ``sizes`` rows: None and 0 where it is unknown.

    Of the batches before an accepted change only the shapes are kept, with no rows present.
    """

    columns: Sequence[Distribution | None]
    sizes: Array

    def field(self, name: str) -> Array:
        """NaN where unknown."""
        if name not in self._fields:
            values = [column and getattr(column, name) for column in self.columns]
            self._fields[name] = np.array(values, float)
        return self._fields[name]

    def shapes(self, name: str, of: str = "shape") -> Array:
        """A field of each batch's ``shape``, or of its ``others``."""
        if (key := f"{of}.{name}") not in self._fields:
            shapes = (column and getattr(column, of) for column in self.columns)
            self._fields[key] = np.array([s and getattr(s, name) for s in shapes], float)
        return self._fields[key]

    def share_round(self, power: int) -> Array:
        if (key := f"round {power}") not in self._fields:
            shares = [column and column.share_round(power) for column in self.columns]
            self._fields[key] = np.array(shares, float)
        return self._fields[key]

    def usual(self, name: str) -> float:
        """The median over the batches of a field of their shapes."""
        if (key := f"usual {name}") not in self._fields:
            self._fields[key] = np.array(median(self.shapes(name)))
        return float(self._fields[key])

    @cached_property
    def _fields(self) -> dict[str, Array]:
        return {}

    @cached_property
    def present(self) -> Array:
        return np.nan_to_num(self.field("present"))

    @cached_property
    def listed(self) -> Listed:
        places: dict[Any, int] = {}
        shown: dict[int, Any] = {}
        entries = []
        for batch, column in enumerate(self.columns):
            for value in column.values.tolist() if column else ():
                is_text = isinstance(value, str)
                place = places.setdefault(level_key(value) if is_text else value, len(places))
                if place not in shown or (is_text and not is_hashed(value)):
                    shown[place] = value
                entries.append((batch, place))
        counts = np.zeros((len(self.columns), len(places)))
        if entries:
            counts[tuple(np.transpose(entries))] = np.concatenate(
                [column.counts for column in self.columns if column]
            )
        rest = self.present - counts.sum(axis=1)
        return Listed(list(places), list(shown.values()), counts, rest)


@dataclass(frozen=True)
class Listed:
    """Every value that some batch lists, with its count in each, and the ``rest`` of the rows.

    ``keys`` are numbers or hashes, and ``shown`` has a level's text where that was stored.
    """

    keys: list[Any]
    shown: list[Any]
    counts: Array
    rest: Array


def median(values: Array) -> float:
    """Of the known values, or NaN. Several times faster than NumPy's for a few."""
    known = sorted(value for value in values.tolist() if value == value)
    if not known:
        return np.nan
    return float(known[(len(known) - 1) // 2] / 2 + known[len(known) // 2] / 2)
