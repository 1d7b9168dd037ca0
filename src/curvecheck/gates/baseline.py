"""What the gate remembers of a reference's columns."""

from __future__ import annotations

from dataclasses import dataclass

from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.columns.sparse import Sparse
from curvecheck.summaries.distribution import Distribution
from curvecheck.summaries.levels import Levels
from curvecheck.summaries.sampling import GroupSample


@dataclass(frozen=True)
class Baseline:
    """Of one group. Location and spread are tested in the numeric columns at ``tested``."""

    name: str
    n_rows: int
    present: tuple[int, ...]
    """How many rows have a value, for each numeric column and then each text column."""
    distribution: Distribution
    tested: tuple[int, ...]
    sparse: tuple[Sparse, ...]
    levels: tuple[Levels, ...]

    @classmethod
    def fit(cls, name: str, plan: Plan, sample: GroupSample) -> Baseline:
        dense = sorted([*plan.measured, *(relation.target for relation in plan.relations)])
        tested = tuple(sorted([*dense, *(sparse.position for sparse in plan.sparse)]))
        distribution, profile = Distribution.of(sample.rows.values, dense), sample.profile
        return cls(name, profile.n, profile.filled, distribution, tested, plan.sparse, plan.levels)
