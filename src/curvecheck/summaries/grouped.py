"""A summary of each group, made chunk by chunk and merged with ``+``."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from curvecheck.tables.chunks import Source, map_chunks
from curvecheck.tables.groups import across_chunks
from curvecheck.tables.table import Table

Summarise = Callable[[Table], dict[Any, Any]]


@dataclass(frozen=True)
class Grouped:
    summaries: dict[Any, Any]
    chunk_sizes: list[int]
    n_omitted: int


def summarise_groups(source: Source, summarise: Summarise) -> Grouped:
    """``summarise`` gives a chunk's summaries by group label. Groups come in their own order."""
    chunks = map_chunks(source, partial(_of_chunk, summarise=summarise))
    parts, sizes, omitted, declared = zip(*chunks, strict=True)
    merged = merge_groups(parts)
    if len(parts) > 1 and len(merged) > 1:
        # Chunks saw different groups, so their order and spelling are settled over all.
        ordered = across_chunks(list(merged), declared).categories.tolist()
        merged = {label: merged[label] for label in ordered}
    return Grouped(merged, list(sizes), sum(omitted))


def merge_groups(parts: Iterable[Mapping[Any, Any]]) -> dict[Any, Any]:
    merged: dict[Any, Any] = {}
    for part in parts:
        for label, summary in part.items():
            merged[label] = merged[label] + summary if label in merged else summary
    return merged


def _of_chunk(table: Table, summarise: Summarise) -> tuple[Any, ...]:
    summaries = summarise(table) if len(table) else {}
    return summaries, len(table), table.n_omitted, table.declared_groups
