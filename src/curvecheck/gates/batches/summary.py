"""What the gate keeps of one batch."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.privacy import LEAST_ROWS, is_hashed, level_hash, stored_level
from curvecheck.core.types import Array, Name
from curvecheck.gates.batches.cells import Cells
from curvecheck.gates.batches.roles import DATES, MEASURED, Role, Roles
from curvecheck.summaries.distribution import (
    LEAST_VALUES,
    Distribution,
    Shape,
    Tally,
    mid_ranks,
    of_numbers,
    spectrum_of,
)
from curvecheck.tables.keys import evenly_spaced, projection

DAY = 86_400.0
WHOLE = ""
"""The name of the part that is the whole batch. No group has a blank name."""
MOST_LISTED, MOST_CORRELATED = 30, 20
"""Of each batch in a history: the values of a column (twice as many if that is all its levels),
and the columns."""
_MOST_LISTED_LEVELS = 1000
_RANKED_ROWS = 20_000


@dataclass(frozen=True)
class Part:
    """The columns of a batch, or of one group in it.

    ``correlation`` is Spearman's, for each pair of the ``correlated`` columns in turn.
    """

    n: int
    columns: Mapping[Name, Distribution]
    correlated: tuple[Name, ...] = ()
    correlation: Array = field(default_factory=lambda: np.empty(0))


@dataclass(frozen=True)
class BatchSummary:
    """``n_rows`` is None for a batch that was cut short by the reference's start or end.

    ``twins`` is the spectrum of equal rows, and ``fingerprint`` tells the same rows again.
    """

    n_rows: int | None
    parts: Mapping[str, Part]
    twins: Array | None = None
    fingerprint: str | None = None

    @property
    def whole(self) -> Part:
        return self.parts[WHOLE]

    def without_pictures(self) -> BatchSummary:
        def bare(part: Part) -> Part:
            columns = {name: replace(c, slices=None) for name, c in part.columns.items()}
            return replace(part, columns=columns)

        return replace(self, parts={name: bare(part) for name, part in self.parts.items()})


@dataclass(frozen=True)
class Seen:
    """A part of the batch in hand: its cells, and every value's count beside its summary."""

    cells: Cells
    part: Part
    tallies: Mapping[Name, Tally]


@dataclass(frozen=True)
class Summariser:
    """``in_full`` keeps the rare levels and all correlations, as a single reference needs."""

    roles: Roles
    by: Name | None
    in_full: bool = False

    def summary(self, cells: Cells, seen: Mapping[str, Seen] | None = None) -> BatchSummary:
        parts = {name: one.part for name, one in (seen or self.look_at(cells)).items()}
        twins = spectrum_of(Tally.of(np.sort(cells.row_hashes)).counts)
        fingerprint = None
        if len(cells) >= LEAST_ROWS:
            fingerprint = level_hash(str(cells.row_hashes.sum()))
        return BatchSummary(round(len(cells) * cells.weight), parts, twins, fingerprint)

    def look_at(self, cells: Cells) -> dict[str, Seen]:
        """Numbers and levels are summarised in each group; dates and keys in the whole."""
        names = [name for name in self.roles if name in cells]
        if self.by is None:
            return {WHOLE: self._seen(cells, names)}
        grouped = [
            name
            for name in names
            if name != self.by and (name in cells.levels or self.roles[name].kind in MEASURED)
        ]
        seen = {WHOLE: self._seen(cells, [name for name in names if name not in grouped])}
        for group, rows in cells.group_rows(self.by).items() if self.by in cells else ():
            seen[group] = self._seen(cells.take(rows), grouped)
        return seen

    def _seen(self, cells: Cells, names: list[Name]) -> Seen:
        def of_block(block: slice) -> list[tuple[Distribution, Tally]]:
            return [self._column(cells, name) for name in names[block]]

        blocks = map_blocks(of_block, row_blocks(len(names), max(1, len(cells)), 2**19))
        found = dict(zip(names, (pair for block in blocks for pair in block), strict=True))
        columns = {name: column for name, (column, _) in found.items()}
        varied = [
            name
            for name, (column, tally) in found.items()
            if self.roles[name].kind in MEASURED
            and not self.roles[name].is_calendar
            and is_varied(column, tally)
        ]
        correlated = sorted(varied, key=str)[: None if self.in_full else MOST_CORRELATED]
        correlation = _correlations([cells.numbers[name] for name in correlated])
        part = Part(len(cells), columns, tuple(correlated), correlation)
        return Seen(cells, part, {name: tally for name, (_, tally) in found.items()})

    def _column(self, cells: Cells, name: Name) -> tuple[Distribution, Tally]:
        role = self.roles[name]
        if name in cells.levels:
            return self._of_levels(cells, name, role)
        column = cells.numbers[name]
        ordered = np.sort(column[np.isfinite(column)])
        tally = Tally.of(ordered)
        if role.kind in MEASURED:
            return of_numbers(ordered, tally, MOST_LISTED), tally
        most = int(tally.counts.max(initial=0))
        counted = Distribution(len(ordered), ceiling=most, spectrum=spectrum_of(tally.counts))
        if role.kind == DATES and len(ordered):
            return _with_dates(counted, ordered), tally
        return counted, tally

    def _of_levels(self, cells: Cells, name: Name, role: Role) -> tuple[Distribution, Tally]:
        levels = cells.levels[name]
        counts = np.bincount(levels.codes + np.intp(1), minlength=len(levels.categories) + 1)[1:]
        tally = Tally(levels.categories.to_numpy(object)[counts > 0], counts[counts > 0])
        most = MOST_LISTED * (2 if len(tally.values) <= 2 * MOST_LISTED else 1)
        places, ceiling = tally.commonest(_MOST_LISTED_LEVELS if self.in_full else most, 1)
        n_levels = max(role.n_levels, len(counts))
        listed = zip(tally.values[places].tolist(), tally.counts[places].tolist(), strict=True)
        # Ties are in the order of what is stored, so that a hash's place says nothing of its text.
        ranked = sorted((-count, stored_level(level, count, n_levels)) for level, count in listed)
        values = np.array([level for _, level in ranked])
        spectrum = spectrum_of(tally.counts)
        return Distribution(
            int(counts.sum()), values, tally.counts[places], ceiling, spectrum
        ), tally


@lru_cache(maxsize=2**16)
def level_key(level: str) -> str:
    """The same for a level's text and for its hash."""
    return level if is_hashed(level) else level_hash(level)


def is_varied(column: Distribution, tally: Tally) -> bool:
    """Neither two-valued nor mostly one value."""
    is_dominated = 2 * tally.counts.max(initial=0) >= column.present
    return column.shape is not None and len(tally.values) > 2 and not is_dominated


def _with_dates(counted: Distribution, ordered: Array) -> Distribution:
    if len(ordered) < LEAST_ROWS:
        low, high = DAY * math.floor(ordered[0] / DAY), DAY * (math.floor(ordered[-1] / DAY) + 1)
        half = (high - low) / 2
        shape = Shape(len(ordered), low + half, half, half / 2, half, half)
        return replace(counted, shape=shape, low=low, high=high - 1)
    low, high = ordered[:LEAST_ROWS].mean(), ordered[-LEAST_ROWS:].mean()
    return replace(counted, shape=Shape.of(ordered), low=float(low), high=float(high))


def _correlations(columns: list[Array]) -> Array:
    """Each over the rows that have both columns."""
    if len(columns) < 2:
        return np.empty(0)
    cells = np.stack(columns)
    if cells.shape[1] > _RANKED_ROWS:
        finite = np.isfinite(cells)
        least = cells.min(axis=1, where=finite, initial=np.inf)
        most = cells.max(axis=1, where=finite, initial=-np.inf)
        traits = np.arange(len(cells))  # the columns are in the order of their names
        keys = projection(cells.T, least / 2 + most / 2, most / 2 - least / 2, traits)
        cells = cells[:, evenly_spaced(keys, _RANKED_ROWS)]
    seen = np.isfinite(cells)
    cells[~seen] = np.inf  # sorts last like NaN, and several times faster
    ranks = np.zeros(cells.shape)
    for column, present, ranked in zip(cells, seen.sum(axis=1), ranks, strict=True):
        if present >= LEAST_VALUES:
            rows = np.argsort(column)[:present]
            ranked[rows] = mid_ranks(column[rows]) - 0.5
    products = ranks @ ranks.T
    squares = np.diag(products)[:, None] if seen.all() else ranks**2 @ seen.T
    correlation = products / np.maximum(np.sqrt(squares * squares.T), 1e-300)
    return np.asarray(correlation[np.triu_indices(len(cells), 1)].round(6).clip(-1, 1))
