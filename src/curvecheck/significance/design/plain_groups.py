"""Independent rows in groups, which can stay in their chunks."""

from collections.abc import Sequence
from dataclasses import replace
from operator import attrgetter
from typing import Any

import pandas as pd

from curvecheck.core.types import Name, NanPolicy, TableLike
from curvecheck.significance.design.set_aside import spare_columns, spare_names
from curvecheck.tables.chunks import Source, map_chunks, read_source
from curvecheck.tables.frames import as_frame, is_lazy
from curvecheck.tables.lazy_sources import as_chunked
from curvecheck.tables.read import coordinate, read_cells, require_finite
from curvecheck.tables.read_pair import read_lazy_pair, read_pair


def read_groups(
    tables: Sequence[TableLike],
    by: Any,
    columns: Sequence[Name] | None,
    id: Any,
    nan_policy: NanPolicy,
) -> dict[Any, Source]:
    """One table with its groups, or two. Their ``categories`` are the columns not used."""
    arguments = ["data"] if len(tables) == 1 else ["a", "b"]
    if any(map(is_lazy, tables)):
        sources = _lazily(tables, arguments, by, columns, id, nan_policy)
        return dict(zip(arguments, sources, strict=True))
    frames = list(map(as_frame, tables, arguments))
    if len(tables) == 1:
        by, id = coordinate(tables[0], by), coordinate(tables[0], id)
        read = [read_cells(frames[0], columns=columns, by=by, id=id)]
    else:
        read = list(read_pair(*tables, columns=columns, id=id))
    spare, cut = spare_columns(frames, read[0].layout), len(read[0])
    sides = zip(arguments, read, (slice(cut), slice(cut, None)), strict=False)
    return {
        name: require_finite(
            replace(table, categories={k: v[rows] for k, v in spare.items()}), nan_policy, name
        )
        for name, table, rows in sides
    }


def _lazily(
    tables: Sequence[TableLike],
    arguments: list[str],
    by: Any,
    columns: Sequence[Name] | None,
    id: Any,
    nan_policy: NanPolicy,
) -> Sequence[Source]:
    options: dict[str, Any] = {"id": id, "nan_policy": nan_policy}
    sources: Sequence[Source]
    if len(tables) == 1:
        sources = [read_source(tables[0], columns=columns, by=by, **options)]
    else:
        sources = read_lazy_pair(*tables, columns=columns, **options)
    layout = sources[-1].layout
    empties = [as_chunked(*given).empty for given in zip(tables, arguments, strict=True)]
    if not (spare := spare_names(empties, layout)):
        return sources
    following = arguments[0], replace(layout, categories=spare)
    return [
        read_source(table, following=following, by=by, argument=argument, **options)
        for table, argument in zip(tables, arguments, strict=True)
    ]


def repeats_labels(sources: Sequence[Source]) -> bool:
    first, *rest = (part for s in sources for part in map_chunks(s, attrgetter("labels")))
    labels: pd.Index = first.append(rest)
    return bool(labels.dropna().has_duplicates)
