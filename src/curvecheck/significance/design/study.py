"""A table's responses beside its design; their averages within clusters, and their ranks."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from curvecheck.core.types import Array
from curvecheck.significance.design.design import (
    Design,
    combine,
    means_by_code,
    representatives,
)
from curvecheck.tables.table import Table


@dataclass(frozen=True)
class Study:
    """``table.categories`` holds the columns that are neither responses nor predictors."""

    table: Table
    design: Design

    def take(self, rows: Array) -> Study:
        return Study(self.table.take(rows), self.design.take(rows))

    def with_values(self, values: Array) -> Study:
        return replace(self, table=replace(self.table, values=values))


def averaged(study: Study) -> Study:
    """Each cluster counts once in each cell of the design, however many rows it has there.

    Those rows become their mean. If a covariate varies among them, they share one row's weight.
    """
    design = study.design
    if design.clusters is None:
        return study
    together = [design.clusters, design.cells(design.factors)]
    together += [] if design.subjects is None else [design.subjects]
    cells = combine(together, design.n)
    first = representatives(cells)
    if any((x != x[first][cells]).any() for x in design.covariates.values()):
        return replace(study, design=replace(design, weights=1 / np.bincount(cells)[cells]))
    spare = study.table.categories
    steady = [name for name, c in spare.items() if (c.codes == c.codes[first][cells]).all()]
    study = replace(study, table=replace(study.table, categories={k: spare[k] for k in steady}))
    if len(first) < design.n:
        study = study.take(first).with_values(means_by_code(study.table.values, cells))
    if len(first) == design.clusters.max() + 1:
        study = replace(study, design=replace(study.design, clusters=None))
    return study


def signed_ranks(values: Array) -> Array:
    return np.asarray(np.sign(values) * midranks(np.abs(values)))


def midranks(values: Array) -> Array:
    """Each cell's rank in its column over the number of rows; ties share their mean rank."""
    return np.asarray((pd.DataFrame(values).rank().to_numpy() - 0.5) / len(values))
