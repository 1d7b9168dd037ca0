"""What a column holds, judged from its name and the census of its values."""

import re
from collections import Counter
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd

from curvecheck.core.types import Array
from curvecheck.tables.census import NESTED, Census
from curvecheck.tables.column_names import Hint
from curvecheck.tables.spelled_numbers import Spelled, parse
from curvecheck.tables.times import DATE_LIKE, SPREADSHEET_DAYS, epoch_unit, packed_dates

Kind = Literal[
    "numbers", "text", "dates", "free text", "row counter", "key", "empty", "unsupported type"
]

_LEAST_COUNTER_ROWS = 20
_MOST_LEVELS = 1000
_MOST_CODES = 20
_MOST_DOSES = 8
_LEAST_PACKED_DATE = 18_000_101
_SPARSEST_KEY = 4
_YEAR = 365.25 * 86_400
_WHOLE_NUMBER = re.compile(r"-?[0-9]+")
_OPEN_CLASS = re.compile(r"[<>≤≥]=? ?\d+|\d+ ?(\+|or \w+)|\d+ ?(-|–|to) ?\d+|others?", re.I)
_FAULT = re.compile(r"err(or)?\b.*|#.*", re.IGNORECASE)
_NESTED_AS_TEXT = re.compile(r"\[(?!\d+ ?- ?\d+\]).*\]|\{.*\}", re.DOTALL)
_NETWORK_ADDRESS = re.compile(r"([12]?\d?\d\.){3}[12]?\d?\d")
_LETTERED = re.compile(r"\d+[A-JLN-Z]|[A-Z]{1,3}-?\d+")  # K and M multiply


def kind_from(census: Census, hint: Hint) -> Kind:
    if not census.n_present:
        return "empty" if census.n_missing or census.holds_words else "numbers"
    return _of_words(census, hint) if census.holds_words else _of_numbers(census, hint)


def is_plainly_numbers(column: pd.Series, hint: Hint) -> bool:
    """A quick test that spares most numeric columns a census."""
    if hint in ("key", "key if unique", "date", "time"):
        return False
    values = column.to_numpy(np.float64, na_value=np.nan)
    least = np.fmin.reduce(values, initial=np.inf)
    if column.dtype.kind == "f" or least >= _LEAST_PACKED_DATE:
        return bool(least < _LEAST_PACKED_DATE or (np.floor(values) < values).any())
    span = np.fmax.reduce(values) - least + 1
    return not len(values) <= span <= _SPARSEST_KEY * len(values)


def _of_numbers(census: Census, hint: Hint) -> Kind:
    n, span = census.n_present, census.most - census.least + 1
    if not np.isfinite(float(span)):
        return "numbers"
    is_complete = not census.is_float and not census.n_missing
    is_unique = is_complete and n >= _LEAST_COUNTER_ROWS and census.distinct_share == 1
    if hint not in ("key", "amount") and _are_dates(census, hint):
        return "dates"
    if is_unique and span == n:
        return "row counter"
    if hint == "amount" or not census.is_whole:
        return "numbers"
    if hint == "key":
        return "numbers" if census.least >= 0 and census.most <= 1 else "key"
    if hint == "key if unique" and n >= _LEAST_COUNTER_ROWS and census.distinct_share > 0.95:
        return "key"
    # Measurements this crowded would tie about n² / (2 span) times. An even grid is a design.
    is_crowded = span <= _SPARSEST_KEY * n and n**2 > 20 * span and (span - 1) % (n - 1) != 0
    is_too_long = not census.is_float and census.least >= 1e15 and census.most < 10 * census.least
    return "key" if (is_unique and is_crowded) or is_too_long else "numbers"


def _are_dates(census: Census, hint: Hint) -> bool:
    """By chance, 1 in 27 numbers of the right size spells a date, so a few that all do suffice."""
    is_named, values = hint in ("date", "time"), census.counts.index.to_numpy(np.float64)
    if hint == "date" and SPREADSHEET_DAYS[0] < census.least <= census.most < SPREADSHEET_DAYS[1]:
        return True
    digits = len(f"{census.most:.0f}")
    is_packed = digits in (8, 12, 14) and (is_named or len(values) >= 4)
    is_packed |= digits == 6 and is_named and len(values) >= 12
    if is_packed and census.is_whole:
        is_date = packed_dates(values, digits).notna().to_numpy()
        if is_date.all() or (is_named and np.average(is_date, weights=census.counts) > 0.9):
            return True
    if is_named:  # a few cells may be 0 or -1 for "never"
        return epoch_unit(*np.quantile(values, [0.05, 0.95], method="nearest")) is not None
    unit = epoch_unit(census.least, census.most)
    if unit is None or not census.is_whole or len(values) < _LEAST_COUNTER_ROWS:
        return False
    start, end = (pd.Timestamp(int(end), unit=unit) for end in (census.least, census.most))
    return bool(2015 <= start.year <= 2035 and (end - start).total_seconds() < 3 * _YEAR)


def _of_words(census: Census, hint: Hint) -> Kind:
    counts, words = census.counts, census.counts.index.tolist()
    if NESTED in words or all(map(_NESTED_AS_TEXT.fullmatch, words)):
        return "unsupported type"
    if counts[[DATE_LIKE.fullmatch(word) is not None for word in words]].sum() > counts.sum() / 2:
        return "dates"
    is_number = _are_numbers(census, hint)
    numbers, others = counts[is_number], counts[~is_number]
    if numbers.sum() > others.sum() or len(numbers) > _MOST_DOSES * len(others):
        if not all(map(_WHOLE_NUMBER.fullmatch, numbers.index)):
            return "key" if hint == "key" and census.distinct_share > 0.5 else "numbers"
        if not _are_codes(numbers, others):
            return _of_digits(census, numbers, others, hint)
    most_levels = min(_MOST_LEVELS, max(10, 0.9 * census.n_present))
    return "free text" if len(words) > most_levels else "text"


def _are_numbers(census: Census, hint: Hint) -> Array:
    """Of each word. A few doses such as "5 mg" are levels, "12 High" is in no unit, and
    "No. 12" is a name."""
    words = census.counts.index
    if all(map(_NETWORK_ADDRESS.fullmatch, words)):
        return np.zeros(len(words), bool)
    cells = list(map(parse, words))
    units = Counter(cell.symbol for cell in cells if cell and cell.unit)
    has_many = units.total() > _MOST_DOSES or census.distinct_share > 0.5
    shared = [unit for unit, n in units.items() if n > max(_MOST_DOSES, 0.8 * units.total())]

    is_amount = hint == "amount" or any(cell and not cell.digits.isdigit() for cell in cells)

    def counts(cell: Spelled) -> bool:
        if cell.unit == "prefix" and not is_amount:
            return False
        return not cell.unit or (has_many and cell.unit == "known") or cell.symbol in shared

    return np.array([cell is not None and counts(cell) for cell in cells])


def _are_codes(numbers: pd.Series, others: pd.Series) -> bool:
    """Whether the words among a few whole numbers are answers like them, and not bad cells."""
    answers = others[[_FAULT.fullmatch(word) is None for word in others.index]]
    if answers.sum() < 2 or len(numbers) > max(_MOST_CODES, len(answers)):
        return False
    is_common = answers.sum() >= 0.05 * (numbers.sum() + others.sum())
    return bool(is_common or any(map(_OPEN_CLASS.fullmatch, answers.index)))


def _of_digits(census: Census, numbers: pd.Series, others: pd.Series, hint: Hint) -> Kind:
    """Text that is whole numbers, but perhaps for a few ``others``."""
    words = numbers.index.tolist()
    widths = set(map(len, words))
    is_padded = len(widths) == 1 and widths != {1} and any(word[0] == "0" for word in words)
    is_lettered = others.sum() > 1 and all(map(_LETTERED.fullmatch, others.index))
    if hint != "amount" and (is_padded or is_lettered or max(widths) > 18):
        is_few = len(census.counts) <= _MOST_CODES and census.distinct_share <= 0.5
        return "text" if is_few and hint != "key" else "key"
    if max(widths) > 18:
        return "numbers"
    values = pd.Series(numbers.to_numpy(), list(map(int, words))).groupby(level=0).sum()
    as_numbers = replace(
        census,
        counts=values,
        n_missing=census.n_missing + int(others.sum()),
        least=int(values.index[0]),
        most=int(values.index[-1]),
    )
    return _of_numbers(as_numbers, hint)
