"""What the user says about a gate: what to leave out, what to allow, and what is certain."""

from __future__ import annotations

import datetime
import math
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.errors import Option, OptionError
from curvecheck.core.options import check_probability
from curvecheck.core.types import Name
from curvecheck.core.words import quote, suggestion
from curvecheck.gates.batches.roles import CODES, DATES, DURATIONS, NUMBERS, Roles
from curvecheck.gates.evidence import BUDGET
from curvecheck.tables.columns import level_text
from curvecheck.tables.frames import column_name

_CHECK = "check:"
"""Before a check's name, where a column has that name too."""


@dataclass(frozen=True)
class Limit:
    """The least and the most that a cell may be, or else the values that it may take.

    Dates and durations are in seconds.
    """

    least: float | None = None
    most: float | None = None
    allowed: tuple[str | float, ...] | None = None


@dataclass(frozen=True)
class Settings:
    """``ignore``, ``warn`` and ``tolerances`` name columns, and checks as ``check:name``."""

    false_alarm: float = 0.01
    tolerance: float = 0.1
    tolerances: Mapping[Name, float] = field(default_factory=dict)
    strict_rules: bool = False
    ignore: tuple[Name, ...] = ()
    warn: tuple[Name, ...] = ()
    limits: Mapping[Name, Limit] = field(default_factory=dict)
    required: tuple[Name, ...] = ()
    unique: tuple[Name, ...] = ()

    def changed(self, roles: Roles, others: Collection[Name], **given: Any) -> Settings:
        """With each option that is not None. ``others`` are columns that only the batch has."""
        changes = {option: value for option, value in given.items() if value is not None}
        if unknown := changes.keys() - vars(self).keys() - {"tolerances"}:
            raise TypeError(f"{quote(min(unknown))} is not an option of the gate.")
        if "false_alarm" in changes:
            check_probability("false_alarm", changes["false_alarm"])
        for option in changes.keys() & {"ignore", "warn"}:
            changes[option] = subjects(option, changes[option], [*roles, *others])
        for option in changes.keys() & {"required", "unique"}:
            changes[option] = tuple(_column(option, n, roles) for n in _listed(changes[option]))
        if "limits" in changes:
            changes["limits"] = _limits(changes["limits"], roles)
        if "tolerance" in changes:
            changes |= self._tolerances(changes["tolerance"], roles)
        return replace(self, **changes)

    def _tolerances(self, given: Any, roles: Roles) -> dict[str, Any]:
        by_name = dict(given) if isinstance(given, Mapping) else {None: given}
        for size in by_name.values():
            if not (isinstance(size, Real) and 0 <= float(size) < np.inf):
                raise OptionError(
                    f"tolerance must be a number of standard deviations, 0 or more; got {size!r}.",
                    option="tolerance",
                )
        usual = float(by_name.pop(None, self.tolerance))
        named = zip(subjects("tolerance", by_name, roles), by_name.values(), strict=True)
        own = {name: float(size) for name, size in named}
        return {"tolerance": usual, "tolerances": own or self.tolerances}

    def tolerance_for(self, check: str, column: Name | None) -> float:
        of_check = self.tolerances.get(_CHECK + check, self.tolerance)
        return of_check if column is None else self.tolerances.get(column, of_check)

    def ignores(self, check: str, column: Name | None = None) -> bool:
        return covers(self.ignore, check, column)

    def only_warns(self, check: str, column: Name | None = None) -> bool:
        return covers(self.warn, check, column)


def covers(named: Collection[Name], check: str, column: Name | None = None) -> bool:
    return column in named or _CHECK + check in named


def subjects(option: str, given: Any, columns: Collection[Name]) -> tuple[Name, ...]:
    """Each name as a column, or failing that as a check."""
    found: list[Name] = []
    for name in map(column_name, _listed(given)):
        check = str(name).removeprefix(_CHECK).replace("_", " ")
        if name not in columns and check not in BUDGET:
            raise OptionError(
                Option(option),
                f" names {quote(name)}, which is neither a column nor a check. "
                f"{suggestion(name, [*columns, *BUDGET])}",
                option=option,
            )
        found.append(name if name in columns else _CHECK + check)
    return tuple(found)


def plain_name(subject: Name) -> Name:
    return subject.removeprefix(_CHECK) if isinstance(subject, str) else subject


def _listed(given: Any) -> Iterable[Any]:
    return [given] if np.isscalar(given) else given


def _column(option: str, given: Any, roles: Roles) -> Name:
    name = column_name(given)
    if name not in roles:
        raise OptionError(
            Option(option),
            f" names {quote(name)}, which is not a column. {suggestion(name, roles)}",
            option=option,
        )
    return name


def _limits(given: Any, roles: Roles) -> dict[Name, Limit]:
    if not isinstance(given, Mapping):
        raise OptionError(
            "limits maps each column to (least, most), or to a set of values.", option="limits"
        )
    limits = {}
    for key, limit in given.items():
        name = _column("limits", key, roles)
        try:
            limits[name] = _limit(limit, roles[name].kind)
        except (TypeError, ValueError) as error:
            raise OptionError(
                Option("limits"),
                f" gives {limit!r} for {quote(name)}, a column of {roles[name].kind}: {error}.",
                column=name,
                option="limits",
            ) from None
    return limits


def _limit(given: Any, kind: str) -> Limit:
    is_ordered = kind in (NUMBERS, DATES, DURATIONS, CODES)
    if np.isscalar(given) or isinstance(given, Mapping):
        raise TypeError("give (least, most), or a set of values")
    if isinstance(given, tuple | list) and len(given) == 2 and is_ordered:
        least, most = (None if end is None else _as_number(end, kind) for end in given)
        if least is not None and most is not None and not least <= most:
            raise ValueError("the least is above the most")
        return Limit(None if least == -math.inf else least, None if most == math.inf else most)
    if isinstance(given, tuple) and len(given) == 2 and not all(isinstance(x, str) for x in given):
        raise TypeError("text has no range, so give a set of values")
    if is_ordered:
        return Limit(allowed=tuple(sorted(_as_number(value, kind) for value in given)))
    return Limit(allowed=tuple(sorted(map(level_text, given))))


def _as_number(value: Any, kind: str) -> float:
    if kind == DATES:
        return float(pd.Timestamp(value).timestamp())
    if kind == DURATIONS and isinstance(value, str | datetime.timedelta | np.timedelta64):
        return float(pd.Timedelta(value).total_seconds())
    return float(value)
