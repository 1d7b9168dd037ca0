"""One column: its kind, and its cells as numbers or as levels."""

import numpy as np
import pandas as pd

from curvecheck.core.errors import Option, TableError
from curvecheck.core.types import Array
from curvecheck.core.words import quote
from curvecheck.tables import spelled_numbers
from curvecheck.tables.census import Census, distinct_words
from curvecheck.tables.column_names import hint_of
from curvecheck.tables.kinds import Kind, is_plainly_numbers, kind_from
from curvecheck.tables.levels import as_levels, level_text

__all__ = ["as_levels", "as_numbers", "kind_of", "kind_of_dtype", "level_text", "read_numbers"]


def kind_of(column: pd.Series) -> Kind:
    """Judged from the dtype, the name and the values, but not from their order."""
    if kind := kind_of_dtype(column.dtype):
        return kind
    hint = hint_of(column.name)
    if column.dtype.kind in "iuf" and is_plainly_numbers(column, hint):
        return "numbers"
    return kind_from(Census.of(column), hint)


def kind_of_dtype(dtype: pd.api.extensions.ExtensionDtype) -> Kind | None:
    """None if it takes a look at the cells."""
    if isinstance(dtype, pd.CategoricalDtype):
        return "text"
    if dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype):
        return "dates"
    return "numbers" if dtype.kind in "bc" else None


def as_numbers(column: pd.Series, labels: pd.Index, argument: str) -> Array:
    """The column as float64, or an error that names the first cell that is no number."""
    values, unreadable = read_numbers(column, argument)
    if unreadable is None:
        return values
    unread = np.flatnonzero(unreadable.codes >= 0)
    others = f" (and {len(unread) - 1:,} more like it)" if len(unread) > 1 else ""
    is_number = spelled_numbers.parse(unreadable[unread[0]]) is not None
    why = ", whose unit or decimal mark is not that of the other cells" if is_number else ""
    raise TableError(
        f"Column {quote(column.name)} of {argument} is read as numbers, but row "
        f"{quote(labels[unread[0]])} holds {quote(unreadable[unread[0]])}{others}{why}. "
        "Correct the cell, leave the column out with ",
        Option("columns"),
        ", or pass it ",
        Option("categories", words="as a categorical"),
        " if it holds codes.",
        column=str(column.name),
    )


def read_numbers(column: pd.Series, argument: str) -> tuple[Array, pd.Categorical | None]:
    """The column as float64, and the text of the cells that are no number, if there are any."""
    where = f"Column {quote(column.name)} of {argument}"
    if column.dtype.kind in "biuf":
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan)), None
    if column.dtype.kind in "cmM":
        held = "complex numbers" if column.dtype.kind == "c" else "dates or durations"
        raise TableError(
            f"{where} holds {held}; convert it to real numbers or leave it out.",
            column=str(column.name),
        )
    codes, words = distinct_words(column)
    counts = np.bincount(codes + 1, minlength=len(words) + 1)[1:]
    values = np.append(_numbers_of(words, counts, where), np.nan)[codes]
    unread = np.isnan(values) & (codes >= 0)
    if not unread.any():
        return values, None
    return values, pd.Categorical(np.array([*words, None], object)[np.where(unread, codes, -1)])


def _numbers_of(words: list[str], counts: Array, where: str) -> Array:
    numbers, used = np.full(len(words), np.nan), np.flatnonzero(counts)
    texts = np.array(words, object)[used]
    is_plain = pd.notna(pd.to_numeric(texts, errors="coerce"))
    if not any(map(spelled_numbers.parse, texts[~is_plain])):
        # NumPy's parser is correctly rounded; that of pandas can be off in the last digits.
        numbers[used[is_plain]] = texts[is_plain].astype(np.float64)
        return numbers
    cells = list(map(spelled_numbers.parse, texts))
    mark = spelled_numbers.shown_mark(cells) or spelled_numbers.implied_mark(cells)
    for text, cell in zip(texts, cells, strict=True):
        if mark is None and "," in text and spelled_numbers.is_ambiguous(cell):
            raise TableError(
                f"{where} holds {quote(text)}, whose comma may part thousands or decimals. Say "
                "which when reading the file, as with thousands= or decimal= in pandas.read_csv."
            )
    numbers[used] = spelled_numbers.values_of(cells, counts[used], mark or ".")
    return numbers
