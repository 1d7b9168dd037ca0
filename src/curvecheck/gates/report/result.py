"""The results of ``validate`` and ``drift_test``."""

from __future__ import annotations

import os
from abc import abstractmethod
from functools import partial
from typing import TYPE_CHECKING, Any

import pandas as pd

from curvecheck.core.files import replacing
from curvecheck.core.report import Section, write_report
from curvecheck.core.result import Check, Result, result_class
from curvecheck.core.summary import Folded, Summary
from curvecheck.core.types import Name
from curvecheck.core.words import column_label, count, join, names, p_equals, quote
from curvecheck.drawing import style
from curvecheck.gates.evidence import Failure, adjust
from curvecheck.gates.examination import Examination
from curvecheck.gates.report.basis import basis
from curvecheck.gates.report.causes import Fault, faults
from curvecheck.gates.report.junit import write_junit
from curvecheck.gates.report.pictures import Picture, picture
from curvecheck.gates.report.plot import draw_evidence, draw_fault, draw_shifts
from curvecheck.gates.report.tables import change_table, check_table, finding_table, message

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED, _MOST_BENEATH, _MOST_PICTURED = 12, 3, 12


@result_class
class BatchComparison(Result):
    """A batch against its reference.

    Attributes
    ----------
    pvalue
        For the whole batch: the least adjusted p-value of any test.
    findings
        A row for each failed test: ``check``, ``group``, ``column``, the adjusted ``pvalue``, a
        ``message``, the ``change`` with its ``lower`` and ``upper`` bounds and the tolerated
        ``limit`` in the column's units, and the worst ``rows``. Intervals hold for all tests at
        once. Each fault is followed by its consequences, and ``cause`` is the fault's own row.
    warnings
        The same, for the columns and checks under ``warn``.
    checks
        By check: the number of ``tests``, how many ``failed``, and the least adjusted ``pvalue``.
    changes
        By numeric column: the trimmed means of the ``reference`` (with a history, its forecast) and
        the ``batch``, their ``shift`` and its ``shift_error`` in standard deviations, and the
        ``spread_ratio``.
    notes
        What was seen or skipped, whatever the verdict.
    n_batches
        How many past batches set the limits: 0 if the reference served as one sample.
    """

    pvalue: float
    alpha: float
    tolerance: float
    findings: pd.DataFrame
    warnings: pd.DataFrame
    checks: pd.DataFrame
    changes: pd.DataFrame
    notes: tuple[str, ...]
    n_batch: int
    n_reference: int
    n_batches: int
    _faults: list[Fault]
    _warned: list[Fault]
    _pictures: list[Picture]
    _basis: list[str]
    _columns: list[Name]

    @abstractmethod
    def _verdict(self) -> str: ...

    def _lead(self) -> str:
        """The first fault in plain words."""
        cause, others = self._faults[0].cause, len(self._faults) - 1
        lead = _sentence(cause, cause.finding.headline)
        return f"{lead} And {count(others, 'more fault')}." if others else lead

    def _summary(self, most: int = _MOST_PRINTED, beneath: int = _MOST_BENEATH) -> Summary:
        lines = [_line(fault, beneath) for fault in self._faults[:most]]
        if len(lines) == 1:  # the verdict has said it already
            cause = self._faults[0].cause
            detail = cause.finding.detail and f" ({cause.finding.detail})"
            rest = f"Found by the {cause.check} check{detail}.{_rows(cause)}"
            lines = [Folded(rest, lines[0].beneath)]
        if len(self._faults) > most:
            lines.append(Folded(f"And {count(len(self._faults) - most, 'more fault')}."))
        lines += [_line(fault, beneath, "Warning. ") for fault in self._warned[:most]]
        passed = self.checks.index[self.checks["failed"] == 0]
        method = [f"Nothing beyond chance in: {join(passed, 25)}."] if len(passed) else []
        return Summary(self._verdict(), [*lines, *self.notes], method=[*method, *self._basis])

    def _full_summary(self) -> Summary:
        return self._summary(most=200, beneath=50)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The first fault in the past batches and before and after, if there is a history to
        show. Otherwise the columns that moved most, beside the evidence of each check."""
        if self._faults and self._pictures[0].trace is not None:
            return draw_fault(ax, self._pictures[0], self._verdict())
        return self._plot_checks(ax)

    def _plot_checks(self, ax: Axes | None) -> Axes:
        left, right = style.two_panels(ax, (1, 1))
        style.title(left, self._verdict())
        draw_shifts(left, self.changes, self.findings, self.tolerance)
        draw_evidence(right, self.checks, self.alpha)
        return left

    def sections(self) -> list[Section]:
        """The parts of the page that ``to_html`` writes."""
        pictured: list[Section] = []
        for fault, drawn in zip((*self._faults, *self._warned), self._pictures, strict=False):
            if any(part is not None for part in drawn):
                headline = _sentence(fault.cause, fault.cause.finding.headline)
                draw = partial(draw_fault, picture=drawn, headline=headline)
                pictured.append((Summary(_subject(fault)), draw))
        summary = self.summary(full=True)
        if not pictured:
            return [(summary, self._plot_checks)]
        every_check = Summary("Every check", method=summary.method), self._plot_checks
        return [(Summary(summary.verdict, summary.findings), None), *pictured, every_check]

    def to_html(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Write one self-contained page: the verdict, a figure for each fault, and the method."""
        write_report(path, self.sections(), title)

    def to_markdown(self, path: str | os.PathLike[str] | None = None) -> str:
        """The report as Markdown, as for a CI job's summary. It is also written to ``path``."""
        text = self.summary().markdown()
        if path is not None:
            with replacing(path) as draft:
                draft.write_text(text, encoding="utf-8", errors="replace")
        return text

    def to_junit(self, path: str | os.PathLike[str]) -> None:
        """Write JUnit XML, with a test for each column and one for the batch as a whole."""

        def case(column: Name | None) -> tuple[str, str]:
            return ("batch", "as a whole") if column is None else ("columns", str(column))

        failed = {}
        for fault in self._faults:
            line = _line(fault, 50)
            text = "\n".join([line, *line.beneath])
            failed[case(fault.cause.finding.column)] = fault.cause.finding.headline, text
        write_junit(path, map(case, [None, *self._columns]), failed, str(self))


@result_class
class DriftResult(BatchComparison):
    """The outcome of ``drift_test``; ``drifted`` is whether ``pvalue`` ≤ ``alpha``."""

    drifted: bool

    def _verdict(self) -> str:
        if self.drifted:
            return f"The batch has drifted ({p_equals(self.pvalue)}): {self._lead()}"
        return f"No evidence of drift beyond the tolerance ({p_equals(self.pvalue)})."


@result_class
class ValidationReport(BatchComparison, Check):
    """From ``validate``; truthy exactly when it ``passed``. ``alpha`` is ``false_alarm``."""

    def _verdict(self) -> str:
        if not self.passed:
            return f"FAILED: {self._lead()}"
        if self._warned:
            return f"PASSED, with {count(len(self._warned), 'warning')}."
        return "PASSED: the batch shows no fault beyond chance."


def validation_report(found: Examination) -> ValidationReport:
    fields = _fields(found)
    return ValidationReport(passed=not fields["_faults"], **fields)


def drift_result(found: Examination) -> DriftResult:
    fields = _fields(found)
    return DriftResult(drifted=bool(fields["_faults"]), **fields)


def _fields(found: Examination) -> dict[str, Any]:
    settings, comparison = found.settings, found.comparison
    binding = [t for t in found.tests if not settings.only_warns(t.check, t.column)]
    tallies, failures = adjust(binding, settings.false_alarm)
    every = adjust(found.tests, settings.false_alarm)[1] if settings.warn else []
    warned = faults([f for f in every if settings.only_warns(f.check, f.finding.column)])
    failed = faults(failures)
    return {
        "pvalue": min((tally.pvalue for tally in tallies.values()), default=1.0),
        "alpha": settings.false_alarm,
        "tolerance": settings.tolerance,
        "findings": finding_table(failed),
        "warnings": finding_table(warned),
        "checks": check_table(tallies),
        "changes": change_table(found),
        "notes": tuple(found.notes),
        "n_batch": (found.summary and found.summary.n_rows) or 0,
        "n_reference": found.reference.baseline.n_rows,
        "n_batches": 0 if comparison.is_sample else len(comparison.history),
        "set_aside": found.set_aside,
        "_faults": failed,
        "_warned": warned,
        "_pictures": [picture(f, found.subjects) for f in (*failed, *warned)[:_MOST_PICTURED]],
        "_basis": basis(found),
        "_columns": [name for name in found.roles if name not in settings.ignore],
    }


def _subject(fault: Fault) -> str:
    column = fault.cause.finding.column
    return "The batch as a whole" if column is None else column_label(column)


def _sentence(failure: Failure, text: str) -> str:
    group = "" if failure.group is None else f"in {quote(failure.group)}, "
    return f"{group}{text}{'' if text[-1] in '.?' else '.'}"


def _line(fault: Fault, most_beneath: int, prefix: str = "") -> Folded:
    def worded(failure: Failure) -> str:
        return f"{failure.check.capitalize()}: {_sentence(failure, message(failure))}"

    # Several checks may see the same thing.
    distinct = {f.finding.headline: f for f in reversed((fault.cause, *fault.consequences))}
    lesser = [f for f in fault.consequences if distinct[f.finding.headline] is f]
    beneath = list(map(worded, lesser[:most_beneath]))
    if len(lesser) > most_beneath:
        beneath.append(f"And {len(lesser) - most_beneath:,} more.")
    return Folded(prefix + worded(fault.cause) + _rows(fault.cause), beneath)


def _rows(failure: Failure) -> str:
    return f" Rows: {names(failure.finding.rows)}." if len(failure.finding.rows) else ""
