"""Counts and extremes of every column over all rows. They merge exactly across chunks."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array
from curvecheck.tables.table import Table


@dataclass(frozen=True)
class Profile:
    """By numeric column, of its finite cells; and the count of each level of each text column."""

    n: int
    present: Array
    least: Array
    most: Array
    at_least: Array
    at_most: Array
    total: Array
    levels: tuple[Counter[str], ...]

    @classmethod
    def of(cls, table: Table) -> Profile:
        """The table must have rows."""
        blocks = row_blocks(len(table), max(1, len(table.columns)), 2**17)
        first, *rest = map_blocks(lambda rows: cls._of_numbers(table.values[rows]), blocks)
        numbers = sum(rest, first)
        levels = tuple(map(_level_counts, table.categories.values()))
        return cls(**{**vars(numbers), "levels": levels})

    @classmethod
    def _of_numbers(cls, values: Array) -> Profile:
        columns = np.ascontiguousarray(values.T)
        finite = np.isfinite(columns)
        where = True if finite.all() else finite
        least = columns.min(axis=1, where=where, initial=np.inf)
        most = columns.max(axis=1, where=where, initial=-np.inf)
        at_least, at_most = (
            np.count_nonzero(columns == end[:, None], axis=1) for end in (least, most)
        )
        with np.errstate(over="ignore", invalid="ignore"):
            total = columns.sum(axis=1, where=where)
        present = np.count_nonzero(finite, axis=1)
        return cls(len(values), present, least, most, at_least, at_most, total, ())

    @property
    def filled(self) -> tuple[int, ...]:
        """How many rows have a value, for each numeric column and then each text column."""
        return (*self.present.tolist(), *(levels.total() for levels in self.levels))

    @property
    def traits(self) -> Array:
        """A number for each numeric column that tells it from the others, whatever its units."""
        with np.errstate(all="ignore"):
            lean = (self.total / self.present - self.least) / (self.most - self.least)
        return np.asarray(
            np.nan_to_num(lean, posinf=0, neginf=0) + self.at_least + self.at_most / np.pi
        )

    def __add__(self, other: Profile) -> Profile:
        least, most = np.minimum(self.least, other.least), np.maximum(self.most, other.most)
        return Profile(
            self.n + other.n,
            self.present + other.present,
            least,
            most,
            self.at_least * (self.least == least) + other.at_least * (other.least == least),
            self.at_most * (self.most == most) + other.at_most * (other.most == most),
            self.total + other.total,
            tuple(own + theirs for own, theirs in zip(self.levels, other.levels, strict=True)),
        )


def _level_counts(levels: pd.Categorical) -> Counter[str]:
    counts = np.bincount(levels.codes + np.intp(1), minlength=len(levels.categories) + 1)[1:]
    return +Counter(dict(zip(levels.categories.tolist(), counts.tolist(), strict=True)))
