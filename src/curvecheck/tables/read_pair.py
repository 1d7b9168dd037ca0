"""Two tables on an equal footing: a column is used in both or in neither."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from curvecheck.core.types import Name, NanPolicy, TableLike
from curvecheck.tables.chunks import Source, read_source
from curvecheck.tables.columns import Kind, is_counter
from curvecheck.tables.frames import Frame, as_frame, is_lazy
from curvecheck.tables.lazy_kinds import joint_counters
from curvecheck.tables.lazy_sources import as_chunked
from curvecheck.tables.read import coordinate, read_cells, read_following
from curvecheck.tables.table import Table


def read_pair(
    a: TableLike, b: TableLike, *, columns: Sequence[Name] | None = None, id: Any = None
) -> tuple[Table, Table]:
    """Both tables with the same columns in the same order, missing cells kept."""
    first, second = as_frame(a, "a"), as_frame(b, "b")
    shared = [name for name in first.cells.columns.tolist() if name in second.cells.columns]
    kinds = {name: kind for name in shared if (kind := _joint_kind(first, second, name))}
    table = read_cells(
        replace(first, kinds=kinds), columns=columns, id=coordinate(a, id), argument="a"
    )
    return table, read_following(second, table.layout, ("a", "b"), id=coordinate(b, id))


def read_lazy_pair(
    a: TableLike, b: TableLike, *, columns: Sequence[Name] | None, id: Any, nan_policy: NanPolicy
) -> tuple[Source, Source]:
    """Where either is backed by dask."""
    kinds = joint_counters(as_chunked(a, "a"), as_chunked(b, "b"))
    options: dict[str, Any] = {"nan_policy": nan_policy, "columns": columns, "argument": "a"}
    if is_lazy(a):
        first = read_source(a, id=id, kinds=kinds, **options)
    else:
        first = read_source(replace(as_frame(a, "a"), kinds=kinds), id=coordinate(a, id), **options)
    following = "a", first.layout
    return first, read_source(b, following=following, id=id, nan_policy=nan_policy, argument="b")


def _joint_kind(first: Frame, second: Frame, name: Name) -> Kind | None:
    """A counter may show only in one table, or only when the two are put together."""
    both = first.cells[name], second.cells[name]
    if all(column.dtype.kind in "iu" and not column.hasnans for column in both):
        parts = [column.to_numpy(np.int64) for column in both]
        counts = any(map(is_counter, [*parts, np.concatenate(parts)]))
        return "row counter" if counts else "numbers"
    # Numbers on one side make it a measurement, so that bad cells on the other get named.
    return "numbers" if both[1].dtype.kind in "biuf" else None
