"""What every detector is given, and what it must give back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.words import numbers
from curvecheck.outliers.bulk.distance import Bulk
from curvecheck.outliers.columns.plan import Plan
from curvecheck.tables.table import Table


@dataclass(frozen=True)
class Training:
    """A sample of one population, in canonical order. A ``trusted`` one is a reference.

    Only the ``sound`` rows may be taken as ordinary. If some of those are ``accompanied``, they
    lie outside the ``bulk``, which is None without measured columns.
    """

    plan: Plan
    table: Table
    bulk: Bulk | None
    sound: Array
    accompanied: Array
    trusted: bool = False


class Evidence(NamedTuple):
    """Against each row. A detector leaves out what it does not judge."""

    pvalue: Array | None = None
    """NaN where the row lacks the cells."""
    broken: Array | None = None
    """The row breaks a rule, whatever alpha."""
    gross: Array | None = None
    """The row is far beyond every sound row of a reference."""


class Reasons(NamedTuple):
    """Each field has an entry for each row or, as input to ``fill``, one for them all."""

    kind: Any
    column: Any
    observed: Any
    expected: Any
    reason: Any

    @classmethod
    def blank(cls, n: int) -> Reasons:
        return cls(*np.empty((len(cls._fields), n), object))

    def fill(self, rows: Array | slice, found: Reasons) -> None:
        for whole, part in zip(self, found, strict=True):
            whole[rows] = part


class Detector(ABC):
    """A frozen dataclass. ``stored`` lists its keys in a Screen file; see ``screen.codec``."""

    stored: ClassVar[str]
    sees_codes: ClassVar[bool] = False
    """Otherwise the plan's codes reach it as missing cells."""

    @classmethod
    @abstractmethod
    def fit(cls, training: Training) -> Fitted | None:
        """None if no column suits this detector."""

    @abstractmethod
    def score(self, plan: Plan, table: Table) -> Evidence:
        """For rows that were not fitted."""

    @abstractmethod
    def explain(self, plan: Plan, table: Table) -> Reasons: ...


Fitted = tuple[Detector, Evidence]
"""A detector, and its evidence against each row of the sample as if that row had been left out."""


def explain_each(table: Table, causes: Array, explain: Callable[[int, Table], Reasons]) -> Reasons:
    """``explain(cause, rows)`` for the rows that share each cause."""
    reasons = Reasons.blank(len(table))
    for cause in np.unique(causes):
        rows = np.flatnonzero(causes == cause)
        reasons.fill(rows, explain(cause, table.take(rows)))
    return reasons


def contrasts(observed: Array, expected: Array) -> list[str]:
    gap = observed - expected
    pairs = zip(numbers(observed, gap), numbers(expected, gap), strict=True)
    return [f"is {seen}, expected {due}" for seen, due in pairs]
