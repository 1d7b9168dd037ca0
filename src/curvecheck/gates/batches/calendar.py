"""Columns that follow the date, such as a month or a rising id. Their changes are not drift."""

import calendar
from collections.abc import Iterable, Sequence

import numpy as np
import pandas as pd

from curvecheck.core.types import Array, Name
from curvecheck.gates.batches.cells import Cells
from curvecheck.gates.batches.summary import DAY

_LOOKED_AT = 5000
_MOSTLY = 0.8
"""Rows near midnight may have been dated in another zone."""
_NAMES = {
    "month": [name[:3].lower() for name in calendar.month_abbr],
    "weekday": [name[:3].lower() for name in calendar.day_abbr],
}


def calendar_columns(
    cells: Cells, names: Iterable[Name], time: Name | None, batches: Sequence[Array]
) -> list[Name]:
    """Those that vary, and only with the day or with the batch, whose rows are ``batches``."""
    place = np.full(len(cells), np.nan)
    for number, rows in enumerate(batches):
        place[rows] = number
    clocks = [(place, place)] if len(batches) > 1 else []
    parts = {}
    if time is not None:
        seconds = cells.local_time(time)
        clocks.append((seconds, np.floor(seconds / DAY)))
        some = np.argsort(seconds, kind="stable")[: np.isfinite(seconds).sum()]
        some = some[:: 1 + len(some) // _LOOKED_AT]
        parts = date_parts(seconds[some])
    orders = [_in_order(cells, *clock) for clock in clocks]
    found = []
    for name in names:
        column = _as_numbers(cells, name)
        if not np.fmin.reduce(column, initial=np.inf) < np.fmax.reduce(column, initial=-np.inf):
            continue
        is_whole = not np.nansum(np.abs(column - column.round()))
        if (
            (is_whole and any(_moves_in_steps(column[rows], n) for rows, n in orders))
            or (name in cells.numbers and any(_rises(column[rows]) for rows, _ in orders))
            or (parts and matching_parts(cells, name, some, parts))
        ):
            found.append(name)
    return found


def date_parts(seconds: Array) -> dict[str, Array]:
    dates = pd.DatetimeIndex(seconds.astype("datetime64[s]"))
    year, month, weekday = (
        dates.year.to_numpy(),
        dates.month.to_numpy(),
        dates.day_of_week.to_numpy(),
    )
    iso = dates.isocalendar().astype(int)
    return {
        "year": year,
        "short year": year % 100,
        "ISO year": iso["year"].to_numpy(),
        "quarter": dates.quarter.to_numpy(),
        "month": month,
        "year and month": 100 * year + month,
        "week": iso["week"].to_numpy(),
        "day": dates.day.to_numpy(),
        "day of the year": dates.day_of_year.to_numpy(),
        "weekday": weekday,
        "weekday from 1": weekday + 1,
        "weekday from Sunday": (weekday + 1) % 7 + 1,
    }


def matching_parts(cells: Cells, name: Name, rows: Array, parts: dict[str, Array]) -> list[str]:
    """The parts of the date that the column equals in ``rows``, as a number or by name."""
    if name in cells.numbers:
        column = cells.numbers[name][rows]
        return [part for part, values in parts.items() if np.mean(column == values) >= _MOSTLY]
    levels = cells.levels[name]
    spelled = np.array([*levels.categories.tolist(), ""], object)[levels.codes[rows]]
    distinct, codes = np.unique(spelled, return_inverse=True)
    return [
        part
        for part, values in parts.items()
        if np.mean(np.array([as_part(level, part) for level in distinct])[codes] == values)
        >= _MOSTLY
    ]


def as_part(value: str | float, part: str) -> float:
    """The number that a cell would stand for, as that part of a date."""
    if not isinstance(value, str):
        return value
    if value[:3].lower() in _NAMES.get(part, ()):
        return _NAMES[part].index(value[:3].lower())
    digits = value.lstrip("QqWw")
    return int(digits) if digits.isdecimal() and len(digits) < 9 else np.nan


def _as_numbers(cells: Cells, name: Name) -> Array:
    if name in cells.levels:
        codes = cells.levels[name].codes
        return np.where(codes < 0, np.nan, codes)
    return np.where(np.isfinite(cells.numbers[name]), cells.numbers[name], np.nan)


def _in_order(cells: Cells, clock: Array, ticks: Array) -> tuple[Array, Array]:
    """The rows by the clock, with ties in no order of the user's, and each one's tick."""
    rows = np.lexsort((cells.row_hashes, clock))[: np.isfinite(clock).sum()]
    return rows, ticks[rows]


def _moves_in_steps(column: Array, ticks: Array) -> bool:
    """It changes at most about once a tick, and far less often than shuffled rows would."""
    column, ticks = column[~np.isnan(column)], ticks[~np.isnan(column)]
    changes = np.count_nonzero(np.diff(column))
    if changes > 1.1 * np.count_nonzero(np.diff(ticks)) + 1:
        return False
    shares = np.unique(column, return_counts=True)[1] / len(column)
    return bool(changes < 0.2 * len(column) * (1 - shares @ shares))


def _rises(column: Array) -> bool:
    """Later stretches of rows lie wholly above earlier ones, as a counter's do."""
    column = column[~np.isnan(column)]
    if len(column) < 50:
        return False
    stretches = np.sort(column[: len(column) // 10 * 10].reshape(10, -1))
    edge = stretches.shape[1] // 100
    # A stretch's neighbour may share a batch with it, so the next but one is compared.
    return bool((stretches[2:, edge] > stretches[:-2, -1 - edge]).all())
