"""The gate's checks, their shares of the false-alarm budget, and what each test reports."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from curvecheck.core.types import Array, Name

BUDGET = {
    "missing": 0.1,
    "location": 0.2,
    "spread": 0.15,
    "correlation": 0.15,
    "categories": 0.1,
    "unseen levels": 0.05,
    "rules": 0.05,
    "outlier rate": 0.1,
    "gross outliers": 0.1,
}
LEAST_ROWS = 10
"""With fewer values than this, a column's location, spread and correlations are not tested."""
WORST_ROWS = 5
_MOST_REPORTED = 30


class Finding(NamedTuple):
    """``change`` has the interval ``lower`` to ``upper``; ``limit`` is the change that matters."""

    column: Name | None
    message: str
    change: float = np.nan
    lower: float = np.nan
    upper: float = np.nan
    limit: float = np.nan
    rows: Sequence[Any] = ()


@dataclass(frozen=True)
class Tests:
    """One check's p-values in one group. ``describe(i, level)`` words test i, with an interval
    that misses with probability ``level``."""

    check: str
    group: Any
    pvalues: Array
    describe: Callable[[int, float], Finding]


def adjust(families: Sequence[Tests], budget: float) -> tuple[pd.DataFrame, pd.DataFrame]:
    """A row for each check, and one for each test that fails, by a weighted Bonferroni rule."""
    families = [tests for tests in families if len(tests.pvalues)]
    sizes = dict.fromkeys((check for check in BUDGET if any(t.check == check for t in families)), 0)
    for tests in families:
        sizes[tests.check] += len(tests.pvalues)
    least, failed, findings = dict.fromkeys(sizes, 1.0), dict.fromkeys(sizes, 0), []
    for tests in families:
        share = BUDGET[tests.check] / sum(BUDGET[check] for check in sizes) / sizes[tests.check]
        # A p-value that could not be worked out must not pass.
        adjusted = np.minimum(np.nan_to_num(tests.pvalues) / share, 1)
        least[tests.check] = min(least[tests.check], float(adjusted.min()))
        failed[tests.check] += int((adjusted <= budget).sum())
        for place in np.argsort(adjusted, kind="stable")[:_MOST_REPORTED]:
            if adjusted[place] <= budget:
                finding = tests.describe(place, budget * share)
                findings.append((tests.check, tests.group, finding, adjusted[place]))
    counts: dict[str, dict[str, Any]] = {"tests": sizes, "failed": failed, "pvalue": least}
    checks = pd.DataFrame(
        {name: np.array([*by_check.values()]) for name, by_check in counts.items()},
        pd.Index(list(sizes), name="check"),
    )
    return checks, finding_table(findings)


def finding_table(findings: Sequence[tuple[str, Any, Finding, float]]) -> pd.DataFrame:
    """Of each check, group, finding and p-value, with the strongest first."""
    ranked = sorted(findings, key=lambda finding: finding[-1])
    rows = [(check, group, pvalue, *finding) for check, group, finding, pvalue in ranked]
    return _table(rows) if rows else _no_findings().copy()


def _table(rows: Sequence[tuple[Any, ...]]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["check", "group", "pvalue", *Finding._fields], dtype=object)
    return table.astype(dict.fromkeys(["pvalue", "change", "lower", "upper", "limit"], float))


@functools.cache
def _no_findings() -> pd.DataFrame:
    """Typing the columns would take as long as all the tests of a small batch."""
    return _table([])
