"""Choosing which columns to use, and holding a second table to that choice."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from curvecheck.core.errors import Option, TableError
from curvecheck.core.types import Name
from curvecheck.core.words import join, names, quote, suggestion
from curvecheck.tables.column_names import hint_of
from curvecheck.tables.frames import Frame, column_name, plain_name
from curvecheck.tables.matching import check_same_length, check_same_names
from curvecheck.tables.table import Layout
from curvecheck.tables.times import SPREADSHEET_DAYS


def choose_layout(
    frame: Frame,
    *,
    columns: Sequence[Name] | None = None,
    by: Any = None,
    id: Any = None,
    read_text: bool = False,
    argument: str = "data",
) -> Layout:
    """Sort columns into numbers, categories (with ``read_text``) and those set aside."""
    by_name, id_name = _named_column(frame, by, "by"), _named_column(frame, id, "id")
    wanted = frame.cells.columns.tolist() if columns is None else _chosen(frame, columns)
    keep_all = columns is not None or not frame.has_names
    dtypes = dict(zip(frame.cells.columns.tolist(), frame.cells.dtypes, strict=True))
    measured = plainly_measured(frame)
    numbers, categories, set_aside = [], [], {}
    for name in wanted:
        if name in (by_name, id_name):
            continue
        is_numeric = dtypes[name].kind in "iuf"
        kind = "numbers" if name in measured or (keep_all and is_numeric) else frame.kind(name)
        if read_text and (kind == "text" or (keep_all and kind in ("free text", "key"))):
            categories.append(name)
        elif keep_all or kind == "numbers":
            numbers.append(name)
        else:
            set_aside[name] = str(kind)
    if not numbers and not categories:
        reasons = join(f"{quote(name)} is {kind}" for name, kind in set_aside.items())
        raise TableError(f"{argument} has no column of numbers to use{reasons and ': '}{reasons}.")
    return Layout(
        numbers=tuple(numbers),
        categories=tuple(categories),
        set_aside=set_aside,
        by=by_name,
        id=id_name,
        has_names=frame.has_names,
        chosen=columns is not None,
        index_names=tuple(name for name in frame.named_labels if name not in dtypes),
    )


def follow_layout(
    frame: Frame, layout: Layout, arguments: tuple[str, str], *, by: Any = None, id: Any = None
) -> tuple[Frame, Layout]:
    """``frame`` under the column names of ``layout``, or an error that lists the mismatch.

    ``arguments`` names the table that the layout came from, then this one.
    """
    used = [*layout.numbers, *layout.categories]
    frame = aligned(frame, layout, [*used, layout.by, layout.id, *layout.set_aside], [by, id])
    by_name = layout.by if by is None else _named_column(frame, by, "by")
    id_name = layout.id if id is None else _named_column(frame, id, "id")
    roles = [name for name in (by_name, id_name, layout.by, layout.id) if name is not None]
    own = frame.cells.columns.tolist()
    if frame.has_names != layout.has_names:
        spare = [name for name in own if isinstance(name, str) and name in roles]
        own = [name for name in own if name not in spare]
        if not layout.has_names:
            own = [name for name in own if len(own) == len(used) or frame.kind(name) == "numbers"]
        if layout.has_names or not layout.chosen:
            check_same_length((arguments[0], len(used)), (arguments[1], len(own)), "columns")
        renamed = dict(zip(own, used if layout.has_names else range(len(own)), strict=True))
        frame = replace(frame, cells=frame.cells.rename(columns=renamed))
        own = frame.cells.columns.tolist()
    known = {*used, *roles, *layout.set_aside}
    extra = {} if layout.chosen else {name: frame.kind(name) for name in own if name not in known}
    unexpected = [name for name, kind in extra.items() if kind == "numbers"]
    present = [name for name in used if name in own]
    check_same_names(used, [*present, *unexpected], arguments, "columns")
    by_name, id_name = (name if name in own else None for name in (by_name, id_name))
    return frame, replace(layout, set_aside={**layout.set_aside, **extra}, by=by_name, id=id_name)


def aligned(frame: Frame, layout: Layout, expected: list[Any], roles: list[Any]) -> Frame:
    """Undo what formats do to a table: space its names otherwise, and move its index."""
    own = frame.cells.columns
    absent = {plain_name(name): name for name in expected if name is not None and name not in own}
    renamed = {
        name: absent.pop(plain_name(name))
        for name in (own.tolist() if absent else ())
        if plain_name(name) in absent and name not in [*expected, *filter(np.isscalar, roles)]
    }
    if renamed:
        frame = replace(frame, cells=frame.cells.rename(columns=renamed))
    frame = frame.with_columns([*expected, *roles])
    labels = [name for name in layout.index_names if name in own]
    if not labels:
        return frame
    cells = frame.cells.set_index(labels, drop=False)
    spare = [name for name in labels if name not in filter(np.isscalar, roles)]
    cells = cells.set_axis(cells.index.to_flat_index()).drop(columns=spare)
    return replace(frame, cells=cells, has_labels=True)


def plainly_measured(frame: Frame) -> set[Name]:
    """Floats whose first cell is too small for a date, so a wide table needs no look at each."""
    is_float = np.array([dtype.kind == "f" for dtype in frame.cells.dtypes.tolist()], bool)
    if not len(frame.cells) or not is_float.any():
        return set()
    floats = frame.cells.iloc[:1] if is_float.all() else frame.cells.iloc[:1, is_float]
    first = floats.to_numpy(np.float64, na_value=np.nan)[0]
    cells = zip(floats.columns.tolist(), first.tolist(), strict=True)
    return {
        name
        for name, cell in cells
        if name not in frame.kinds
        and abs(cell) < SPREADSHEET_DAYS[0]
        and (cell % 1 or hint_of(name) in ("none", "amount"))
    }


def _named_column(frame: Frame, given: Any, argument: str) -> Name | None:
    if given is None or not np.isscalar(given):
        return None
    name = column_name(given)
    if name not in frame.cells.columns:
        known = frame.cells.columns
        raise TableError(
            Option(argument, name),
            f" is not a column. {suggestion(name, known)}",
            column=name,
            option=argument,
        )
    return name


def _chosen(frame: Frame, columns: Iterable[Name]) -> list[Name]:
    wanted = [column_name(name) for name in ([columns] if np.isscalar(columns) else columns)]
    for name in wanted:
        _named_column(frame, name, "columns")
    if len(set(wanted)) < len(wanted):
        repeated = {name: None for name in wanted if wanted.count(name) > 1}
        raise TableError(
            Option("columns"), f" lists {names(repeated)} more than once.", option="columns"
        )
    return wanted
