"""Scoring a batch's rows, a chunk at a time."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from curvecheck.core.errors import TableError
from curvecheck.core.types import Array
from curvecheck.outliers.reference import RowModel
from curvecheck.outliers.scored import NO_POPULATION, Scored, calibrated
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

    def fetch(self, positions: Array) -> Table:
        """The cells of the rows at ascending ``positions``."""
        return take_rows(self.source, positions, self.chunk_sizes)


def score_batch(source: Source, groups: Sequence[RowModel]) -> ScoredBatch:
    described, scored = zip(*map_chunks(source, partial(_score_chunk, groups=groups)), strict=True)
    sizes = list(map(len, described))
    if not sum(sizes):
        raise TableError("batch has no rows.")
    return ScoredBatch(source, sizes, concatenate(described), Scored.joined(scored))


def _score_chunk(table: Table, groups: Sequence[RowModel]) -> tuple[Table, Scored]:
    places = {group.name: place for place, group in enumerate(groups)}
    scored = Scored.blank(len(table))
    for name, rows in named_groups(table):
        if name in places:
            group, part = groups[places[name]], table.take(rows)
            score, _, broken = verdicts = group.model.score(part)
            pvalue = calibrated(group.population, verdicts, group.n_rows)
            scored.record(rows, places[name], score, pvalue, broken)
        else:
            unseen = 1 / (sum(group.n_rows for group in groups) + 1)
            scored.record(rows, NO_POPULATION, np.array(np.nan), np.array(unseen), np.array(True))
    return replace(table, values=np.empty((len(table), 0)), categories={}), scored
