"""CSV, TSV, xlsx and Parquet files as DataFrames whose rows are numbered from 1."""

import csv
import io
import unicodedata
import warnings
from dataclasses import dataclass, replace
from pathlib import Path

import pandas as pd

from curvecheck.cli.spelled_numbers import evident_mark, read_numbers
from curvecheck.cli.text_layout import HEAD_ROWS, find_header, find_separator, head_rows
from curvecheck.core.errors import TableError
from curvecheck.core.optional import require
from curvecheck.core.words import names
from curvecheck.tables.census import MISSING_WORDS
from curvecheck.tables.columns import kind_of

_HEAD_CHARACTERS = 2**21
MISSING_LABELS = MISSING_WORDS - {"none"}


@dataclass(frozen=True)
class FileOptions:
    """``labels`` are columns of text even where it looks like a number, such as ``007``. In the
    ``verbatim`` ones among them, ``NA`` is a label too, and not a missing value."""

    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    sheet: str | None = None
    labels: tuple[str, ...] = ()
    verbatim: tuple[str, ...] = ()


def read_file(path: Path, options: FileOptions) -> pd.DataFrame:
    suffix = path.suffix.lower()
    try:
        if suffix in (".parquet", ".pq"):
            require("pyarrow", "cli")
            table = pd.read_parquet(path)
            table = table.reset_index(drop=not any(table.index.names))
        else:
            read = _read_workbook if suffix in (".xlsx", ".xlsm", ".xls", ".ods") else _read_text
            table = read(path, options)
    except (ValueError, LookupError, csv.Error, pd.errors.ParserWarning) as error:
        raise TableError(f"{path}: {error}") from None
    return table.set_axis(pd.RangeIndex(1, len(table) + 1))


def _read_text(path: Path, options: FileOptions) -> pd.DataFrame:
    try:
        text = path.read_text(options.encoding).removeprefix("\ufeff")
        if "\0" in text:
            raise UnicodeError("it holds zero bytes")
    except UnicodeError as error:
        raise TableError(
            f"this is not {options.encoding} text ({error}). Save it as UTF-8, or name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    head = text[:_HEAD_CHARACTERS]
    separator = options.separator or find_separator(head)
    rows = head_rows(head, separator)
    skipped, header = find_header(rows, options.header)
    width = max(len(header), *map(len, rows[skipped:] or [[]]))
    # Only in a comma-separated file is a bare 1.234 surely a decimal. While the mark is not
    # known, cells stay text, which is slower to read.
    decimal = options.decimal or (None if separator == "," else evident_mark(rows[skipped:]))
    plain = decimal != "," if separator == "," else decimal is not None
    as_text = {place: str for place, name in enumerate(header) if name in options.labels}
    with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
        body = pd.read_csv(
            io.StringIO(text),
            sep=separator,
            header=None,
            names=range(width),
            index_col=False,
            skiprows=skipped,
            skipinitialspace=True,
            dtype=as_text if plain else str,
            decimal=decimal if plain and decimal else ".",
            keep_default_na=False,
            na_values=[""],
            low_memory=False,
        )
    _check_rows_fit(body, header)
    return _tidied(body, header, replace(options, decimal=decimal))


def _check_rows_fit(body: pd.DataFrame, header: list[str]) -> None:
    """A cell past the header's end means that a stray separator has shifted its row."""
    stray = body.iloc[:, len(header) :].notna().any(axis=1)
    if header and stray.any():
        raise TableError(
            f"data row {stray.argmax() + 1} has more cells than the {len(header)} that the header "
            "names. Is a separator unquoted, or a name missing?"
        )


def _read_workbook(path: Path, options: FileOptions) -> pd.DataFrame:
    calamine = require("python_calamine", "cli")
    try:
        sheets = pd.read_excel(
            path,
            None,
            engine="calamine",
            header=None,
            dtype=object,
            keep_default_na=False,
            na_values=[""],
        )
    except calamine.CalamineError as error:
        raise TableError(f"this is not a workbook that can be read ({error}).") from None
    filled = [name for name, sheet in sheets.items() if not sheet.empty] or list(sheets)
    if options.sheet not in sheets and (options.sheet or len(filled) > 1):
        raise TableError(f"choose a sheet with --sheet; the workbook has {names(filled)}.")
    cells = sheets[options.sheet or filled[0]]
    skipped, header = find_header(
        cells[:HEAD_ROWS].fillna("").astype(str).to_numpy().tolist(), options.header
    )
    return _tidied(cells[skipped:].infer_objects(), header, options)


def _tidied(body: pd.DataFrame, header: list[str], options: FileOptions) -> pd.DataFrame:
    """Named columns without spaces round their cells, blank rows or spelled-out numbers."""
    columns = {}
    for place, (_, column) in enumerate(body.items()):
        if column.dtype.kind == "O":
            column = column.astype(object).map(_stripped, na_action="ignore")
        name = unicodedata.normalize("NFC", header[place]) if place < len(header) else ""
        if name in columns:
            raise TableError(f"more than one column is named {name!r}; rename one.")
        if name or column.notna().any():
            columns[name or f"column {place + 1}"] = column
    table = pd.DataFrame(columns).dropna(how="all")
    table = read_numbers(
        table.set_axis(pd.RangeIndex(1, len(table) + 1)), options.labels, options.decimal
    )
    for name in table.columns.difference(list(options.verbatim)):
        column = table[name]
        if column.dtype.kind == "f" and column.notna().all() and (column % 1 == 0).all():
            # Blank rows make whole numbers floats, and a row counter would go unnoticed.
            table[name] = column.astype("int64") if column.abs().max() < 2**53 else column
        elif column.dtype.kind == "O" and (name in options.labels or kind_of(column) == "text"):
            table[name] = column.mask(column.astype(str).str.lower().isin(MISSING_LABELS))
    return table


def _stripped(cell: object) -> object:
    # An accent can be stored inside its letter or after it; both look the same.
    return unicodedata.normalize("NFC", cell.strip()) or None if isinstance(cell, str) else cell
