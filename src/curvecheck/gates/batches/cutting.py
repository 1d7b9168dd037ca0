"""Cutting one table into its past batches, by time or by a column."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd

from curvecheck.core.errors import Option, OptionError
from curvecheck.core.types import Array, Name
from curvecheck.gates.batches.cells import Cells
from curvecheck.gates.batches.roles import DATES, Roles
from curvecheck.gates.batches.summary import DAY

MOST_BATCHES = 60
PERIODS = {"h": "hour", "D": "day", "7D": "week", "M": "month", "Q": "quarter", "Y": "year"}
_LEAST_MEDIAN_ROWS = 3
_MOST_DAYS_BY_HOUR = 15
_MOST_UNDATED = 0.2
_SHORT = 0.7


class Cut(NamedTuple):
    """The rows of each batch, oldest first, and whether each covers its whole period."""

    batches: list[Array]
    is_whole: list[bool]


def choose_time(cells: Cells, roles: Roles) -> Name | None:
    """Of the date columns, the one that spans least: orders are younger than their customers."""
    ranked = []
    for name, role in roles.items():
        if role.kind == DATES and cells.is_missing(name).mean() <= _MOST_UNDATED:
            first, last = np.nanquantile(cells.numbers[name], [0.01, 0.99])
            ranked.append((first == last, last - first, str(name), name))
    return min(ranked)[-1] if ranked else None


def cut_by_column(keys: Array) -> Cut:
    """A batch for each value of ``keys``, ascending. Rows without one are left out."""
    rows = np.argsort(keys, kind="stable")[: np.isfinite(keys).sum()]
    batches = np.split(rows, np.flatnonzero(np.diff(keys[rows])) + 1) if len(rows) else []
    return Cut(batches, [True] * len(batches))


def cut_by_time(seconds: Array, every: str) -> Cut:
    batches, is_whole = cut_by_column(_periods(seconds, every))
    if len(batches) > 3:
        spans = [np.ptp(seconds[rows]) for rows in batches[-MOST_BATCHES:]]
        for end in (0, -1):
            is_whole[end] = bool(np.ptp(seconds[batches[end]]) >= _SHORT * np.median(spans))
    return Cut(batches, is_whole)


def likely_cuts(seconds: Array, always_by_hour: bool) -> Iterator[tuple[str, Cut]]:
    """By each period that batches might come in, longest first."""
    days = (np.nanmax(seconds) - np.nanmin(seconds)) / DAY
    n_before = 0
    for every in reversed(PERIODS):
        if every == "h" and days > _MOST_DAYS_BY_HOUR and not always_by_hour:
            return
        cut = cut_by_time(seconds, every)
        if np.median(list(map(len, cut.batches))) < _LEAST_MEDIAN_ROWS:
            return
        if len(cut.batches) > max(1, n_before):
            yield every, cut
            n_before = len(cut.batches)


def _periods(seconds: Array, every: str) -> Array:
    """Fixed lengths are counted back from the last day, so that the newest batch is whole."""
    is_dated = np.isfinite(seconds)
    unit = {"H": "h", "d": "D", "ME": "M", "MS": "M", "QE": "Q", "QS": "Q", "YE": "Y", "YS": "Y"}
    try:
        every = unit.get(every, every)
        if every[:1] in "WMQY":
            dates = pd.DatetimeIndex(np.where(is_dated, seconds, 0).astype("datetime64[s]"))
            return np.where(is_dated, dates.to_period(every).asi8, np.nan)
        length = pd.Timedelta(every if every[0].isdigit() else f"1{every}").total_seconds()
    except (ValueError, TypeError):
        length = 0
    if not length > 0:
        raise OptionError(
            Option("every", every),
            " is no period. Give h, D, W, M, Q or Y, or a length such as 6h or 14D.",
            option="every",
        )
    end = DAY * (np.floor(seconds[is_dated].max(initial=-1e12) / DAY) + 1)
    return np.asarray(np.floor((seconds - end) / length))
