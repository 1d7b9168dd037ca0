"""Two tables on an equal footing: a column is used in both or in neither."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from curvecheck.core.types import Name, TableLike
from curvecheck.tables.columns import Kind, is_counter
from curvecheck.tables.frames import Frame, as_frame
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


def _joint_kind(first: Frame, second: Frame, name: Name) -> Kind | None:
    """A counter may show only in one table, or only when the two are put together."""
    both = first.cells[name], second.cells[name]
    if all(column.dtype.kind in "iu" and not column.hasnans for column in both):
        parts = [column.to_numpy(np.int64) for column in both]
        counts = any(map(is_counter, [*parts, np.concatenate(parts)]))
        return "row counter" if counts else "numbers"
    # Numbers on one side make it a measurement, so that bad cells on the other get named.
    return "numbers" if both[1].dtype.kind in "biuf" else None
