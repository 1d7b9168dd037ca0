"""Dates, times and durations, however they are written."""

import re
import warnings

import numpy as np
import pandas as pd

from curvecheck.core.types import Array
from curvecheck.tables.census import distinct_words

_MONTH = r"(jan|feb|m[aä]r|apr|ma[iy]|jun|jul|aug|sep|o[ck]t|nov|de[cz])[a-z]{0,6}\.?"
_CLOCK = r"\d\d?:\d\d(:\d\d([.,]\d+)?)?( ?[ap]\.?m\.?)?"
_DURATION = re.compile(
    rf"(-?\d+ days?,? \+?)?\d*{_CLOCK}|-?\d+ days|-?PT?\d[\d.DTHMS]*[DHMS]", re.I
)
_DAY_AND_MONTH = re.compile(r"(\d\d?)([-/.]) ?(\d\d?)\2 ?(\d\d){1,2}\b")
DATE_LIKE = re.compile(
    r"([a-z]{3,9},? )?"
    r"(\d{4}([-/.])\d\d?\3\d\d?|\d\d?([-/.]) ?\d\d?\4 ?(\d\d){1,2}|\d{4}-\d\d|\d{4}-?Q[1-4]"
    rf"|\d\d?(st|nd|rd|th|\.)?[- /]?{_MONTH},?[- /]?(\d\d){{1,2}}|{_MONTH}[- ]\d{{4}}"
    rf"|\d\d?\.?[- ][a-z]{{3,9}}[- ]\d{{4}}|{_MONTH} \d\d?(st|nd|rd|th)?,? \d{{4}}"
    r"|\d{4}年\d\d?月\d\d?日|\d{8}T\d{4,6}Z?)"
    rf"((,? +|t)\d\d?:\d\d.*)?|{_DURATION.pattern}",
    re.IGNORECASE,
)
# Digits that spell a date, by their number.
_PACKED = {6: "%y%m%d", 8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
_PER_SECOND = {"s": 1, "ms": 10**3, "us": 10**6, "ns": 10**9}
_FROM_1980_TO_2100 = 315_532_800, 4_102_444_800
SPREADSHEET_DAYS = 20_000, 60_000
"""From 1954 to 2064, as a spreadsheet counts days."""


def as_times(column: pd.Series, *, day_first: bool | None = None) -> pd.Series:
    """A column of kind "dates" as ``datetime64[us]``, in UTC if it has a zone, or as
    ``timedelta64[us]`` if it holds durations or times of day. What is no time becomes NaT.

    ``day_first`` settles 03/04/2026 where no cell does; see ``shows_day_first``.
    """
    if isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    if column.dtype.kind == "m":
        return column.astype("timedelta64[us]")
    if column.dtype.kind == "M":
        return _in_utc(column)
    if column.dtype.kind in "iuf":
        times = _from_numbers(column.to_numpy(np.float64, na_value=np.nan))
    else:
        codes, words = distinct_words(column)
        times = _from_words(pd.Series(words, dtype=object), day_first).reindex(codes)
    return times.set_axis(column.index).rename(column.name)


def shows_day_first(column: pd.Series) -> bool | None:
    """Whether the day comes before the month, or None if no cell shows it."""
    if column.dtype.kind != "O":
        return None
    found = [match for word in distinct_words(column)[1] if (match := _DAY_AND_MONTH.match(word))]
    first, second = (sum(int(match[place]) > 12 for match in found) for place in (1, 3))
    if first != second:
        return first > second
    return True if any(match[2] == "." for match in found) else None


def packed_dates(numbers: Array, digits: int) -> pd.Series:
    """Numbers such as 20260131 as timestamps, or NaT."""
    fits = (numbers >= 10 ** (digits - 1)) & (numbers < 10**digits)
    text = np.where(fits, numbers, 0).astype(np.int64).astype(str)
    times = _in_utc(pd.to_datetime(pd.Series(text), format=_PACKED[digits], errors="coerce"))
    return times.where(times.dt.year.between(1800, 2100))


def epoch_unit(least: float, most: float) -> str | None:
    """The unit in which both are counts since 1970 that fall between 1980 and 2100."""
    start, end = _FROM_1980_TO_2100
    fitting = (unit for unit, n in _PER_SECOND.items() if start * n <= least and most <= end * n)
    return next(fitting, None)


def _from_numbers(numbers: Array) -> pd.Series:
    distinct, codes = np.unique(numbers, return_inverse=True)
    present = distinct[np.isfinite(distinct)]
    middle = float(present[len(present) // 2]) if len(present) else 0.0
    digits = len(f"{middle:.0f}")
    if digits in _PACKED and (times := packed_dates(distinct, digits)).count() > len(present) / 2:
        return times.iloc[codes]
    if SPREADSHEET_DAYS[0] < middle < SPREADSHEET_DAYS[1]:
        seconds = (numbers - 25_569) * 86_400  # 25,569 is 1970-01-01
    elif unit := epoch_unit(middle, middle):
        seconds = numbers / _PER_SECOND[unit]
    else:
        seconds = np.full(len(numbers), np.nan)
    seconds = np.where(np.abs(seconds) < 2 * _FROM_1980_TO_2100[1], seconds, np.nan)
    return pd.Series(np.round(seconds * 1e6).astype("datetime64[us]"))


def _from_words(words: pd.Series, day_first: bool | None) -> pd.Series:
    numbers = pd.to_numeric(words, errors="coerce")
    if numbers.count() > len(words) / 2:
        return _from_numbers(numbers.to_numpy(np.float64))
    is_duration = words.map(_DURATION.fullmatch).notna()
    if is_duration.sum() > len(words) / 2:
        durations = pd.to_timedelta(words.where(is_duration), errors="coerce")
        clock = _parsed(words.where(is_duration & durations.isna()), format="mixed")
        return durations.astype("timedelta64[us]").fillna(clock - clock.dt.normalize())
    times = _parsed(words, format="ISO8601")
    rest = words[times.isna()]
    rest = rest[rest.map(DATE_LIKE.fullmatch).notna()].replace(
        {"[年月]": "-", "日": ""}, regex=True
    )
    shown = shows_day_first(rest)
    day_first = bool(day_first if shown is None else shown)
    # The format of the first cell is quick; only the cells that it misses are parsed one by one.
    leads_with_year = rest.map(re.compile(r"\d{4}").match).notna()
    for part, order in ((rest[leads_with_year], False), (rest[~leads_with_year], day_first)):
        for form in (None, "mixed"):
            part = part[times[part.index].isna()]
            times = times.fillna(_parsed(part, format=form, dayfirst=order))
    return times


def _parsed(words: pd.Series, **options: object) -> pd.Series:
    with warnings.catch_warnings(action="ignore", category=UserWarning):
        return _in_utc(pd.to_datetime(words, errors="coerce", utc=True, **options))


def _in_utc(times: pd.Series) -> pd.Series:
    if isinstance(times.dtype, pd.ArrowDtype):
        times = times.astype(object)
    return pd.to_datetime(times, utc=True).dt.tz_localize(None).astype("datetime64[us]")
