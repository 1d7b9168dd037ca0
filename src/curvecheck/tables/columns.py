"""What one column holds: numbers, categories, dates, free text or a row counter."""

import datetime
import re
from typing import Literal

import numpy as np
import pandas as pd

from curvecheck.core.errors import Option, TableError
from curvecheck.core.types import Array
from curvecheck.core.words import quote

Kind = Literal["numbers", "text", "dates", "free text", "row counter", "empty"]

MISSING_WORDS = frozenset(["", "na", "n/a", "#n/a", "nan", "null", "none", "-", "?"])
LEAST_COUNTER_ROWS = 20
_MOST_LEVELS = 1000
# Wider than what parses, so that "1,5" or "$5" is an error and never quietly text.
NUMBER_LIKE = re.compile(
    r"[-+−(]?[$€£]?\s?[-+−]?([.,]?\d[\d.,'’\s]*(e[-+]?\d+)?|inf(inity)?)\s?[%$€£)]?", re.IGNORECASE
)
_WHOLE_NUMBER = re.compile(r"-?\d{1,18}")
_DATE_LIKE = re.compile(
    r"(\d{4}([-/.])\d\d?\2\d\d?|\d\d?([-/.])\d\d?\3(\d\d){1,2}|\d{4}-\d\d"
    r"|\d\d?[- ][a-z]{3,9}[- ](\d\d){1,2}|[a-z]{3,9}\.? \d\d?, \d{4})([ t]\d\d?:\d\d.*)?"
    r"|\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[ap]m)?",
    re.IGNORECASE,
)


def kind_of(column: pd.Series) -> Kind:
    dtype = column.dtype
    if isinstance(dtype, pd.CategoricalDtype):
        return "text"
    if dtype.kind in "mM" or isinstance(dtype, pd.PeriodDtype):
        return "dates"
    if dtype.kind in "iu" and not column.hasnans and is_counter(column.to_numpy(np.int64)):
        return "row counter"
    if dtype.kind in "biufc":
        return "numbers"
    return _kind_of_text(column)


def is_counter(values: Array) -> bool:
    """Whether whole numbers, once sorted, are consecutive."""
    n = len(values)
    if n < LEAST_COUNTER_ROWS or int(values.max()) - int(values.min()) != n - 1:
        return False
    return bool(np.bincount((values - values.min()).astype(np.intp)).max() == 1)


def _distinct_words(column: pd.Series) -> tuple[Array, list[str]]:
    """Each row's code, and the distinct values as stripped text; missing words get code -1."""
    try:
        codes, distinct = column.array.factorize()
    except TypeError:  # lists or dicts in the cells
        codes, distinct = column.map(str, na_action="ignore").array.factorize()
    words = [_word(value) for value in np.asarray(distinct, object).tolist()]
    if missing := [code for code, word in enumerate(words) if word.lower() in MISSING_WORDS]:
        codes = np.where(np.isin(codes, missing), -1, codes)
    return codes, words


def _word(value: object) -> str:
    if isinstance(value, bool | np.bool_):
        return str(int(value))
    return "2000-01-01" if isinstance(value, datetime.timedelta) else str(value).strip()


def _kind_of_text(column: pd.Series) -> Kind:
    codes, words = _distinct_words(column)
    counts = np.bincount(codes + 1, minlength=len(words) + 1)[1:]
    present = counts.sum()

    def mostly(pattern: re.Pattern[str]) -> bool:
        matching = [pattern.fullmatch(word) is not None for word in words]
        return bool(counts[matching].sum() > present / 2)

    if not present:
        return "empty"
    if mostly(_DATE_LIKE):
        return "dates"
    if mostly(NUMBER_LIKE):
        whole = present == len(codes) and all(map(_WHOLE_NUMBER.fullmatch, words))
        is_row_number = whole and is_counter(np.array(list(map(int, words)))[codes])
        return "row counter" if is_row_number else "numbers"
    most_levels = min(_MOST_LEVELS, max(10, 0.9 * present))
    return "free text" if np.count_nonzero(counts) > most_levels else "text"


def as_numbers(column: pd.Series, labels: pd.Index, argument: str) -> Array:
    """The column as float64, or an error that names the first cell that is no number."""
    where = f"Column {quote(column.name)} of {argument}"
    if column.dtype.kind in "biuf":
        return np.asarray(column.to_numpy(np.float64, na_value=np.nan))
    if column.dtype.kind in "cmM":
        held = "complex numbers" if column.dtype.kind == "c" else "dates or durations"
        raise TableError(
            f"{where} holds {held}; convert it to real numbers or leave it out.",
            column=str(column.name),
        )
    codes, words = _distinct_words(column)
    texts = np.array(words, object)
    readable = pd.notna(pd.to_numeric(texts, errors="coerce"))
    numbers = np.full(len(words) + 1, np.nan)
    # NumPy's parser is correctly rounded; that of pandas can be off in the last digits.
    numbers[:-1][readable] = texts[readable].astype(np.float64)
    values = numbers[codes]
    unread = np.flatnonzero(np.isnan(values) & (codes >= 0))
    if len(unread):
        others = f" (and {len(unread) - 1:,} more like it)" if len(unread) > 1 else ""
        raise TableError(
            f"{where} is read as numbers, but row {quote(labels[unread[0]])} holds "
            f"{quote(column.iloc[unread[0]])}{others}. Correct the cell, leave the column out "
            "with ",
            Option("columns"),
            ", or pass it ",
            Option("categories", words="as a categorical"),
            " if it holds codes.",
            column=str(column.name),
        )
    return values


def as_levels(column: pd.Series) -> pd.Categorical:
    """The column as sorted text levels, without surrounding spaces; blanks are missing."""
    codes, distinct = column.array.factorize()
    words = [level_text(value) for value in distinct.tolist()]
    places = {level: place for place, level in enumerate(sorted(set(words) - {""}))}
    recoded = np.array([*(places.get(word, -1) for word in words), -1])[codes]
    return pd.Categorical.from_codes(recoded, pd.Index(list(places), object), validate=False)


def level_text(value: object) -> str:
    """One spelling for a level, whether it arrives as 1, 1.0 or "1"."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return str(value).strip()
