"""Two tables on an equal footing: a column is used in both or in neither."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import pandas as pd

from curvecheck.core.types import Name, NanPolicy, TableLike
from curvecheck.tables.census import Census
from curvecheck.tables.chunks import Source, read_source
from curvecheck.tables.column_names import hint_of
from curvecheck.tables.columns import kind_of
from curvecheck.tables.frames import Frame, as_frame, is_lazy
from curvecheck.tables.kinds import Kind, is_plainly_numbers, kind_from
from curvecheck.tables.layout import plainly_measured
from curvecheck.tables.lazy_kinds import take_census
from curvecheck.tables.lazy_sources import Chunked, as_chunked
from curvecheck.tables.read import coordinate, read_cells, read_following
from curvecheck.tables.table import Table


def read_pair(
    a: TableLike, b: TableLike, *, columns: Sequence[Name] | None = None, id: Any = None
) -> tuple[Table, Table]:
    """Both tables with the same columns in the same order, missing cells kept."""
    first, second = as_frame(a, "a"), as_frame(b, "b")
    shared = [name for name in first.cells.columns.tolist() if name in second.cells.columns]
    measured = plainly_measured(first)
    shared = [name for name in shared if name not in measured]
    kinds = {name: kind for name in shared if (kind := _joint_kind(first, second, name))}
    kinds |= {name: second.kinds[name] for name in shared if name in second.kinds}
    table = read_cells(
        replace(first, kinds={**kinds, **first.kinds}),
        columns=columns,
        id=coordinate(a, id),
        argument="a",
    )
    return table, read_following(second, table.layout, ("a", "b"), id=coordinate(b, id))


def read_lazy_pair(
    a: TableLike, b: TableLike, *, columns: Sequence[Name] | None, id: Any, nan_policy: NanPolicy
) -> tuple[Source, Source]:
    """Where either is backed by dask."""
    kinds = _joint_lazy_kinds(as_chunked(a, "a"), as_chunked(b, "b"))
    options: dict[str, Any] = {"nan_policy": nan_policy, "columns": columns, "argument": "a"}
    if is_lazy(a):
        first = read_source(a, id=id, kinds=kinds, **options)
    else:
        first = read_source(replace(as_frame(a, "a"), kinds=kinds), id=coordinate(a, id), **options)
    following = "a", first.layout
    return first, read_source(b, following=following, id=id, nan_policy=nan_policy, argument="b")


def _joint_kind(first: Frame, second: Frame, name: Name) -> Kind | None:
    both = first.cells[name], second.cells[name]
    if all(column.dtype.kind in "iuf" for column in both):
        together = pd.concat(both, ignore_index=True)
        if is_plainly_numbers(together, hint_of(name)) and together.dtype.kind == "f":
            return "numbers"
        return _first_aside(map(kind_of, [together, *both]))
    # Numbers on one side make it a measurement, so that bad cells on the other get named.
    is_measured = both[1].dtype.kind in "biuf" and second.kind(name) == "numbers"
    return "numbers" if is_measured and first.kind(name) != "key" else None


def _joint_lazy_kinds(first: Chunked, second: Chunked) -> dict[Name, Kind]:
    dtypes, others = (side.empty.cells.dtypes for side in (first, second))
    numeric = [n for n, t in dtypes.items() if n in others and {t.kind, others[n].kind} <= {*"iuf"}]
    a, b = (take_census(side, numeric) for side in (first, second))
    kinds: dict[Name, Kind] = dict.fromkeys(numeric, "numbers")
    for name in a.keys() & b.keys():
        candidates = Census.merged([a[name], b[name]]), a[name], b[name]
        kinds[name] = _first_aside(kind_from(census, hint_of(name)) for census in candidates)
    return kinds


def _first_aside(kinds: Iterable[Kind]) -> Kind:
    """A counter or a key may show only in one table, or only when the two are put together."""
    together, *alone = kinds
    return next((kind for kind in (together, *alone) if kind not in ("numbers", "empty")), together)
