"""The gate's checks, their shares of the false-alarm budget, and what each test reports."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from curvecheck.core.types import Array, Name

BUDGET = {
    "schema": 0.0,
    "required": 0.0,
    "limits": 0.0,
    "unique": 0.0,
    "freshness": 0.02,
    "duplicates": 0.1,
    "volume": 0.3,
    "missing": 0.1,
    "rounding": 0.04,
    "point mass": 0.1,
    "unseen levels": 0.05,
    "bounds": 0.05,
    "gross outliers": 0.1,
    "location": 0.25,
    "categories": 0.1,
    "variety": 0.04,
    "spread": 0.15,
    "rules": 0.05,
    "strict rules": 0.0,
    "correlation": 0.1,
    "outlier rate": 0.08,
}
"""Each check's weight. One that names a cause comes before those that show its consequences."""
WORST_ROWS = 5
_MOST_REPORTED = 30


class Trace(NamedTuple):
    """One quantity in the past batches and in this one, with the limits for this one."""

    label: str
    past: Array
    now: float
    low: float
    high: float


class Finding(NamedTuple):
    """``change`` has the interval ``lower`` to ``upper``; ``limit`` is the change that matters.

    ``others`` are the columns of a finding that concerns several. It is None if any could be.
    """

    column: Name | None
    headline: str
    detail: str = ""
    rows: Sequence[Any] = ()
    change: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    limit: float = np.nan
    is_cause: bool = False
    others: Sequence[Name] | None = ()
    trace: Trace | None = None


@dataclass(frozen=True)
class Tests:
    """Some p-values of one check. ``describe(i, level)`` words test i, with an interval that
    misses with probability ``level``."""

    check: str
    group: str | None
    column: Name | None
    pvalues: Array
    describe: Callable[[int, float], Finding]

    @classmethod
    def single(cls, check: str, finding: Finding, pvalue: float = 0.0, group: Any = None) -> Tests:
        """By default a certain failure, which needs no share of the budget."""
        return cls(check, group, finding.column, np.array([pvalue]), lambda *_: finding)


class Failure(NamedTuple):
    check: str
    group: str | None
    pvalue: float
    finding: Finding


class Tally(NamedTuple):
    tests: int
    failed: int
    pvalue: float


def adjust(families: Sequence[Tests], budget: float) -> tuple[dict[str, Tally], list[Failure]]:
    """Each check's tally, and the tests that fail, by a weighted Bonferroni rule."""
    families = [tests for tests in families if len(tests.pvalues)]
    sizes: Counter[str] = Counter()
    for tests in families:
        sizes[tests.check] += len(tests.pvalues)
    total = sum(BUDGET[check] for check in sizes)
    least, failed, failures = dict.fromkeys(sizes, 1.0), dict.fromkeys(sizes, 0), []
    for tests in families:
        check = tests.check
        share = BUDGET[check] / total / sizes[check] if BUDGET[check] else 1.0
        adjusted = np.minimum(tests.pvalues / share, 1)
        adjusted[np.isnan(adjusted)] = 0  # what could not be worked out must not pass
        least[check] = min(least[check], smallest := float(adjusted.min()))
        if smallest <= budget:
            n_failed = int((adjusted <= budget).sum())
            failed[check] += n_failed
            for place in np.argsort(adjusted, kind="stable")[: min(n_failed, _MOST_REPORTED)]:
                finding = tests.describe(int(place), budget * share)
                failures.append(Failure(check, tests.group, float(adjusted[place]), finding))
    tallies = {c: Tally(sizes[c], failed[c], least[c]) for c in BUDGET if c in sizes}
    return tallies, failures
