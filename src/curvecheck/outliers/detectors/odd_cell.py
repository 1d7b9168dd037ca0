"""The detector for cells that are no measurement: infinity, text among numbers, and codes."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from curvecheck.core.algebra import count_by_row
from curvecheck.core.privacy import LEAST_ROWS
from curvecheck.core.types import Array
from curvecheck.core.words import column_label
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Fitted,
    Reasons,
    Training,
    explain_each,
)
from curvecheck.tables.table import Table


@dataclass(frozen=True)
class OddCell(Detector):
    """A reference vouches for its own codes, and for text in the columns at ``with_text``."""

    stored: ClassVar[str] = "trusts_codes with_text"
    sees_codes: ClassVar[bool] = True
    trusts_codes: bool
    with_text: tuple[int, ...]

    @classmethod
    def fit(cls, training: Training) -> Fitted:
        plan, table = training.plan, training.table
        counts = {name: cells.notna().sum() for name, cells in table.unreadable.items()}
        common = [plan.columns.index(name) for name, n in counts.items() if n >= LEAST_ROWS]
        detector = cls(training.trusted, tuple(common) if training.trusted else ())
        return detector, detector.score(plan, table)

    def _marks(self, plan: Plan, table: Table) -> Array:
        marks = np.isinf(table.values)
        for name, cells in table.unreadable.items():
            if (position := plan.columns.index(name)) not in self.with_text:
                marks[:, position] |= cells.codes >= 0
        for code in () if self.trusts_codes else plan.codes:
            marks[:, code.position] |= table.values[:, code.position] == code.value
        return marks

    def score(self, plan: Plan, table: Table) -> Evidence:
        odd = count_by_row(self._marks(plan, table)) > 0
        # Codes and text come in any number, and would make other rows easier to flag.
        broken = odd & (count_by_row(np.isinf(table.values)) == 0) if odd.any() else odd
        return Evidence(np.where(odd, 0, np.nan), broken, gross=odd)

    def explain(self, plan: Plan, table: Table) -> Reasons:
        return explain_each(table, self._marks(plan, table).argmax(axis=1), _by_column)


def _by_column(position: int, table: Table) -> Reasons:
    name, cells = table.columns[position], table.values[:, position]
    kinds = np.select([np.isinf(cells), np.isnan(cells)], ["infinite", "text"], "code")
    observed = cells.astype(object)
    if name in table.unreadable:
        observed = np.where(np.isnan(cells), np.asarray(table.unreadable[name]), observed)
    words = {"infinite": "infinite", "text": "{!r}, which is no number", "code": "{:.12g}, a code"}
    texts = [
        f"{column_label(name)} is {words[kind].format(cell)}"
        for kind, cell in zip(kinds, observed, strict=True)
    ]
    return Reasons(kinds, name, observed, np.nan, texts)
