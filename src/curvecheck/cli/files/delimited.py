"""CSV, TSV and their kin."""

import codecs
import csv
import io
import itertools
import re
import warnings
from dataclasses import replace
from typing import Any

import pandas as pd

from curvecheck.cli.files.sheet import FileOptions, Sheet, Style
from curvecheck.cli.files.text_layout import (
    HEAD_ROWS,
    columns_of_numbers,
    find_header,
    find_separator,
    records,
)
from curvecheck.cli.files.tidying import tidied
from curvecheck.core.errors import TableError
from curvecheck.core.memory import check_table_fits
from curvecheck.tables.census import MISSING_WORDS
from curvecheck.tables.spelled_numbers import is_number, parse, shown_mark

_HEAD_CHARACTERS = 2**21
_MISSING = list({form(word) for word in MISSING_WORDS for form in (str, str.upper, str.title)})
_SPOILT_BY_PARSING = re.compile(r"0\d+|\d{16,}")


def decoded(source: bytes, encoding: str) -> str:
    try:
        text = source.decode(encoding).removeprefix("\ufeff")
        if "\0" in text:
            raise UnicodeError("it holds zero bytes")
    except UnicodeError as error:
        raise TableError(
            f"this is not {encoding} text ({error}). Save it as UTF-8, or name its encoding, as "
            "in --encoding cp1252 or --encoding utf-16. If it is not text, give --format."
        ) from None
    return text


def read_delimited(source: bytes, options: FileOptions) -> Sheet:
    text = decoded(source, options.encoding)
    head = text[:_HEAD_CHARACTERS]
    separator = options.separator or find_separator(head)
    rows = list(itertools.islice(records(head, separator), HEAD_ROWS))
    header = find_header([row.cells for row in rows], options.header)
    first = [row.cells for row in rows[header.n_rows :]]
    if separator != "," and _lacks_its_corner(header.names, first):
        header = header._replace(names=["", *header.names])
    width = max([len(header.names), *map(len, first)])
    numeric = columns_of_numbers(first)
    # Only in a comma-separated file is a bare 1.234 surely a decimal. While the mark is not
    # known, cells stay text, which is slower to read.
    decimal = options.decimal
    if decimal is None and separator != ",":
        decimal = shown_mark(parse(row[j].strip()) for row in first for j in numeric if row[j:])
    is_plain = decimal != "," if separator == "," else decimal is not None
    last = [line.split(separator) for line in text[-(2**14) :].splitlines()[1:]]
    as_text = {j for j, name in enumerate(header.names) if options.is_label(name)}
    as_text |= {j for row in first + last for j, cell in enumerate(row[:width]) if _is_code(cell)}

    start = rows[header.n_rows - 1].end if header.n_rows else 0
    data, has_spaced_quotes = text[start:].encode(), f'{separator} "' in text
    n_skipped_lines = text.count("\n", 0, start)
    del text
    check_table_fits((data.count(b"\n"), width), "the table", copies=4)

    def parsed(**how: Any) -> pd.DataFrame:
        with warnings.catch_warnings(action="error", category=pd.errors.ParserWarning):
            return pd.read_csv(
                io.BytesIO(data),
                sep=separator,
                header=None,
                names=range(width),
                index_col=False,
                skipinitialspace=has_spaced_quotes or separator == " ",
                keep_default_na=False,
                low_memory=False,
                **how,
            )

    try:
        body = parsed(
            dtype=dict.fromkeys(as_text, str) if is_plain else str,
            decimal=decimal if is_plain and decimal else ".",
            na_values={j: _MISSING if j in numeric - as_text else [""] for j in range(width)},
        )
    except (pd.errors.ParserError, pd.errors.ParserWarning):
        _check_records(data, separator, len(header.names) or width, numeric, n_skipped_lines)
        raise
    has_long_records = b'"' in data and len(body) < max(map(data.strip().count, b"\r\n")) + 1
    is_shifted = body.iloc[:, len(header.names) or width :].notna().any(axis=None)
    if has_long_records or is_shifted:
        _check_records(data, separator, len(header.names) or width, numeric, n_skipped_lines)
    is_utf8 = codecs.lookup(options.encoding).name == "utf-8"
    has_mark = source.startswith(codecs.BOM_UTF8) or not is_utf8
    style = Style(True, separator, has_mark, bool(header.names))
    options = replace(options, decimal=decimal)
    return tidied(body, lambda: parsed(dtype=str, na_values=[""]), header, options, style)


def _lacks_its_corner(names: list[str], rows: list[list[str]]) -> bool:
    """R's write.table starts each row with its label, and has no cell for it in the header."""
    rows = list(filter(any, rows))
    is_longer = len(names) > 0 and all(len(row) == len(names) + 1 and row[-1] for row in rows)
    return is_longer and len({row[0] for row in rows}) == len(rows) > 1


def _is_code(cell: str) -> bool:
    return _SPOILT_BY_PARSING.fullmatch(cell.strip(' "')) is not None


def _check_records(data: bytes, separator: str, width: int, numeric: set[int], offset: int) -> None:
    """Name the line where a stray quote swallows rows, or a stray separator shifts cells."""

    def is_a_row(line: str) -> bool:
        unpaired = line.replace('"', "") if line.count('"') % 2 else line
        cells = next(csv.reader([unpaired], delimiter=separator), [])
        if len(cells) < width or any(cells[width:]):
            return False
        return sum(is_number(cells[j].strip()) for j in numeric if j < width) > len(numeric) / 2

    text, start, line = data.decode(), 0, offset + 1
    for number, record in enumerate(records(text, separator), 1):
        whole = text[start : record.end]
        lines = whole.splitlines()
        is_open = record.end == len(text) and len(lines) > 1 and whole.count('"') % 2 == 1
        # Of a cell that is meant to wrap, at most the first line or the last looks like a row.
        if is_open or (len(lines) > 1 and sum(map(is_a_row, lines)) > max(1, len(lines) / 2)):
            raise TableError(
                f"a quote on line {line} runs on to line {line + len(lines) - 1}, so the rows "
                'between would be read as one cell. Remove it, or double it ("") inside quotes.'
            )
        if any(cell.strip() for cell in record.cells[width:]):
            raise TableError(
                f"data row {number} has more cells than the {width} that the header names (line "
                f"{line}). Is a separator unquoted, or a name missing?"
            )
        start, line = record.end, line + len(lines)
