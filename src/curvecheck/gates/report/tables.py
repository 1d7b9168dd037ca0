"""A report's evidence as DataFrames."""

import functools
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.gates.checks.shifts import unit_of
from curvecheck.gates.evidence import Failure, Tally
from curvecheck.gates.examination import Examination
from curvecheck.gates.report.causes import Fault

_SIZES = ["change", "lower", "upper", "limit"]
_FINDINGS = ["check", "group", "pvalue", "column", "message", *_SIZES, "rows", "cause"]
_CHANGES = ["group", "reference", "batch", "shift", "shift_error", "spread_ratio"]


def message(failure: Failure) -> str:
    finding = failure.finding
    return f"{finding.headline} ({finding.detail})" if finding.detail else finding.headline


def finding_table(faults: Sequence[Fault]) -> pd.DataFrame:
    """Each cause, and then its consequences."""
    rows: list[tuple[Any, ...]] = []
    for cause, consequences in faults:
        place = len(rows)
        for failure in (cause, *consequences):
            found = failure.finding
            sizes = found.change, found.lower, found.upper, found.limit
            about = failure.check, failure.group, failure.pvalue, found.column
            rows.append((*about, message(failure), *sizes, list(found.rows), place))
    return _findings(rows) if rows else _no_findings().copy()


def _findings(rows: Sequence[tuple[Any, ...]]) -> pd.DataFrame:
    types = dict.fromkeys(["pvalue", *_SIZES], float) | {"cause": int}
    return pd.DataFrame(rows, columns=_FINDINGS, dtype=object).astype(types)


@functools.cache
def _no_findings() -> pd.DataFrame:
    """Typing the columns would take as long as all the tests of a small batch."""
    return _findings([])


def check_table(tallies: Mapping[str, Tally]) -> pd.DataFrame:
    columns = {
        name: np.array([getattr(t, name) for t in tallies.values()]) for name in Tally._fields
    }
    return pd.DataFrame(columns, pd.Index(list(tallies), name="check"))


def change_table(found: Examination) -> pd.DataFrame:
    subjects = {(subject.group, subject.name): subject for subject in found.subjects}
    names, groups, figures = [], [], []
    for family, limits in found.locations:
        subject = subjects[family.group, family.column]  # type: ignore[index]
        shape, sd = subject.now.shape, subject.past.usual("sd")
        assert shape is not None
        expected = float(family.shown(limits.expected)[0])
        sizes = shape.middle - expected, limits.scale[0] * unit_of(subject), shape.width
        with np.errstate(divide="ignore", invalid="ignore", over="ignore"):
            relative = np.divide(sizes, [sd, sd, subject.past.usual("width")])
        names.append(subject.name)
        groups.append(subject.group)
        figures.append([expected, shape.middle, *relative])
    columns = [np.array(groups, object), *np.reshape(figures, (-1, len(_CHANGES) - 1)).T]
    return pd.DataFrame(dict(zip(_CHANGES, columns, strict=True)), pd.Index(names, name="column"))
