"""``Screen``: what a reference table taught, ready to judge later batches."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd

from curvecheck.core.plain import to_plain
from curvecheck.core.report import write_report
from curvecheck.core.summary import Summary
from curvecheck.core.types import Name, TableLike
from curvecheck.core.words import count
from curvecheck.gates.reference import Reference
from curvecheck.outliers.batch import score_batch
from curvecheck.outliers.columns.requirements import check_varies
from curvecheck.outliers.pvalues.decision import check_decision
from curvecheck.outliers.report.assemble import describe_models, plan_table, report
from curvecheck.outliers.report.result import OutlierResult
from curvecheck.screen.file import read_screen, write_screen


@dataclass(frozen=True, repr=False, eq=False)
class Screen(Reference):
    """A model of a sound reference table, for screening batches. Make one with ``Screen.fit``.

    P-values are ranks among the scores of reference rows, each held out of the fit, so they hold
    for data of any shape as long as sound batch rows are like the reference's. Beyond the
    reference's scores a Pareto tail is extrapolated.

    Examples
    --------
    >>> import curvecheck as cc
    >>> notes = cc.datasets.banknotes().drop(columns="Status")
    >>> screen = cc.Screen.fit(notes[:100])
    >>> len(screen.find_outliers(notes[100:]).flagged) > 90
    True
    """

    @classmethod
    def fit(
        cls,
        reference: TableLike,
        *,
        by: Any = None,
        id: Any = None,
        columns: Sequence[Name] | None = None,
    ) -> Screen:
        """Learn from ``reference``, which needs at least 10 rows in each group; 100 is better.

        A few gross rows in it do no harm. At most 10,000 rows of each group enter the model.
        """
        screen = cls.learn(reference, columns=columns, by=by, id=id)
        for group in screen.row_models:
            check_varies(group.model.plan, group.name, "reference")
        return screen

    @property
    def plan(self) -> pd.DataFrame:
        """Each column's ``role``, with a ``detail``; by ``group`` if there are groups."""
        return plan_table({group.name: group.model for group in self.row_models}, self.layout)

    def find_outliers(
        self,
        batch: TableLike,
        *,
        alpha: float = 0.05,
        control: str = "fdr",
        by: Any = None,
        id: Any = None,
    ) -> OutlierResult:
        """Screen ``batch``; ``alpha`` and ``control`` are as for ``curvecheck.find_outliers``.

        Columns are matched by name. ``by`` and ``id`` default to the reference's columns.
        """
        check_decision(alpha, control)
        rows = score_batch(self.read_batch(batch, by=by, id=id), self.row_models)
        held_out = sum(group.n_held_out for group in self.row_models)
        models = describe_models([group.model for group in self.row_models])
        return report(
            rows.described,
            rows.scored,
            [group.population for group in self.row_models],
            rows.fetch,
            alpha=alpha,
            control=control,
            method=f"{models}; p-values from {held_out:,} held-out reference rows",
        )

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, atomically. Its size does not grow with the reference."""
        write_screen(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Screen:
        """Read a saved screen. A damaged file, or one from a newer release, is a ValueError."""
        return read_screen(cls, path)

    def summary(self) -> Summary:
        rows = count(sum(group.n_rows for group in self.row_models), "reference row")
        groups = f" in {count(len(self.row_models), 'group')}" if self.is_grouped else ""
        findings = []
        if gross := sum(
            group.n_gross + max(group.n_broken, default=0) for group in self.row_models
        ):
            findings.append(
                f"Gross or rule-breaking reference rows: {gross:,}. Batch rows like them will be "
                "flagged; find_outliers(reference) lists them."
            )
        plan = self.plan
        title = "Plan" if len(plan) <= 60 else f"First 60 of the plan's {len(plan):,} lines"
        return Summary(f"Screen fitted to {rows}{groups}.", findings, {title: plan[:60]})

    def to_dict(self) -> dict[str, Any]:
        """The verdict and the plan as plain JSON values. ``save`` writes the whole model."""
        return {"verdict": self.summary().verdict, "plan": to_plain(self.plan)}

    def to_html(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Write the plan as a self-contained page."""
        write_report(path, [(self.summary(), None)], title)

    def __repr__(self) -> str:
        return self.summary().text()

    def _repr_html_(self) -> str:
        return self.summary().html()
