"""Reading a file's spelled numbers under the one decimal mark that the whole file uses."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from curvecheck.core.errors import TableError
from curvecheck.core.types import Array
from curvecheck.core.words import quote
from curvecheck.tables import spelled_numbers as spelling
from curvecheck.tables.census import MISSING_WORDS, distinct_words
from curvecheck.tables.columns import kind_of

_GLANCE = 500


class _Column(NamedTuple):
    """Each row's code, and each distinct word with its parts."""

    codes: Array
    words: list[str]
    cells: list[spelling.Spelled | None]

    def example(self, word: int, table: pd.DataFrame) -> tuple[str, str]:
        return quote(self.words[word]), quote(table.index[np.argmax(self.codes == word)])


def with_numbers_read(table: pd.DataFrame, names: list[str], decimal: str | None) -> pd.DataFrame:
    """Text that is a number becomes one, in those of ``names`` that hold numbers. Any other cell
    stays, for the library's own door to name."""
    columns = {}
    for name in names:
        if table[name].dtype.kind == "O" and _holds_numbers(table[name]):
            text = table[name]
            if text.dtype == object:  # a workbook's own numbers need no reading
                text = text.where([isinstance(cell, str) for cell in text])
            codes, words = distinct_words(text)
            columns[name] = _Column(codes, words, list(map(spelling.parse, words)))
    shown = spelling.shown_mark(cell for column in columns.values() for cell in column.cells)
    has_floats = any(t.kind == "f" and (table[n] % 1 > 0).any() for n, t in table.dtypes.items())
    decimal = decimal or shown or ("." if has_floats else None)
    table = table.copy(deep=False)
    for name, column in columns.items():
        mark = decimal or spelling.implied_mark(column.cells)
        counts = np.bincount(column.codes + 1, minlength=len(column.words) + 1)[1:]
        values = spelling.values_of(column.cells, counts, mark or ".")
        _check_one_spelling(table, name, column, values, mark)
        numbers = np.append(values, np.nan)[column.codes]
        read = table[name].astype(object).mask(~np.isnan(numbers), numbers)
        table[name] = read.infer_objects()
    return table


def _holds_numbers(column: pd.Series) -> bool:
    """A glance rules out most text, which saves a census of it."""
    filled = column.dropna()
    glance = set(filled.iloc[:: len(filled) // _GLANCE + 1].astype(str))
    is_sparse = all(word.lower() in MISSING_WORDS for word in glance)
    return (is_sparse or any(map(spelling.parse, glance))) and kind_of(column) == "numbers"


def _check_one_spelling(
    table: pd.DataFrame, name: str, column: _Column, values: Array, mark: str | None
) -> None:
    for word, cell in enumerate(column.cells):
        if mark is None and spelling.is_ambiguous(cell):
            text, row = column.example(word, table)
            raise TableError(
                f"{text} (row {row}, column {quote(name)}) can be read in two ways. Pass "
                "--decimal . or --decimal , to say which is the decimal mark."
            )
        if cell is None or not np.isnan(values[word]) or cell.unit in ("other", "prefix"):
            continue
        text, row = column.example(word, table)
        if mark is not None and mark not in cell.marks:
            raise TableError(
                f"the decimal mark is {mark!r} elsewhere, but row {row}, column {quote(name)} "
                f"holds {text}. Use one mark throughout."
            )
        raise TableError(f"column {quote(name)} mixes units: row {row} holds {text}.")
