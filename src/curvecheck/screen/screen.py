"""``Screen``: what a reference table taught, ready to judge later batches."""

from __future__ import annotations

import os
from collections.abc import Collection, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from curvecheck.core.plain import to_plain
from curvecheck.core.report import write_report
from curvecheck.core.summary import Summary
from curvecheck.core.types import Name, TableLike
from curvecheck.core.words import count
from curvecheck.gates.learning import Batching, learn
from curvecheck.gates.reference import Reference
from curvecheck.gates.report.basis import describe_gate
from curvecheck.gates.updating import update
from curvecheck.outliers.batch import score_batch
from curvecheck.outliers.columns.requirements import check_varies
from curvecheck.outliers.pvalues.decision import check_decision
from curvecheck.outliers.report.assemble import describe_models, plan_table, report
from curvecheck.outliers.report.result import OutlierResult
from curvecheck.screen.file import read_screen, write_screen


@dataclass(frozen=True, repr=False, eq=False)
class Screen(Reference):
    """What sound data taught: a model of its rows and a history of its batches.

    Make one with ``Screen.fit``.

    A row's p-value is its rank among reference rows that were held out of the fit, so it holds
    for data of any shape as long as sound rows are like the reference's. Beyond the reference's
    scores a tail is extrapolated.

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
        reference: TableLike | Sequence[TableLike],
        *,
        time: Name | None = None,
        every: str | None = None,
        batch: Name | None = None,
        by: Any = None,
        id: Any = None,
        columns: Sequence[Name] | None = None,
        **settings: Any,
    ) -> Screen:
        """Learn from a sound table, or from a list of past batches, oldest first.

        It needs at least 10 rows in each group; 100 is better. A few gross rows do no harm, but
        whatever a real share of its rows does is taken as ordinary. At most 10,000 rows of each
        group enter the row model, and the last 60 batches the history.

        Parameters
        ----------
        reference
            A table, or a list of tables.
        by, id, columns
            A column whose groups each get a row model; the row-label column; which columns to use.
        time, every
            The column that dates the rows, and the period of a batch: ``"h"``, ``"D"``, ``"W"``,
            ``"M"``, ``"Q"``, ``"Y"``, or a length such as ``"6h"``. Without them a dated table is
            cut by each likely period, and ``validate`` takes the one most like its batch.
        batch
            A column whose values tell the table's batches apart, such as a load's number.
        settings
            Options of ``validate`` to save with the screen: ``false_alarm``, ``tolerance``,
            ``strict_rules``, ``ignore``, ``warn``, ``limits``, ``required`` and ``unique``.

        Returns
        -------
        Screen
            For ``find_outliers``, ``validate`` and ``update``. Printing it shows what it learnt.

        References
        ----------
        Bates, Candès, Lei, Romano and Sesia (2023), Annals of Statistics 51, 149-178. Tu, He, Cui,
        Ge, Zhang, Shi, Zhang and Chaudhuri (2023). Auto-Validate by-History. KDD.

        Examples
        --------
        >>> import curvecheck as cc
        >>> notes = cc.datasets.banknotes()[:100].drop(columns="Status")
        >>> cc.Screen.fit([notes[k::4] for k in range(4)], limits={"Top": (0, None)}).n_batches
        4
        """
        learnt = learn(reference, Batching(time, every, batch), columns=columns, by=by, id=id)
        for group in learnt.row_models:
            check_varies(group.model.plan, group.name, "reference")
        saved = learnt.settings.changed(learnt.roles, (), **settings)
        return cls(**vars(replace(learnt, settings=saved)))

    def update(
        self, batch: TableLike, *, accept: Collection[Name] | None = None, **options: Any
    ) -> Screen:
        """A new screen with ``batch`` in its history. No past row is needed.

        A batch that fails ``validate`` is left out, with a warning, so that a fault never becomes
        normal by repeating. The row model is not refitted.

        Parameters
        ----------
        batch
            Tonight's table.
        accept
            Columns, or checks such as ``"volume"``, whose change is known and is the new normal.
            An accepted column may be new, gone or of another type.
        options
            As for ``validate``, for judging this batch only.

        Returns
        -------
        Screen
            A new one: this screen is not changed.

        References
        ----------
        Tu, He, Cui, Ge, Zhang, Shi, Zhang and Chaudhuri (2023). Auto-Validate by-History. KDD.

        Examples
        --------
        >>> import curvecheck as cc
        >>> notes = cc.datasets.banknotes()[:100].drop(columns="Status")
        >>> screen = cc.Screen.fit([notes[k::5] for k in range(3)])
        >>> in_cm = notes.assign(Top=notes["Top"] / 10)
        >>> cc.validate(in_cm[4::5], screen).passed
        False
        >>> cc.validate(in_cm[4::5], screen.update(in_cm[3::5], accept=["Top"])).passed
        True
        """
        return update(self, batch, accept, **options)

    @property
    def n_batches(self) -> int:
        """How many past batches the history holds; of a table cut in several ways, the most."""
        return max(map(len, self.histories), default=0)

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
        """Find the rows of ``batch`` that are unlike the reference, and say why.

        The null hypothesis for a row is that it comes from the reference's source. Its p-value is
        the rank of its score among those of held-out reference rows, with a fitted tail beyond
        them.

        Parameters
        ----------
        batch
            A table. Columns are matched to the reference's by name.
        alpha, control
            As for ``curvecheck.find_outliers``.
        by, id
            The group and row-label columns. The defaults are the reference's.

        Returns
        -------
        OutlierResult
            Every row's p-value, and the flagged rows with their reasons.

        References
        ----------
        Bates, Candès, Lei, Romano and Sesia (2023), Annals of Statistics 51, 149-178.

        Examples
        --------
        >>> import curvecheck as cc
        >>> notes = cc.datasets.banknotes().drop(columns="Status")
        >>> screen = cc.Screen.fit(notes[:100])
        >>> len(screen.find_outliers(notes[100:]).flagged) > 90  # the forged notes
        True
        """
        check_decision(alpha, control)
        rows = score_batch(
            self.read_batch(batch, by=by, id=id), self.row_models, self.beyond_row_models
        )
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
        """Write versioned JSON, atomically. Its size is bounded, whatever the reference.

        Parameters
        ----------
        path
            The file to write or replace.

        Examples
        --------
        >>> import curvecheck as cc
        >>> notes = cc.datasets.banknotes().drop(columns="Status")
        >>> screen = cc.Screen.fit(notes[:100])
        >>> screen.save("screen.json")
        """
        write_screen(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Screen:
        """Read a saved screen. A damaged file, or one from a newer release, is a ValueError.

        Parameters
        ----------
        path
            A file from ``save``, of this release or an earlier one.

        Returns
        -------
        Screen
            It gives the same results as the screen that was saved.

        Examples
        --------
        >>> import curvecheck as cc
        >>> notes = cc.datasets.banknotes().drop(columns="Status")
        >>> screen = cc.Screen.fit(notes[:100])
        >>> screen.save("screen.json")
        >>> cc.validate(notes[:100], cc.Screen.load("screen.json")).passed
        True
        """
        return read_screen(cls, path)

    def summary(self) -> Summary:
        rows = count(sum(group.n_rows for group in self.row_models), "reference row")
        groups = f" in {count(len(self.row_models), 'group')}" if self.by is not None else ""
        findings = describe_gate(self)
        if gross := sum(group.n_gross for group in self.row_models):
            findings.append(
                f"Gross or rule-breaking reference rows: {gross:,}. Batch rows like them will be "
                "flagged; find_outliers(reference) lists them."
            )
        plan = self.plan
        title = "Plan" if len(plan) <= 60 else f"First 60 of the plan's {len(plan):,} lines"
        return Summary(f"Screen fitted to {rows}{groups}.", findings, {title: plan[:60]})

    def to_dict(self) -> dict[str, Any]:
        """The verdict and the plan as plain JSON values. ``save`` writes the whole model."""
        verdict = self.summary().verdict
        return {"verdict": verdict, "n_batches": self.n_batches, "plan": to_plain(self.plan)}

    def to_html(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Write the plan as a self-contained page."""
        write_report(path, [(self.summary(), None)], title)

    def __repr__(self) -> str:
        return self.summary().text()

    def _repr_html_(self) -> str:
        return self.summary().html()
