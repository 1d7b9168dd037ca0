"""The results of ``validate`` and ``drift_test``."""

from __future__ import annotations

from abc import abstractmethod
from typing import TYPE_CHECKING

import pandas as pd

from curvecheck.core.result import Check, Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.words import count, join, names, p_equals, percent, quote
from curvecheck.drawing import style
from curvecheck.gates.plot import draw_evidence, draw_shifts

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 12


@result_class
class BatchComparison(Result):
    """A batch against its reference.

    Attributes
    ----------
    pvalue
        For the whole batch: the least adjusted p-value of any test.
    findings
        A row for each failed test: ``check``, ``group``, ``column``, the adjusted ``pvalue``, a
        ``message``, the ``change`` with its ``lower`` and ``upper`` bounds and ``limit`` in the
        column's units, and the worst ``rows``. Intervals hold for all tests at once.
    checks
        By check: the number of ``tests``, how many ``failed``, and the least adjusted ``pvalue``.
    changes
        By numeric column: the trimmed means of ``reference`` and ``batch``, their ``shift`` and its
        ``shift_error`` in reference standard deviations, and the ``spread_ratio``.
    notes
        What was seen or skipped, whatever the verdict.
    """

    pvalue: float
    alpha: float
    tolerance: float
    findings: pd.DataFrame
    checks: pd.DataFrame
    changes: pd.DataFrame
    notes: tuple[str, ...]
    n_batch: int
    n_reference: int

    @abstractmethod
    def _verdict(self) -> str: ...

    def _summary(self, most: int = _MOST_PRINTED) -> Summary:
        lines = []
        for finding in self.findings[:most].itertuples():
            group = "" if finding.group is None else f" in {quote(finding.group)}"
            rows = f" Rows: {names(finding.rows)}." if len(finding.rows) else ""
            stop = "" if finding.message[-1] in ".?" else "."
            lines.append(f"{finding.check.capitalize()}{group}: {finding.message}{stop}{rows}")
        if (unlisted := int(self.checks["failed"].sum()) - len(lines)) > 0:
            lines.append(f"And {count(unlisted, 'more finding')}.")
        passed = self.checks.index[self.checks["failed"] == 0]
        method = [f"Nothing beyond chance in: {join(passed, 12)}."] if len(passed) else []
        method.append(
            f"{count(self.n_batch, 'batch row')} against "
            f"{count(self.n_reference, 'reference row')}. A sound "
            f"batch fails at most {percent(self.alpha)} of the time; shifts under "
            f"{self.tolerance:g} standard deviations do not count."
        )
        return Summary(self._verdict(), [*lines, *self.notes[:most]], method=method)

    def _full_summary(self) -> Summary:
        return self._summary(most=200)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The columns that moved most, beside the evidence of each check."""
        left, right = style.two_panels(ax, (1, 1))
        style.title(left, self._verdict())
        draw_shifts(left, self.changes, self.findings, self.tolerance)
        draw_evidence(right, self.checks, self.alpha)
        return left


@result_class
class DriftResult(BatchComparison):
    """The outcome of ``drift_test``; ``drifted`` is whether ``pvalue`` ≤ ``alpha``."""

    drifted: bool

    def _verdict(self) -> str:
        claim = (
            "The batch has drifted" if self.drifted else "No evidence of drift beyond the tolerance"
        )
        return f"{claim} ({p_equals(self.pvalue)})."


@result_class
class ValidationReport(BatchComparison, Check):
    """From ``validate``; truthy exactly when it ``passed``. ``alpha`` is ``false_alarm``."""

    def _verdict(self) -> str:
        if self.passed:
            return "PASSED: the batch shows no fault beyond chance."
        return f"FAILED: {join(self.checks.index[self.checks['failed'] > 0], 12)}."
