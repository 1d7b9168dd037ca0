"""The detector for exact relations among columns."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from curvecheck.core.words import column_label
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.columns.relations import Relation
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Fitted,
    Reasons,
    Training,
    contrasts,
    explain_each,
)
from curvecheck.tables.table import Table


@dataclass(frozen=True)
class BrokenRelation(Detector):
    stored: ClassVar[str] = ""

    @classmethod
    def fit(cls, training: Training) -> Fitted | None:
        plan = training.plan
        return (cls(), cls().score(plan, training.table)) if plan.relations else None

    def score(self, plan: Plan, table: Table) -> Evidence:
        return Evidence(broken=np.logical_or.reduce(plan.broken_relations(table.values)))

    def explain(self, plan: Plan, table: Table) -> Reasons:
        causes = plan.broken_relations(table.values).argmax(axis=0)
        return explain_each(table, causes, lambda j, rows: _by_relation(plan.relations[j], rows))


def _by_relation(relation: Relation, table: Table) -> Reasons:
    name, formula = table.columns[relation.target], relation.formula(table.columns)
    seen, due = table.values[:, relation.target], relation.expected(table.values)
    texts = [f"breaks {formula}: {column_label(name)} {gap}" for gap in contrasts(seen, due)]
    return Reasons("rule", name, seen, due, texts)
