"""The part that each column plays in the gate. Unlike the row model, the gate sees them all."""

import re
from collections.abc import Mapping
from dataclasses import dataclass

import pandas as pd

from curvecheck.core.types import Name
from curvecheck.tables.table import Layout
from curvecheck.tables.times import as_times, shows_day_first

NUMBERS, DURATIONS, DATES, TEXT = "numbers", "durations", "dates", "text"
CODES, FREE_TEXT, EMPTY = "numeric codes", "free text", "empty"
MEASURED = (NUMBERS, DURATIONS)
GROUP = "(group)"
"""The name of a ``by`` that came as one label for each row."""
_KEY_LIKE = re.compile(r"[\w:./#-]*\d[\w:./#-]*")
_LEAST_KEY_ROWS, _LOOKED_AT = 100, 1000


@dataclass(frozen=True)
class Role:
    """``kind`` says how the cells are read.

    A key must not repeat, if it never has. A calendar column follows the date, so only its
    presence, type and missing cells are checked. An optional column may be absent. In a dirty
    one the reference had cells of the wrong type, so such cells count as missing.
    """

    kind: str
    is_key: bool = False
    is_calendar: bool = False
    is_optional: bool = False
    is_dirty: bool = False
    day_first: bool | None = None
    n_levels: int = 0


Roles = Mapping[Name, Role]


def choose_roles(cells: pd.DataFrame, layout: Layout) -> dict[Name, Role]:
    """``cells`` are the reference's, or some of them."""
    roles = dict.fromkeys(layout.numbers, Role(NUMBERS))
    roles |= dict.fromkeys(layout.categories, Role(TEXT))
    for name, kind in layout.set_aside.items():
        roles[name] = role_of(cells[name], kind)
    if layout.id is not None:
        is_numeric = cells[layout.id].dtype.kind in "iuf"
        roles[layout.id] = Role(CODES if is_numeric else FREE_TEXT, is_key=True)
    if layout.by is not None:
        roles[layout.by] = Role(TEXT)
    return roles


def role_of(column: pd.Series, kind: str) -> Role:
    """For a column of the ``kind`` that ``kind_of`` found."""
    if kind in (NUMBERS, TEXT, EMPTY):
        return Role(kind)
    some = column.dropna()[:_LOOKED_AT]
    if kind == DATES:
        is_duration = as_times(some).dtype.kind == "m"
        return Role(DURATIONS) if is_duration else Role(DATES, day_first=shows_day_first(column))
    is_key = kind == "row counter" or (
        len(some) >= _LEAST_KEY_ROWS and all(_KEY_LIKE.fullmatch(str(cell)) for cell in some)
    )
    return Role(CODES if column.dtype.kind in "iuf" else FREE_TEXT, is_key=is_key)
