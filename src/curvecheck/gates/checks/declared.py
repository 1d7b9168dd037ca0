"""What is known for certain: each column's presence and type, and the user's own rules.

These are counted in every row of every chunk, and have no share of the false-alarm budget.
"""

from __future__ import annotations

import difflib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from curvecheck.core.types import Array, Name
from curvecheck.core.words import column_label, count, join, quote
from curvecheck.gates.batches.cells import Cells, hashes_of
from curvecheck.gates.batches.roles import CODES, DATES, FREE_TEXT, NUMBERS, Roles
from curvecheck.gates.checks.subject import first_rows
from curvecheck.gates.evidence import WORST_ROWS, Finding, Tests
from curvecheck.gates.settings import Limit, Settings
from curvecheck.gates.wording import date_text, share_text, value_text


class Breach(NamedTuple):
    """How many cells of one chunk break a rule, with the first rows and values."""

    n: int
    rows: list[Any]
    values: list[str]


class Inspection(NamedTuple):
    """Of one chunk. ``keys`` has the labels and identities of each column that must be unique."""

    n_rows: int
    breaches: dict[tuple[str, Name], Breach]
    keys: dict[Name, pd.Series]


@dataclass(frozen=True)
class Declared:
    roles: Roles
    settings: Settings

    def inspect(self, cells: Cells) -> Inspection:
        marks = {("schema", name): pd.notna(text) for name, text in cells.unreadable.items()}
        for name in filter(cells.__contains__, self.settings.required):
            marks["required", name] = cells.is_missing(name)
        for name in filter(cells.__contains__, self.settings.limits):
            marks["limits", name] = self._is_outside(cells, name, self.settings.limits[name])
        breaches = {
            rule: Breach(
                int(marked.sum()), first_rows(cells, marked), self._at(cells, *rule, marked)
            )
            for rule, marked in marks.items()
        }
        keys = {
            name: pd.Series(cells.identities(name), cells.labels)[~cells.is_missing(name)]
            for name in filter(cells.__contains__, self.settings.unique)
        }
        return Inspection(len(cells), breaches, keys)

    def tests(self, chunks: Sequence[Inspection]) -> Iterator[Tests]:
        n_rows = sum(chunk.n_rows for chunk in chunks)
        for rule in dict.fromkeys(rule for chunk in chunks for rule in chunk.breaches):
            found = [chunk.breaches[rule] for chunk in chunks if rule in chunk.breaches]
            n, (check, name) = sum(breach.n for breach in found), rule
            rows = [row for breach in found for row in breach.rows][:WORST_ROWS]
            values = list(dict.fromkeys(value for breach in found for value in breach.values))[:3]
            headline = f"{share_text(n / max(n_rows, 1))} of {column_label(name)} "
            headline += self._predicate(check, name)
            headline += f", such as {join(values)}" if values else ""
            yield Tests.single(check, Finding(name, headline, count(n, "row"), rows), float(not n))
        for name in chunks[0].keys:
            keys = pd.concat([chunk.keys[name] for chunk in chunks])
            repeats = keys.index[keys.duplicated().to_numpy()]
            headline = f"{column_label(name)} must be unique, but repeats in "
            finding = Finding(
                name, headline + count(len(repeats), "row"), rows=repeats[:WORST_ROWS].tolist()
            )
            yield Tests.single("unique", finding, float(repeats.empty))

    def _predicate(self, check: str, name: Name) -> str:
        kind = self.roles[name].kind
        if check == "required":
            return "is missing, but it is required"
        if check == "schema":
            return f"is not {'a number' if kind in (NUMBERS, CODES) else 'a ' + kind[:-1]}"
        least, most, allowed = vars(self.settings.limits[name]).values()
        show = date_text if kind == DATES else value_text
        if allowed is not None:
            return f"is none of {join(map(show, allowed), 6)}"
        ends = (("below", least), ("above", most))
        return "is " + " or ".join(f"{side} {show(end)}" for side, end in ends if end is not None)

    def _is_outside(self, cells: Cells, name: Name, limit: Limit) -> Array:
        if name in cells.levels:
            return np.asarray(~cells.levels[name].isin(limit.allowed) & ~cells.is_missing(name))
        column = cells.numbers[name]
        if limit.allowed is not None:
            return np.asarray(
                ~np.isin(column, hashes_of(pd.Series(limit.allowed))) & (column == column)
            )
        least = -np.inf if limit.least is None else limit.least
        return np.asarray(
            (column < least) | (column > (np.inf if limit.most is None else limit.most))
        )

    def _at(self, cells: Cells, check: str, name: Name, is_marked: Array) -> list[str]:
        rows, kind = np.flatnonzero(is_marked)[:WORST_ROWS], self.roles[name].kind
        if check == "schema":
            return [quote(text[:40]) for text in cells.unreadable[name][rows]]
        if check == "required" or kind == FREE_TEXT:
            return []
        if name in cells.levels:
            return list(map(quote, cells.levels[name][rows]))
        return list(map(date_text if kind == DATES else value_text, cells.numbers[name][rows]))


def changed_columns(absent: Sequence[Name], new: Sequence[Name]) -> Iterator[Tests]:
    """``new`` are columns of numbers that the reference lacked."""
    for name in absent:
        alike = difflib.get_close_matches(str(name), list(map(str, new)), n=1)
        detail = f"it may have become {quote(alike[0])}" if alike else ""
        yield Tests.single("schema", Finding(name, f"the column {quote(name)} is absent", detail))
    for name in new:
        yield Tests.single("schema", Finding(name, f"the column {quote(name)} is new"))
