"""``validate`` and ``drift_test``."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.errors import Option, OptionError, TableError
from curvecheck.core.options import check_probability
from curvecheck.core.types import Name, TableLike
from curvecheck.core.words import names
from curvecheck.gates.drift_checks import Drift, measure_drift
from curvecheck.gates.evidence import Finding, adjust, finding_table
from curvecheck.gates.reference import Reference
from curvecheck.gates.result import DriftResult, ValidationReport
from curvecheck.gates.row_checks import RowChecks
from curvecheck.outliers.batch import score_batch

_CHANGES = ["reference", "batch", "shift", "shift_error", "spread_ratio"]


def validate(
    batch: TableLike,
    reference: TableLike | Reference,
    *,
    false_alarm: float = 0.01,
    tolerance: float = 0.1,
    strict_rules: bool = False,
    by: Any = None,
    id: Any = None,
    columns: Sequence[Name] | None = None,
) -> ValidationReport:
    """Should this batch fail the build? One gate, with one false-alarm rate for all its checks.

    It checks the schema, missing share, location, spread, correlation, category shares, unseen
    levels, exact relations, the outlier rate and gross outliers. A batch that cannot be read as
    the reference was, or has no rows, fails with the cause.

    Parameters
    ----------
    reference
        A sound table, or a ``Screen`` fitted to one.
    false_alarm
        The most often that a sound batch fails: one whose rows are independent draws from the
        reference's source.
    tolerance
        The smallest shift that matters, in reference standard deviations; also the smallest
        relative change of spread, and change of correlation.
    strict_rules
        Fail on even one row that breaks a constant, a relation or a closed set of levels. A sound
        batch can hold such a row by chance, so this is outside ``false_alarm``. By default those
        rows are noted, and fail the batch only when there are too many for chance.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> cc.validate(iris[::2], iris[1::2]).passed
    True
    >>> in_mm = iris[::2].assign(**{"Sepal.Width": lambda t: 10 * t["Sepal.Width"]})
    >>> cc.validate(in_mm, iris[1::2]).findings["column"][0]
    'Sepal.Width'
    """
    check_probability("false_alarm", false_alarm)
    screen, options = _prepare(reference, tolerance, by, id, columns)
    try:
        source = screen.read_batch(batch, **options)
        drift = measure_drift(source, screen, tolerance)
    except TableError as error:
        fields = _fields(Drift(0), screen, false_alarm, tolerance)
        return _failed(fields, "schema", str(error))
    scored_batch = score_batch(source, screen.row_models)
    for place, group in enumerate(screen.row_models):
        if len(rows := np.flatnonzero(scored_batch.scored.owner == place)):
            checks = RowChecks(group, scored_batch, rows)
            drift.tests += (
                checks.outlier_rate(tolerance),
                checks.relations(),
                checks.gross_outliers(),
            )

    strays = []
    if len(broken := np.flatnonzero(scored_batch.scored.broken)):
        examples = names(scored_batch.described.labels[broken[:3]])
        strays = [f"Rows that break a rule: {len(broken):,}, such as {examples}."]
    drift.notes += [] if strict_rules else strays
    fields = _fields(drift, screen, false_alarm, tolerance)
    fields["set_aside"] = dict(source.layout.set_aside)
    if strict_rules and strays:
        return _failed(fields, "strict rules", strays[0])
    return ValidationReport(passed=fields["findings"].empty, **fields)


def drift_test(
    batch: TableLike,
    reference: TableLike | Reference,
    *,
    tolerance: float = 0.1,
    alpha: float = 0.05,
    by: Any = None,
    id: Any = None,
    columns: Sequence[Name] | None = None,
) -> DriftResult:
    """Test whether the batch's columns differ from the reference's by more than ``tolerance``.

    These are the checks of ``validate`` that concern columns: missing share, location, spread,
    correlation and levels. Locations are 5% trimmed means, so a few outliers are not drift.

    Examples
    --------
    >>> import curvecheck as cc
    >>> notes = cc.datasets.banknotes().drop(columns="Status")
    >>> cc.drift_test(notes[100:], notes[:100]).drifted
    True
    """
    check_probability("alpha", alpha)
    screen, options = _prepare(reference, tolerance, by, id, columns, with_rows=False)
    drift = measure_drift(screen.read_batch(batch, **options), screen, tolerance)
    fields = _fields(drift, screen, alpha, tolerance)
    return DriftResult(drifted=not fields["findings"].empty, **fields)


def _prepare(
    reference: Any, tolerance: float, by: Any, id: Any, columns: Any, with_rows: bool = True
) -> tuple[Reference, dict[str, Any]]:
    """The screen, and the options for reading a batch under it."""
    if not (isinstance(tolerance, Real) and 0 <= tolerance < np.inf):
        raise OptionError(
            f"tolerance must be a number of standard deviations, 0 or more; got {tolerance!r}.",
            option="tolerance",
        )
    if not isinstance(reference, Reference):
        if not all(role is None or np.isscalar(role) for role in (by, id)):
            raise OptionError("With two tables, by= and id= must name a column of both.")
        return Reference.learn(reference, by=by, id=id, columns=columns, with_rows=with_rows), {
            "by": by,
            "id": id,
        }
    if columns is not None or (by is not None and not reference.is_grouped):
        raise OptionError(
            "A Screen's columns and groups are fixed: pass ",
            Option("columns"),
            " and ",
            Option("by"),
            " when fitting it.",
        )
    return reference, {"by": by, "id": id}


def _fields(drift: Drift, screen: Reference, alpha: float, tolerance: float) -> dict[str, Any]:
    checks, findings = adjust(drift.tests, alpha)
    changes = drift.changes or [pd.DataFrame(columns=["group", *_CHANGES], dtype=float)]
    return {
        "pvalue": float(checks["pvalue"].to_numpy().min(initial=1)),
        "alpha": alpha,
        "tolerance": tolerance,
        "findings": findings,
        "checks": checks,
        "changes": pd.concat(changes) if len(changes) > 1 else changes[0],
        "notes": tuple(drift.notes),
        "n_batch": drift.n_rows,
        "n_reference": sum(group.n_rows for group in screen.baselines),
        "set_aside": dict(screen.layout.set_aside),
    }


def _failed(fields: dict[str, Any], check: str, message: str) -> ValidationReport:
    """The report with a failure that needs no test."""
    row = pd.DataFrame({"tests": 1, "failed": 1, "pvalue": 0.0}, pd.Index([check], name="check"))
    finding = finding_table([(check, None, Finding(None, message), 0.0)])
    checks = pd.concat([row, fields["checks"]])
    findings = pd.concat([finding, fields["findings"]], ignore_index=True)
    fields = {**fields, "pvalue": 0.0, "checks": checks, "findings": findings}
    return ValidationReport(passed=False, **fields)
