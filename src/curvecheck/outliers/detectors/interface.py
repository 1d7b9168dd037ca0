"""What every detector is given, and what it must give back."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.words import numbers
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.columns.ties import Smoothed, smoothed
from curvecheck.summaries.sampling import GroupSample
from curvecheck.tables.table import Table


@dataclass(frozen=True)
class Training:
    """One population's sample, in canonical order. A ``trusted`` one is a reference."""

    plan: Plan
    sample: GroupSample
    trusted: bool = False
    assume_normal: bool = False

    @cached_property
    def smooth(self) -> Smoothed:
        return smoothed(self.sample.rows, self.plan.measured)


class Evidence(NamedTuple):
    """Against each row, in whichever forms suit the detector. NaN means that it cannot tell."""

    score: Array | None = None
    """On the scale of χ² on ``plan.dimensions``. The highest of a row's is given a p-value."""
    pvalue: Array | None = None
    """Needs no calibration, and already allows for the detector's share of alpha."""
    broken: Array | None = None
    """The row breaks a rule, whatever alpha."""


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

    @classmethod
    @abstractmethod
    def fit(cls, training: Training) -> Self | None:
        """None if no column suits this detector."""

    @abstractmethod
    def score(self, plan: Plan, table: Table, own: Array | None = None) -> Evidence:
        """``own`` is for the table that was fitted: each row's place in the sample, or −1."""

    @abstractmethod
    def explain(self, plan: Plan, table: Table) -> Reasons: ...

    def held_out(self, training: Training) -> Evidence:
        """For each row of the sample, as if it had been left out of the fit."""
        rows = training.sample.rows
        return self.score(training.plan, rows, np.arange(len(rows)))


def explain_each(table: Table, causes: Array, explain: Callable[[int, Table], Reasons]) -> Reasons:
    """``explain(cause, rows)`` for the rows that share each cause."""
    reasons = Reasons.blank(len(table))
    for cause in np.unique(causes):
        rows = np.flatnonzero(causes == cause)
        reasons.fill(rows, explain(cause, table.take(rows)))
    return reasons


def highest(scores: Array) -> Array:
    """For each row, which of the stacked ``scores`` is highest."""
    return np.asarray(np.nan_to_num(scores, nan=-1).argmax(axis=0))


def contrasts(observed: Array, expected: Array) -> list[str]:
    gap = observed - expected
    pairs = zip(numbers(observed, gap), numbers(expected, gap), strict=True)
    return [f"is {seen}, expected {due}" for seen, due in pairs]
