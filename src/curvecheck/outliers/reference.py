"""The row model of a reference table, for judging the rows of later batches."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.columns.requirements import check_varies
from curvecheck.outliers.detectors.interface import (
    Reasons,
    Training,
)
from curvecheck.outliers.detectors.model import Model
from curvecheck.outliers.pvalues.held_out import HeldOut
from curvecheck.outliers.scored import Population
from curvecheck.summaries.sampling import GroupSample
from curvecheck.tables.table import Table

_GROSS_LEVEL, _MOST_GROSS = 1e-3, 0.2


@dataclass(frozen=True)
class RowModel:
    """Of one group. ``n_broken`` of ``n_sampled`` rows break each relation."""

    name: str
    n_rows: int
    model: Model
    held_out: HeldOut
    n_sampled: int
    n_broken: tuple[int, ...]
    n_infinite: int

    @classmethod
    def fit(cls, name: str, plan: Plan, sample: GroupSample) -> RowModel:
        """``sample`` must be in canonical order."""
        training = Training(plan, sample, trusted=True)
        model = Model.fit(training)
        score = model.held_out(training).score
        finite, n_gross = score[np.isfinite(score)], 0
        if not len(finite):
            check_varies(plan, name, "reference")
        if model.distance:
            # A gross row would blunt the tail, but dropping a sound one would raise false alarms.
            top = np.sort(finite)[::-1][: max(1, int(_MOST_GROSS * len(finite)))]
            chances = model.tail(training, score).tail.pvalues(top)
            n_gross = int((len(finite) * chances < _GROSS_LEVEL).sum())
        return cls(
            name=name,
            n_rows=sample.profile.n,
            model=model,
            held_out=HeldOut.of(finite, n_gross),
            n_sampled=len(score),
            n_broken=tuple(plan.broken_relations(sample.rows.values).sum(axis=1).tolist()),
            n_infinite=int(np.isinf(score).sum()),
        )

    @property
    def population(self) -> Population:
        return Population(self.name, self.model, self.held_out.pvalues, self.held_out.edge)

    @property
    def n_held_out(self) -> int:
        """How many reference rows the p-values rest on."""
        return self.held_out.n

    def explain(self, table: Table) -> Reasons:
        return self.model.explain(table)

    @property
    def n_gross(self) -> int:
        """How many reference rows are gross or break a rule."""
        return self.held_out.n_gross + self.n_infinite + max(self.n_broken, default=0)
