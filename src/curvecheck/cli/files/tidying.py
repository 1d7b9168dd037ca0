"""From the cells under a header to a table with names, row labels and only rows of data."""

from collections.abc import Callable

import numpy as np
import pandas as pd

from curvecheck.cli.files.extra_rows import layout_rows, summary_rows
from curvecheck.cli.files.numbers import with_numbers_read
from curvecheck.cli.files.sheet import FileOptions, Sheet, Style
from curvecheck.cli.files.text_layout import Header
from curvecheck.core.errors import TableError
from curvecheck.core.words import join
from curvecheck.tables.frames import plain_name


def tidied(
    body: pd.DataFrame,
    original: Callable[[], pd.DataFrame],
    header: Header,
    options: FileOptions,
    style: Style,
) -> Sheet:
    """``original`` gives the cells of ``body`` as they came. In both, columns are numbered."""
    spelled = [*header.names, *[""] * body.shape[1]]
    columns, places = {}, []
    for place, (_, column) in enumerate(body.items()):
        column, name = _stripped(column), str(plain_name(spelled[place]))
        if name in columns:
            raise TableError(f"more than one column is named {name!r}; rename one.")
        if name or column.notna().any():
            columns[name or f"column {place + 1}"] = column
            places.append(place)
    table = pd.DataFrame(columns, copy=False)
    rows = np.flatnonzero(table.notna().any(axis=1))
    left_out: list[str] = []

    def without(extra: dict[int, str]) -> pd.DataFrame:
        nonlocal rows
        left_out.extend(extra.values())
        rows = np.delete(rows, list(extra))
        return table.drop(table.index[list(extra)]).infer_objects() if extra else table

    table = _numbered(table.iloc[rows].infer_objects())
    table = _numbered(without(layout_rows(table, list(table))))
    measured = [name for name in table if not options.is_label(name)]
    table = with_numbers_read(table, measured, options.decimal)
    table = _numbered(without(summary_rows(table)))
    table = table.assign(**{name: _whole(table[name]) for name in table.select_dtypes("float")})
    if header.names and places and not spelled[places[0]].strip():
        table = _with_corner_as_labels(table, options)
    notes = [*header.notes, *([f"left out {join(left_out, most=5)}."] if left_out else [])]
    names = [spelled[place] if header.names else f"column {place + 1}" for place in places]
    return Sheet(table, lambda: original().iloc[rows, places].set_axis(names, axis=1), style, notes)


def _stripped(column: pd.Series) -> pd.Series:
    """Without spaces round its cells. An accent can be stored inside its letter or after it."""
    if column.dtype == object:
        is_text = np.array([isinstance(cell, str) for cell in column], bool)
        return column.mask(is_text, _stripped(column.where(is_text).astype("str")).astype(object))
    if column.dtype.kind != "O":
        return column
    column = column.str.strip()
    if not column.dropna().str.isascii().all():
        column = column.str.normalize("NFC")
    return column.mask(column == "")


def _numbered(table: pd.DataFrame) -> pd.DataFrame:
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _whole(column: pd.Series) -> pd.Series:
    """Blank rows make whole numbers floats, and a row counter would go unnoticed."""
    values = column.to_numpy()
    is_whole = (np.floor(values) == values).all() and (np.abs(values) < 2**53).all()
    return column.astype("int64") if is_whole else column


def _with_corner_as_labels(table: pd.DataFrame, options: FileOptions) -> pd.DataFrame:
    """pandas and R write their row labels first, under no name."""
    name, column = next(table.items())
    if options.is_label(name) or column.dtype.kind == "f" or column.hasnans:
        return table
    if column.dtype.kind == "O" and not column.is_unique:
        return table
    labels = pd.Index(column).rename(None)
    table = table.drop(columns=name)
    return table if labels.equals(pd.RangeIndex(len(table))) else table.set_axis(labels)
