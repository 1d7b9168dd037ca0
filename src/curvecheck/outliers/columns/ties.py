"""Tied values: the step that a column was rounded to, and spreading ties over that step."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvecheck.core.algebra import count_by_row
from curvecheck.core.types import Array
from curvecheck.robust.standardiser import Standardiser
from curvecheck.tables.keys import scramble
from curvecheck.tables.table import Table

_MOST_STEPS_IN_A_GAP = 2000
_LEAST_OTHER_ROWS = 10


@dataclass(frozen=True)
class Smoothed:
    """A sample's measured columns, with their ties spread out."""

    values: Array
    standardiser: Standardiser
    rounding: Array
    """The standardised variance that rounding adds to each column."""
    is_coarse: bool


def smoothed(table: Table, measured: Sequence[int]) -> Smoothed:
    tied = table.values[:, measured]
    tied[~np.isfinite(tied)] = np.nan
    surplus = surplus_copies(tied) & (count_by_row(np.isnan(tied)) == 0)
    tied[surplus] = np.nan
    robust = Standardiser.robust(tied)
    values, is_coarse = dithered(tied, robust.spread)
    rounding = np.nansum(((values - tied) / robust.spread) ** 2, axis=0) / len(values)
    return Smoothed(values, robust, rounding, is_coarse or bool(surplus.any()))


def dithered(values: Array, spread: Array) -> tuple[Array, bool]:
    """Each tied value moved by up to half the gap to its neighbours, and whether any gap is wide.

    Rounded data would otherwise show tight clumps with gaps between them, as outliers do. The
    moves are fixed by the rows' canonical order.
    """
    result, coarse, n = values.copy(), False, len(values)
    ordered = np.sort(values.T, axis=1)
    for column in np.flatnonzero((ordered[:, 1:] == ordered[:, :-1]).sum(axis=1) > n / 20):
        distinct, place, counts = np.unique(
            values[:, column], return_inverse=True, return_counts=True
        )
        gaps = np.nan_to_num(np.diff(distinct), nan=np.inf)
        widths = np.minimum(np.append(gaps, np.inf), np.append(np.inf, gaps))
        widths = (np.minimum(widths, 2 * spread[column]) * (counts > 1))[place]
        salt = scramble(place * n + np.arange(n)).sum()
        result[:, column] += widths * (
            scramble(np.arange(n, dtype=np.uint64) ^ salt) / 2.0**64 - 0.5
        )
        coarse |= bool(widths.mean() > 0.1 * spread[column])
    return result, coarse


def rounding_step(column: Array) -> float:
    """The widest step of which the column's gaps are multiples, such as 0.01; zero if none."""
    distinct = np.unique(column)
    noise = 8 * np.finfo(float).eps * np.abs(distinct).max()
    gaps = np.diff(distinct)
    gaps = np.sort(gaps[gaps > 1e3 * noise])[:24]
    if len(gaps) < 3:
        return 0.0
    steps = gaps[0] / np.arange(1, _MOST_STEPS_IN_A_GAP + 1)
    multiples = gaps / steps[:, None]
    fits = (np.abs(multiples - multiples.round()) < 1e-3).all(axis=1)
    return float(steps[fits.argmax()]) if fits.any() else 0.0


def surplus_copies(values: Array) -> Array:
    """Nearly all copies of a row that is far commoner than any other, such as a default record.

    They would make a core of one point, and every other row an outlier.
    """
    keys = scramble(
        np.ascontiguousarray(values).view(np.uint64) + np.arange(values.shape[1], dtype=np.uint64)
    ).sum(axis=1)
    distinct, counts = np.unique(keys, return_counts=True)
    second, most = np.sort(np.append(counts, 1))[-2:]
    if most < max(len(keys) / 10, 5 * second) or len(keys) - most < _LEAST_OTHER_ROWS:
        return np.zeros(len(keys), bool)
    copies = keys == distinct[counts.argmax()]
    return np.asarray(copies & (copies.cumsum() > second))
