"""Reading a batch as its reference was read, and scoring its rows."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import TYPE_CHECKING, Any

import numpy as np

from curvecheck.core.types import Array, TableLike
from curvecheck.core.words import quote
from curvecheck.outliers.reference import ReferenceGroup
from curvecheck.outliers.scored import NO_POPULATION, Scored, calibrated
from curvecheck.summaries.samples import named_groups
from curvecheck.tables.chunks import Source, map_chunks, read_source, take_rows
from curvecheck.tables.table import Table, concatenate

if TYPE_CHECKING:
    from curvecheck.outliers.screen import Screen


@dataclass(frozen=True)
class ScoredBatch:
    """``described`` has every row's label and group, and none of its cells."""

    source: Source
    chunk_sizes: list[int]
    described: Table
    scored: Scored

    def fetch(self, positions: Array) -> Table:
        """The cells of the rows at ascending ``positions``."""
        return take_rows(self.source, positions, self.chunk_sizes)


def read_batch(batch: TableLike, screen: Screen, *, by: Any = None, id: Any = None) -> Source:
    if by is not None and not screen.is_grouped:
        raise ValueError("This screen was fitted without by=, so a batch cannot have it.")
    following, column = ("reference", screen.layout), screen.layout.by
    source = read_source(
        batch, nan_policy=None, following=following, argument="batch", by=by, id=id
    )
    if screen.is_grouped and by is None and source.layout.by is None:
        needed = (
            "by= with a label for each row" if column is None else f"the column {quote(column)}"
        )
        raise ValueError(f"This screen was fitted by group, so the batch needs {needed}.")
    return source


def score_batch(source: Source, groups: Sequence[ReferenceGroup]) -> ScoredBatch:
    described, scored = zip(*map_chunks(source, partial(_score_chunk, groups=groups)), strict=True)
    sizes = list(map(len, described))
    if not sum(sizes):
        raise ValueError("batch has no rows.")
    return ScoredBatch(source, sizes, concatenate(described), Scored.joined(scored))


def _score_chunk(table: Table, groups: Sequence[ReferenceGroup]) -> tuple[Table, Scored]:
    places = {group.name: place for place, group in enumerate(groups)}
    scored = Scored.blank(len(table))
    for name, rows in named_groups(table):
        if name in places:
            group, part = groups[places[name]], table.take(rows)
            score, broken = group.model.score(part)
            pvalue = calibrated(group.population, part, score, broken, group.n_rows)
            scored.record(rows, places[name], score, pvalue, broken)
        else:
            unseen = 1 / (sum(group.n_rows for group in groups) + 1)
            scored.record(rows, NO_POPULATION, np.array(np.nan), np.array(unseen), np.array(True))
    return replace(table, values=np.empty((len(table), 0)), categories={}), scored
