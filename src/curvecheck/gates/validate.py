"""``validate`` and ``drift_test``."""

from collections.abc import Collection, Mapping, Sequence
from typing import Any

import numpy as np

from curvecheck.core.errors import Option, OptionError, TableError
from curvecheck.core.options import check_probability
from curvecheck.core.types import Name, TableLike
from curvecheck.gates.examination import Examination, column_changes, examine, open_batch
from curvecheck.gates.learning import Batching, learn
from curvecheck.gates.reference import Reference
from curvecheck.gates.report.result import (
    DriftResult,
    ValidationReport,
    drift_result,
    validation_report,
)
from curvecheck.tables.matching import check_same_names


def validate(
    batch: TableLike,
    reference: TableLike | Sequence[TableLike] | Reference,
    *,
    false_alarm: float | None = None,
    tolerance: float | Mapping[Name, float] | None = None,
    strict_rules: bool | None = None,
    ignore: Collection[Name] | None = None,
    warn: Collection[Name] | None = None,
    limits: Mapping[Name, Any] | None = None,
    required: Collection[Name] | None = None,
    unique: Collection[Name] | None = None,
    time: Name | None = None,
    every: str | None = None,
    by: Any = None,
    id: Any = None,
    columns: Sequence[Name] | None = None,
) -> ValidationReport:
    """Should this batch fail the build? One gate, with one false-alarm rate for all its checks.

    With past batches, the null hypothesis is that this one differs from its forecast no more than
    they did from theirs, allowing for a trend and a weekly cycle. With one undated table, it is
    that the batch is a random draw from the same source. The tests share ``false_alarm`` by a
    weighted Bonferroni rule. A batch that cannot be read, or has no rows, fails with the cause.

    An option left at None is as the ``Screen`` saved it, or else has the default given here.

    Parameters
    ----------
    batch
        The table to judge.
    reference
        A list of past batches, oldest first; a sound table, which is cut into batches like this
        one if its rows are dated; or a ``Screen`` fitted to either.
    false_alarm
        The most often that a sound batch should fail: 0.01.
    tolerance
        The smallest shift that matters, in standard deviations of a column; also the smallest
        relative change of spread, and change of correlation: 0.1. A dict gives it by column or
        check. It does not excuse what never happened in the reference.
    strict_rules
        Fail on even one row that breaks a constant, a relation or a closed set of levels. A sound
        batch can hold such a row by chance, so this is outside ``false_alarm``.
    ignore, warn
        Columns or checks to leave out, or to report in ``warnings`` without failing the batch.
    limits
        By column, ``(least, most)`` with None for an open end, or the set of allowed values.
    required, unique
        Columns that may have no missing cell, and no repeated value. These and ``limits`` are
        known for certain, so one row fails the batch.
    time, every
        For a table as the reference: its column of dates, and the period of a batch.
    by, id, columns
        The group column, whose groups are screened apart; the row-label column; which columns to
        check.

    Returns
    -------
    ValidationReport
        Truthy if the batch passed.

    References
    ----------
    Tu, He, Cui, Ge, Zhang, Shi, Zhang and Chaudhuri (2023). Auto-Validate by-History. KDD.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> cc.validate(iris[::2], iris[1::2]).passed
    True
    >>> in_mm = iris[::2].assign(**{"Sepal.Width": lambda t: 10 * t["Sepal.Width"]})
    >>> cc.validate(in_mm, iris[1::2]).findings["column"][0]
    'Sepal.Width'
    >>> cc.validate(in_mm, iris[1::2], ignore=["Sepal.Width"]).passed
    True
    """
    screen = _prepare(reference, Batching(time, every, by_hour=True), by, id, columns)
    options = {
        "false_alarm": false_alarm,
        "tolerance": tolerance,
        "strict_rules": strict_rules,
        "ignore": ignore,
        "warn": warn,
        "limits": limits,
        "required": required,
        "unique": unique,
    }
    settings = screen.settings.changed(screen.roles, (), false_alarm=false_alarm)
    try:
        opened = open_batch(batch, screen, by, id)
        settings = settings.changed(screen.roles, opened.names, **options)
        found = examine(opened, screen, settings)
    except TableError as error:
        found = Examination.unreadable(screen, settings, error)
    return validation_report(found)


def drift_test(
    batch: TableLike,
    reference: TableLike | Sequence[TableLike] | Reference,
    *,
    tolerance: float | Mapping[Name, float] | None = None,
    alpha: float = 0.05,
    ignore: Collection[Name] | None = None,
    warn: Collection[Name] | None = None,
    time: Name | None = None,
    every: str | None = None,
    by: Any = None,
    id: Any = None,
    columns: Sequence[Name] | None = None,
) -> DriftResult:
    """Test whether the batch's columns differ from the reference's by more than ``tolerance``.

    These are the checks of ``validate`` that concern the values of columns, with its hypothesis and
    options. Locations are 5% trimmed means, so a few outliers are not drift.

    Parameters
    ----------
    batch, reference
        The table to judge, and a sound table, a list of past batches or a ``Screen``.
    alpha
        The most often that a sound batch should be said to drift.
    tolerance, ignore, warn, time, every, by, id, columns
        As for ``validate``.

    Returns
    -------
    DriftResult
        ``drifted`` is whether the least adjusted p-value is at most ``alpha``.

    References
    ----------
    Hodges and Lehmann (1954), Journal of the Royal Statistical Society B 16, 261-268.

    Examples
    --------
    >>> import curvecheck as cc
    >>> notes = cc.datasets.banknotes().drop(columns="Status")
    >>> cc.drift_test(notes[100:], notes[:100]).drifted
    True
    """
    check_probability("alpha", alpha)
    batching = Batching(time, every, by_hour=True)
    screen = _prepare(reference, batching, by, id, columns, with_rows=False)
    opened = open_batch(batch, screen, by, id)
    options = {"false_alarm": alpha, "tolerance": tolerance, "ignore": ignore, "warn": warn}
    no_rules: dict[str, Any] = {"limits": {}, "required": (), "unique": ()}
    settings = screen.settings.changed(screen.roles, opened.names, **options, **no_rules)
    absent, new = (
        [name for name in changed if name not in (*settings.ignore, *settings.warn)]
        for changed in column_changes(opened, screen)[:2]
    )
    check_same_names(absent, new, ("reference", "batch"), "columns")
    return drift_result(examine(opened, screen, settings, columns_only=True))


def _prepare(
    reference: Any, batching: Batching, by: Any, id: Any, columns: Any, with_rows: bool = True
) -> Reference:
    if not isinstance(reference, Reference):
        if not all(role is None or np.isscalar(role) for role in (by, id)):
            raise OptionError("With two tables, by= and id= must name a column of both.")
        return learn(reference, batching, by=by, id=id, columns=columns, with_rows=with_rows)
    if columns is not None or (by is not None and reference.by is None):
        raise OptionError(
            "A Screen's columns and groups are fixed: pass ",
            Option("columns"),
            " and ",
            Option("by"),
            " when fitting it.",
        )
    if batching.time is not None or batching.every is not None:
        raise OptionError(
            "A Screen's batches are fixed: pass ",
            Option("time"),
            " and ",
            Option("every"),
            " when fitting it.",
        )
    return reference
