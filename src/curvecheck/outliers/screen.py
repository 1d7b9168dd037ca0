"""``Screen``: what a reference table taught, ready to judge later batches."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.blocks import progress, single_threaded_blas
from curvecheck.core.plain import to_plain
from curvecheck.core.report import write_report
from curvecheck.core.summary import Summary
from curvecheck.core.types import Name, TableLike
from curvecheck.core.words import count, quote
from curvecheck.outliers.findings import (
    NO_POPULATION,
    Population,
    Scored,
    calibrated,
    check_decision,
    plan_table,
    report,
)
from curvecheck.outliers.fitting import (
    SAMPLED_ROWS,
    check_sizes,
    check_varies,
    describe_models,
    fit_model,
    held_out_scores,
    trimmed_lightly,
)
from curvecheck.outliers.held_out import HeldOut
from curvecheck.outliers.model import Model
from curvecheck.outliers.plan import LEAST_ROWS
from curvecheck.outliers.result import OutlierResult
from curvecheck.outliers.screen_file import read_screen, write_screen
from curvecheck.summaries.distribution import Distribution
from curvecheck.summaries.samples import (
    UNGROUPED,
    GroupSample,
    named_groups,
    profile_groups,
    sample_groups,
)
from curvecheck.tables.chunks import Source, map_chunks, read_source, take_rows
from curvecheck.tables.table import Layout, Table, concatenate

_GROSS_LEVEL, _MOST_GROSS = 1e-3, 0.2


@dataclass(frozen=True)
class ReferenceGroup:
    name: str
    n_rows: int
    model: Model
    held_out: HeldOut
    present: tuple[int, ...]
    """How many rows have a value, for each numeric column and then each text column."""
    distribution: Distribution
    n_broken: tuple[int, ...]
    """For each relation, how many of the distribution's rows break it."""
    n_infinite: int

    @property
    def population(self) -> Population:
        return Population(self.name, self.model, self.held_out.pvalues, self.held_out.edge)


@dataclass(frozen=True, repr=False, eq=False)
class Screen:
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

    layout: Layout
    groups: tuple[ReferenceGroup, ...]
    n_ungrouped: int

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
        options: dict[str, Any] = {"columns": columns, "by": by, "id": id, "read_text": True}
        source = read_source(reference, nan_policy=None, argument="reference", **options)
        profiles, chunk_sizes = profile_groups(source)
        check_sizes(profiles, LEAST_ROWS, "reference")
        samples = sample_groups(source, profiles, chunk_sizes, SAMPLED_ROWS)
        with single_threaded_blas():
            learnt = progress(samples.items(), "Fitting groups", len(samples))
            groups = tuple(_learn(name, sample) for name, sample in learnt)
        return cls(source.layout, groups, sum(chunk_sizes) - sum(group.n_rows for group in groups))

    @property
    def plan(self) -> pd.DataFrame:
        """Each column's ``role``, with a ``detail``; by ``group`` if there are groups."""
        return plan_table({group.name: group.model for group in self.groups}, self.layout)

    @property
    def is_grouped(self) -> bool:
        return self.groups[0].name != UNGROUPED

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
        source = self.read_batch(batch, by=by, id=id)
        described, scored, sizes = self.score(source)
        held_out = sum(group.held_out.n for group in self.groups)
        models = describe_models([group.model for group in self.groups])
        return report(
            described,
            scored,
            [group.population for group in self.groups],
            partial(take_rows, source, chunk_sizes=sizes),
            alpha=alpha,
            control=control,
            method=f"{models}; p-values from {held_out:,} held-out reference rows",
        )

    def read_batch(self, batch: TableLike, *, by: Any = None, id: Any = None) -> Source:
        if by is not None and not self.is_grouped:
            raise ValueError("This screen was fitted without by=, so a batch cannot have it.")
        following = "reference", self.layout
        source = read_source(
            batch, nan_policy=None, following=following, argument="batch", by=by, id=id
        )
        if self.is_grouped and by is None and source.layout.by is None:
            needed = (
                "by= with a label for each row"
                if self.layout.by is None
                else f"the column {quote(self.layout.by)}"
            )
            raise ValueError(f"This screen was fitted by group, so the batch needs {needed}.")
        return source

    def score(self, source: Source) -> tuple[Table, Scored, list[int]]:
        """The rows' labels and groups, their evidence, and the size of each chunk."""
        chunks = map_chunks(source, partial(_score_chunk, groups=self.groups))
        sizes = [len(described) for described, _ in chunks]
        if not sum(sizes):
            raise ValueError("batch has no rows.")
        described = concatenate([described for described, _ in chunks])
        scored = Scored(
            *map(np.concatenate, zip(*(vars(s).values() for _, s in chunks), strict=True))
        )
        return described, scored, sizes

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write versioned JSON, atomically. Its size does not grow with the reference."""
        write_screen(self, path)

    @classmethod
    def load(cls, path: str | os.PathLike[str]) -> Screen:
        """Read a saved screen. A damaged file, or one from a newer release, is a ValueError."""
        return read_screen(cls, path)

    def summary(self) -> Summary:
        rows = count(sum(group.n_rows for group in self.groups), "reference row")
        groups = f" in {count(len(self.groups), 'group')}" if self.is_grouped else ""
        findings = []
        if gross := sum(
            group.held_out.n_gross + group.n_infinite + max(group.n_broken, default=0)
            for group in self.groups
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


def _learn(name: str, sample: GroupSample) -> ReferenceGroup:
    fit = trimmed_lightly(fit_model(sample))
    check_varies(fit, name, "reference")
    score = held_out_scores(fit, sample.rows)
    finite = score[np.isfinite(score)]
    n_gross = 0
    if fit.model.gaussian is not None:
        # A gross row would blunt the tail, but dropping a sound one would raise false alarms.
        top = np.sort(finite)[::-1][: max(1, int(_MOST_GROSS * len(finite)))]
        n_gross = int((len(finite) * fit.tail().tail.pvalues(top) < _GROSS_LEVEL).sum())
    plan, profile, values = fit.model.plan, sample.profile, sample.rows.values
    broken = fit.model.broken_rules(sample.rows)[:, : len(plan.relations)]
    return ReferenceGroup(
        name=name,
        n_rows=profile.n,
        model=fit.model,
        held_out=HeldOut.of(finite, n_gross),
        present=(*profile.present.tolist(), *(levels.total() for levels in profile.levels)),
        distribution=Distribution.of(
            values, sorted([*plan.measured, *(r.target for r in plan.relations)])
        ),
        n_broken=tuple(broken.sum(axis=0).tolist()),
        n_infinite=int(np.isinf(score).sum()),
    )


def _score_chunk(table: Table, groups: Sequence[ReferenceGroup]) -> tuple[Table, Scored]:
    places = {group.name: place for place, group in enumerate(groups)}
    scored = Scored.blank(len(table))
    for name, rows in named_groups(table):
        if name in places:
            group = groups[places[name]]
            part = table.take(rows)
            score, broken = group.model.score(part)
            pvalue = calibrated(group.population, part, score, broken, group.n_rows)
            scored.record(rows, places[name], score, pvalue, broken)
        else:
            unseen = 1 / (sum(group.n_rows for group in groups) + 1)
            scored.record(rows, NO_POPULATION, np.array(np.nan), np.array(unseen), np.array(True))
    return replace(table, values=np.empty((len(table), 0)), categories={}), scored
