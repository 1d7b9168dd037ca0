"""The door itself: from whatever the user passed to a checked ``Table``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.errors import Option, TableError
from curvecheck.core.memory import check_table_fits
from curvecheck.core.options import check_choice
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.core.words import count, quote
from curvecheck.tables.columns import as_levels, as_numbers, read_numbers
from curvecheck.tables.frames import Frame, as_frame, is_lazy_frame
from curvecheck.tables.groups import as_groups, declared_levels, per_row
from curvecheck.tables.layout import choose_layout, follow_layout
from curvecheck.tables.table import Layout, Table
from curvecheck.tables.totals import totals_row

_MOST_SUBTOTALLED_ROWS = 10_000


def read_table(
    data: TableLike,
    *,
    columns: Sequence[Name] | None = None,
    by: Any = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
    argument: str = "data",
) -> Table:
    """A table of finite numbers with at least one row."""
    table = read_cells(data, columns=columns, by=by, id=id, argument=argument)
    return require_finite(table, nan_policy, argument)


def read_cells(
    data: TableLike,
    *,
    columns: Sequence[Name] | None = None,
    by: Any = None,
    id: Any = None,
    read_text: bool = False,
    argument: str = "data",
) -> Table:
    """A table that keeps every row, missing and infinite cells included."""
    frame = _frame_with_rows(data, argument)
    by, id = coordinate(data, by), coordinate(data, id)
    frame = frame.with_columns([by, id])
    layout = choose_layout(
        frame, columns=columns, by=by, id=id, read_text=read_text, argument=argument
    )
    return extract(frame, layout, by=by, id=id, argument=argument, lenient=read_text)


def read_following(
    data: TableLike,
    layout: Layout,
    arguments: tuple[str, str],
    *,
    by: Any = None,
    id: Any = None,
    lenient: bool = False,
) -> Table:
    """Like ``read_cells``, with the columns that ``layout`` chose for another table."""
    frame = _frame_with_rows(data, arguments[1])
    by, id = coordinate(data, by), coordinate(data, id)
    frame, layout = follow_layout(frame, layout, arguments, by=by, id=id)
    return extract(frame, layout, by=by, id=id, argument=arguments[1], lenient=lenient)


def extract(
    frame: Frame,
    layout: Layout,
    *,
    by: Any = None,
    id: Any = None,
    argument: str = "data",
    lenient: bool = False,
) -> Table:
    """Take the layout's columns. ``by`` and ``id`` count only where the layout names no column.

    With ``lenient``, a cell that is no number goes into ``Table.unreadable`` and is no error.
    """

    def per_row_values(name: Name | None, given: Any, option: Literal["by", "id"]) -> Any:
        if name is not None:
            return frame.cells[name]
        if given is None:
            return None
        return per_row(given, frame.cells.index, frame.has_labels, option)

    ids, groups = per_row_values(layout.id, id, "id"), per_row_values(layout.by, by, "by")
    labels = frame.cells.index if ids is None else pd.Index(ids)
    known: Mapping[Any, Sequence[str]] = layout.known_levels
    values, unreadable = _matrix(frame.cells, layout.numbers, labels, argument, lenient)
    return Table(
        values=values,
        unreadable=unreadable,
        labels=labels,
        layout=layout,
        has_labels=frame.has_labels or ids is not None,
        groups=None if groups is None else as_groups(groups, known.get(layout.by)),
        declared_groups=declared_levels(groups),
        categories={
            name: as_levels(frame.cells[name], known.get(name)) for name in layout.categories
        },
    )


def require_finite(
    table: Table, nan_policy: NanPolicy, argument: str = "data", *, is_chunk: bool = False
) -> Table:
    """Refuse infinity and a totals row; refuse or omit the rows with a missing cell or group."""
    check_choice("nan_policy", nan_policy, ("raise", "omit"))
    _refuse_totals(table, argument)
    ungrouped = np.False_ if table.groups is None else table.groups.codes < 0
    if not ungrouped.any() and np.isfinite(table.values).all():
        return table
    if (infinite := np.isinf(table.values)).any():
        cell = _first_cell(table, infinite)
        raise TableError(f"{argument} is infinite at {cell}. Correct the cell or drop the row.")
    missing = np.isnan(table.values)
    incomplete = np.asarray(missing.any(axis=1) | ungrouped)
    if nan_policy == "raise":
        scope = "its chunk" if is_chunk else "all"
        what = (
            f"a missing value at {_first_cell(table, missing)}"
            if missing.any()
            else f"no group label at row {quote(table.labels[incomplete.argmax()])}"
        )
        raise TableError(
            f"{argument} has {what} ({count(int(incomplete.sum()), 'incomplete row')} in {scope}). "
            "Fill it in, or pass ",
            Option("nan_policy", "omit"),
            " to leave such rows out.",
        )
    if incomplete.all() and not is_chunk:
        worst = table.columns[missing.sum(axis=0).argmax()]
        raise TableError(
            f"Every row of {argument} has a missing value, most often in column {quote(worst)}. "
            "Leave that column out with ",
            Option("columns"),
            ".",
            column=worst,
        )
    kept = table.take(~incomplete)
    groups = None if kept.groups is None else kept.groups.remove_unused_categories()
    return replace(kept, groups=groups, n_omitted=int(incomplete.sum()))


def _refuse_totals(table: Table, argument: str) -> None:
    parts = [("the other rows", table)]
    if table.groups is not None and len(table) <= _MOST_SUBTOTALLED_ROWS:
        groups = table.group_rows().items()
        parts += [(f"the rest of group {quote(name)}", table.take(rows)) for name, rows in groups]
    for others, part in parts:
        if (row := totals_row(part.values)) is not None:
            raise TableError(
                f"Row {quote(part.labels[row])} of {argument} is the sum of {others}, so it is a "
                "totals row and no observation. Leave it out."
            )


def _frame_with_rows(data: TableLike, argument: str) -> Frame:
    frame = as_frame(data, argument)
    if not len(frame.cells):
        raise TableError(f"{argument} has no rows.")
    return frame


def coordinate(data: TableLike, given: Any) -> Any:
    """An xarray coordinate or the index of a DataFrame can serve as ``by`` or ``id``."""
    if not isinstance(given, str):
        return given
    if isinstance(data, xr.DataArray | xr.Dataset) and given in data.coords:
        return data.coords[given].values
    if isinstance(data, pd.DataFrame) and given in data.index.names and given not in data.columns:
        return data.index.get_level_values(given)
    if is_lazy_frame(data) and given == data.index.name and given not in data.columns:
        return data.index
    return given


def _matrix(
    cells: pd.DataFrame, columns: Sequence[Name], labels: pd.Index, argument: str, lenient: bool
) -> tuple[Array, dict[Name, pd.Categorical]]:
    if not columns:
        return np.empty((len(cells), 0)), {}
    if list(columns) != (held := cells.columns.tolist()):
        place = {name: position for position, name in enumerate(held)}
        places = [place[name] for name in columns]
        is_run = places == list(range(places[0], places[-1] + 1))  # a slice copies nothing
        cells = cells.iloc[:, slice(places[0], places[-1] + 1) if is_run else places]
    dtypes = set(cells.dtypes)
    is_converted = dtypes != {np.dtype(float)}
    check_table_fits(cells.shape, argument, copies=(2 if lenient else 1) + is_converted)
    if all(isinstance(dtype, np.dtype) and dtype.kind in "biuf" for dtype in dtypes):
        return np.asarray(cells.to_numpy(np.float64)), {}
    if not lenient:
        return np.stack([as_numbers(cells[name], labels, argument) for name in columns]).T, {}
    read = {name: read_numbers(cells[name], argument) for name in columns}
    unreadable = {name: text for name, (_, text) in read.items() if text is not None}
    return np.stack([values for values, _ in read.values()]).T, unreadable


def _first_cell(table: Table, marked: Array) -> str:
    row, column = np.unravel_index(marked.argmax(), marked.shape)
    return f"row {quote(table.labels[row])}, column {quote(table.columns[column])}"
