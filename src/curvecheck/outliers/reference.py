"""The row model of a reference table, for judging the rows of later batches."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from curvecheck.core.types import Array
from curvecheck.outliers.columns.plan import Plan, least_company
from curvecheck.outliers.columns.requirements import check_varies
from curvecheck.outliers.detectors.interface import (
    Reasons,
)
from curvecheck.outliers.detectors.model import Model, Verdicts
from curvecheck.outliers.scored import Population
from curvecheck.outliers.survey import survey
from curvecheck.summaries.sampling import GroupSample
from curvecheck.tables.keys import scramble
from curvecheck.tables.table import Table

_GROSS_LEVEL = 1e-3
"""A reference row is gross if the chance of any so extreme a row is less than this."""
_MOST_FINGERPRINTS = 500


@dataclass(frozen=True)
class RowModel:
    """Of one group. Its p-values rest on ``n_held_out`` of ``n_sampled`` rows.

    ``n_broken`` of those break each relation, and ``n_gross`` are gross or break any rule.
    ``fingerprints`` are short hashes of the gross ones.
    """

    name: str
    n_rows: int
    model: Model
    n_held_out: int
    n_sampled: int
    n_broken: tuple[int, ...]
    n_gross: int
    fingerprints: tuple[int, ...] = ()

    @classmethod
    def fit(cls, name: str, plan: Plan, sample: GroupSample) -> RowModel:
        """Of a sample in canonical order. Whatever a real share of its rows do is ordinary."""
        training, pvalue = survey(plan, sample)
        gross = ~training.accompanied & (len(pvalue) * pvalue < _GROSS_LEVEL)
        gross &= gross.sum() < min(least_company(len(gross)), len(gross) / 4)
        model, own = Model.fit(replace(training, sound=~gross, trusted=True))
        if np.isnan(own.pvalue).all():
            check_varies(plan, name, "reference")
        known = np.unique(_fingerprints(sample.rows.values[own.gross]))[:_MOST_FINGERPRINTS]
        return cls(
            name=name,
            n_rows=sample.profile.n,
            model=model,
            n_held_out=int(np.count_nonzero(~np.isnan(own.pvalue))),
            n_sampled=len(gross),
            n_broken=tuple(plan.broken_relations(sample.rows.values).sum(axis=1).tolist()),
            n_gross=int(np.count_nonzero(gross | own.broken)),
            fingerprints=tuple(known.tolist()),
        )

    @property
    def population(self) -> Population:
        return Population(self.name, self.model, n_held_out=self.n_held_out)

    def score(self, table: Table) -> Verdicts:
        """The reference's own gross rows are flagged again, but are no news to the gate."""
        verdicts = self.model.score(table)
        rows = np.flatnonzero(verdicts.gross)
        verdicts.gross[rows] = ~np.isin(_fingerprints(table.values[rows]), self.fingerprints)
        return verdicts

    def explain(self, table: Table) -> Reasons:
        return self.model.explain(table)


def _fingerprints(values: Array) -> Array:
    with np.errstate(over="ignore"):
        bits = np.nan_to_num(values + 0.0).astype(np.float32, order="C").view(np.uint32)
    return np.asarray((scramble(bits).sum(axis=1) >> np.uint64(32)).astype(np.int64))
