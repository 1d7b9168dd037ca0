"""Scoring a batch's rows, a chunk at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from curvecheck.core.errors import TableError
from curvecheck.core.types import Array, Name
from curvecheck.outliers.detectors.model import Verdicts
from curvecheck.outliers.reference import RowModel
from curvecheck.outliers.scored import NO_POPULATION, Scored
from curvecheck.summaries.sampling import named_groups
from curvecheck.tables.chunks import Source, map_chunks, take_rows
from curvecheck.tables.table import Table, concatenate


@dataclass(frozen=True)
class ScoredBatch:
    """``described`` has every row's label and group, and none of its cells."""

    source: Source
    chunk_sizes: list[int]
    described: Table
    scored: Scored
    ignored: Sequence[Name]

    def fetch(self, positions: Array) -> Table:
        """The cells of the rows at ascending ``positions``."""
        return _blanked(take_rows(self.source, positions, self.chunk_sizes), self.ignored)


def score_batch(
    source: Source, groups: Sequence[RowModel], ignored: Sequence[Name] = ()
) -> ScoredBatch:
    """The cells of ``ignored`` columns count as missing."""
    work = partial(_score_chunk, groups=groups, ignored=ignored)
    described, scored = zip(*map_chunks(source, work), strict=True)
    sizes = list(map(len, described))
    if not sum(sizes):
        raise TableError("batch has no rows.")
    return ScoredBatch(source, sizes, concatenate(described), Scored.joined(scored), ignored)


def _score_chunk(
    table: Table, groups: Sequence[RowModel], ignored: Sequence[Name]
) -> tuple[Table, Scored]:
    table = _blanked(table, ignored)
    places = {group.name: place for place, group in enumerate(groups)}
    scored = Scored.blank(len(table))
    for name, rows in named_groups(table):
        if name in places:
            group = groups[places[name]]
            scored.record(rows, places[name], group.score(table.take(rows)), group.n_rows)
        else:
            unseen = Verdicts(np.array(np.nan), np.array(True), np.array(False))
            scored.record(rows, NO_POPULATION, unseen, sum(group.n_rows for group in groups))
    return replace(table, values=np.empty((len(table), 0)), categories={}, unreadable={}), scored


def _blanked(table: Table, ignored: Sequence[Name]) -> Table:
    if not ignored:
        return table
    nowhere = np.full(len(table), -1)
    return replace(
        table,
        values=np.where([name in ignored for name in table.columns], np.nan, table.values),
        unreadable={name: cells for name, cells in table.unreadable.items() if name not in ignored},
        categories={
            name: levels.take(nowhere, allow_fill=True) if name in ignored else levels
            for name, levels in table.categories.items()
        },
    )
