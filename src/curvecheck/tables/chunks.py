"""One way to run a kernel over a table, whether it is in memory or in dask chunks."""

from collections.abc import Callable, Sequence
from typing import Any, TypeAlias, TypeVar

import numpy as np

from curvecheck.core.optional import require
from curvecheck.core.options import check_choice
from curvecheck.core.types import Array, TableLike
from curvecheck.tables.frames import is_lazy
from curvecheck.tables.lazy import LazyTable, read_lazy
from curvecheck.tables.read import read_cells, read_following, require_finite
from curvecheck.tables.table import Layout, Table, concatenate

Outcome = TypeVar("Outcome")
Source: TypeAlias = Table | LazyTable


def read_source(
    data: TableLike,
    *,
    nan_policy: Any,
    following: tuple[str, Layout] | None = None,
    argument: str = "data",
    **options: Any,
) -> Source:
    """``nan_policy=None`` keeps missing, infinite and unreadable cells. ``following`` names a
    layout to use."""
    if not options.get("read_text") and following is None:
        check_choice("nan_policy", nan_policy, ("raise", "omit"))
    if is_lazy(data):
        return read_lazy(
            data, nan_policy=nan_policy, following=following, argument=argument, **options
        )
    if following is None:
        table = read_cells(data, argument=argument, **options)
    else:
        arguments, lenient = (following[0], argument), nan_policy is None
        table = read_following(data, following[1], arguments, lenient=lenient, **options)
    return table if nan_policy is None else require_finite(table, nan_policy, argument)


def map_chunks(source: Source, work: Callable[[Table], Outcome]) -> list[Outcome]:
    """``work`` of each chunk, in order. A table in memory is one chunk."""
    if isinstance(source, Table):
        return [work(source)]
    return source.map(work)


def take_rows(source: Source, positions: Array, chunk_sizes: Sequence[int]) -> Table:
    """The rows at ascending ``positions``. Chunks that hold none of them are not computed."""
    if isinstance(source, Table):
        return source.take(positions)
    dask = require("dask", "dask")
    starts = np.cumsum([0, *chunk_sizes])
    wanted = np.split(positions, np.searchsorted(positions, starts[1:-1]))
    parts = [
        dask.delayed(Table.take)(chunk, rows - start)
        for chunk, rows, start in zip(source.chunks, wanted, starts[:-1], strict=True)
        if len(rows)
    ]
    return concatenate(dask.compute(*parts) or [source.template])


def first_rows(source: Source) -> Table:
    """The first chunk that has rows, or else a table of none."""
    if isinstance(source, Table):
        return source
    return next(filter(len, (chunk.compute() for chunk in source.any_order())), source.template)
