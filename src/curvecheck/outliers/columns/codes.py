"""Codes such as −999, which stand for a missing value in a column of measurements."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from curvecheck.core.privacy import LEAST_ROWS
from curvecheck.core.types import Array
from curvecheck.tables.table import Table

_NINES = re.compile(r"-?9+(\.9+)?")
_ENDS_SEARCHED = 3
# In standard deviations of the other values: how far nines must be, and other whole numbers.
_FAR_FOR_NINES, _FAR = 3, 6
_LEAST_OTHER_VALUES = 20


@dataclass(frozen=True)
class Code:
    position: int
    value: float
    n_rows: int


def find_codes(position: int, ordered: Array) -> list[Code]:
    """In a sorted, finite column: values that repeat, and lie far beyond all the others.

    Zero is never one: in real tables a far zero means "none".
    """
    codes: list[Code] = []
    for inwards in (ordered, ordered[::-1]):
        repeated: list[Code] = []
        for _ in range(_ENDS_SEARCHED):
            if not (n_rows := int((inwards != inwards[0]).argmax())):
                break
            value, inwards = float(inwards[0]), inwards[n_rows:]
            if n_rows > 1 and value != 0:
                repeated.append(Code(position, value, n_rows))
                if _is_code(value, n_rows, inwards):  # then so are those beyond it
                    codes, repeated = codes + repeated, []
    return codes


def _is_code(value: float, n_rows: int, others: Array) -> bool:
    tenth = len(others) // 10
    spread, gap = abs(others[tenth] - others[-1 - tenth]) / 2.56, abs(others[0] - value)
    if spread == 0:
        return False
    if (value < 0 or value >= 99) and _NINES.fullmatch(f"{value:.12g}"):
        return bool(gap > _FAR_FOR_NINES * spread or value < 0 <= others.min())
    varied = np.count_nonzero(np.diff(others)) >= _LEAST_OTHER_VALUES
    spread = max(spread, np.ptp(others[len(others) // 100 : len(others) * 99 // 100]) / 4.65)
    return bool(n_rows >= LEAST_ROWS and value.is_integer() and varied and gap > _FAR * spread)


def blanked(values: Array, codes: Sequence[Code]) -> Array:
    values = values.copy()
    for code in codes:
        values[values[:, code.position] == code.value, code.position] = np.nan
    return values


def without_codes(table: Table, codes: Sequence[Code]) -> Table:
    return replace(table, values=blanked(table.values, codes)) if codes else table
