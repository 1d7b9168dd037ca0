"""Every column of a table as numbers, levels or hashes, whatever is wrong with it."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from zlib import crc32

import numpy as np
import pandas as pd

from curvecheck.core.errors import TableError
from curvecheck.core.types import Array, Name
from curvecheck.gates.batches.roles import CODES, DATES, DURATIONS, NUMBERS, TEXT, Role, Roles
from curvecheck.tables.census import distinct_words
from curvecheck.tables.columns import as_levels, read_numbers
from curvecheck.tables.keys import scramble
from curvecheck.tables.table import Layout, Table
from curvecheck.tables.times import as_times

_SECOND = np.timedelta64(1, "s")
_EPOCH = np.datetime64(0, "s")


@dataclass(frozen=True)
class Cells:
    """The rows of a table, or a fair sample in which each stands for ``weight`` rows.

    ``numbers`` has dates and durations in seconds, and keys and free text as hashes; a missing
    cell is NaN. ``clocks`` has the local times of dates with a zone. ``unreadable`` has the text
    of cells that are not of their column's type, and None elsewhere.
    """

    labels: pd.Index
    numbers: Mapping[Name, Array]
    levels: Mapping[Name, pd.Categorical]
    clocks: Mapping[Name, Array] = field(default_factory=dict)
    unreadable: Mapping[Name, Array] = field(default_factory=dict)
    weight: float = 1.0

    @classmethod
    def read(cls, frame: pd.DataFrame, labels: pd.Index, roles: Roles, layout: Layout) -> Cells:
        """The columns of ``roles`` that the frame has."""
        numbers, levels, clocks, unreadable = {}, {}, {}, {}
        for name, role in roles.items():
            if name not in frame.columns:
                continue
            column = frame[name]
            if role.kind == TEXT:
                levels[name] = as_levels(column, layout.known_levels.get(name))
                continue
            numbers[name], unread = _as_numbers(column, role)
            if unread is not None and unread.any() and not role.is_dirty:
                unreadable[name] = column.astype(str).astype(object).where(unread, None).to_numpy()
            if role.kind == DATES and isinstance(column.dtype, pd.DatetimeTZDtype):
                clocks[name] = _seconds(column.dt.tz_localize(None))
        return cls(labels, numbers, levels, clocks, unreadable)

    def __len__(self) -> int:
        return len(self.labels)

    def __contains__(self, name: object) -> bool:
        return name in self.numbers or name in self.levels

    def take(self, rows: Array) -> Cells:
        def taken(columns: Mapping[Name, Array]) -> dict[Name, Array]:
            return {name: cells[rows] for name, cells in columns.items()}

        levels = {name: cells[rows] for name, cells in self.levels.items()}
        columns = taken(self.numbers), levels, taken(self.clocks), taken(self.unreadable)
        return Cells(self.labels[rows], *columns, self.weight)

    def local_time(self, name: Name) -> Array:
        return self.clocks.get(name, self.numbers[name])

    def is_missing(self, name: Name) -> Array:
        if name in self.levels:
            return np.asarray(self.levels[name].codes < 0)
        return np.asarray(~np.isfinite(self.numbers[name]))

    def identities(self, name: Name) -> Array:
        """Whole numbers that are equal where the cells are, in any chunk."""
        if name in self.levels:
            levels = self.levels[name]
            hashes = pd.util.hash_array(levels.categories.to_numpy(object), categorize=False)
            return np.asarray(np.append(hashes, np.uint64(0))[levels.codes])
        cells = self.numbers[name]
        return np.where(np.isnan(cells), np.inf, cells + 0.0).view(np.uint64)

    @cached_property
    def row_hashes(self) -> Array:
        """Equal for equal rows, whatever the order of the columns."""
        hashes = np.zeros(len(self), np.uint64)
        for name in (*self.numbers, *self.levels):
            salt = np.uint64(crc32(str(name).encode(errors="replace")))
            hashes += scramble(self.identities(name) ^ salt)
        return hashes

    def group_rows(self, by: Name) -> dict[str, Array]:
        """The positions of each group's rows."""
        groups = self.levels[by]
        order = np.argsort(groups.codes, kind="stable")
        edges = groups.codes[order].searchsorted(np.arange(len(groups.categories)))
        split = zip(groups.categories.tolist(), np.split(order, edges)[1:], strict=True)
        return {name: rows for name, rows in split if len(rows)}

    def as_table(self, layout: Layout, by: Name | None, blank: Collection[Name]) -> Table:
        """For the row model. Absent columns, and those in ``blank``, have no values."""
        values = np.full((len(layout.numbers), len(self)), np.nan)
        for place, name in enumerate(layout.numbers):
            if name in self.numbers and name not in blank:
                values[place] = self.numbers[name]
        nothing = pd.Categorical.from_codes(np.full(len(self), -1), pd.Index([], object))
        categories = {
            name: self.levels[name] if name in self.levels and name not in blank else nothing
            for name in layout.categories
        }
        groups = None if by is None else self.levels.get(by, nothing)
        return Table(values.T, self.labels, layout, True, groups, categories)


def joined(parts: Sequence[Cells]) -> Cells:
    """The rows of parts that have the same columns, one after another."""
    parts = [part for part in parts if len(part)] or parts[:1]
    first = parts[0]
    if len(parts) == 1:
        return first
    unreadable = {
        name: np.concatenate([p.unreadable.get(name, np.full(len(p), None)) for p in parts])
        for name in dict.fromkeys(name for part in parts for name in part.unreadable)
    }
    return replace(
        first,
        labels=first.labels.append([part.labels for part in parts[1:]]),
        numbers={name: np.concatenate([p.numbers[name] for p in parts]) for name in first.numbers},
        levels={
            name: pd.api.types.union_categoricals([p.levels[name] for p in parts], True)
            for name in first.levels
        },
        clocks={name: np.concatenate([p.local_time(name) for p in parts]) for name in first.clocks},
        unreadable=unreadable,
    )


def _as_numbers(column: pd.Series, role: Role) -> tuple[Array, Array | None]:
    """The cells, and which of them are of another type."""
    if role.kind == NUMBERS:
        return _read_numbers(column)
    if role.kind not in (DATES, DURATIONS):
        return hashes_of(column), _read_numbers(column)[1] if role.kind == CODES else None
    times = as_times(column, day_first=role.day_first)
    is_right_type = times.dtype.kind == ("M" if role.kind == DATES else "m")
    seconds = _seconds(times) if is_right_type else np.full(len(times), np.nan)
    unread = np.isnan(seconds) & column.notna().to_numpy()
    if unread.any() and column.dtype.kind == "O":
        unread &= distinct_words(column)[0] >= 0
    return seconds, unread


def _read_numbers(column: pd.Series) -> tuple[Array, Array | None]:
    try:
        values, unreadable = read_numbers(column, "batch")
    except TableError:  # dates, or commas that could mean either thing
        return np.full(len(column), np.nan), column.notna().to_numpy()
    return values, None if unreadable is None else unreadable.codes >= 0


def _seconds(times: pd.Series) -> Array:
    cells = times.to_numpy()
    return np.asarray((cells - _EPOCH if cells.dtype.kind == "M" else cells) / _SECOND)


def hashes_of(column: pd.Series) -> Array:
    """As floats, so that they sort and count as numbers do."""
    if column.dtype.kind in "iuf":
        is_missing = column.isna().to_numpy()
        if column.dtype.kind != "f" and not is_missing.all() and column.abs().max() > 2**53:
            bits = scramble(column.fillna(0).to_numpy().astype(np.uint64))
            return np.where(is_missing, np.nan, bits >> np.uint64(11))
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    codes, words = distinct_words(column)
    hashes = pd.util.hash_array(np.array(words, object), categorize=False) >> np.uint64(11)
    return np.asarray(np.append(hashes, np.nan)[codes])
