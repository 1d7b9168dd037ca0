"""``find_outliers``: screening one table against itself."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.blocks import progress, single_threaded_blas
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.options import check_choice
from curvecheck.core.types import Array, Name, TableLike
from curvecheck.core.words import join
from curvecheck.outliers.columns.plan import LEAST_ROWS, make_plan
from curvecheck.outliers.columns.requirements import check_sizes, check_varies
from curvecheck.outliers.detectors.interface import Training
from curvecheck.outliers.detectors.model import SAMPLED_ROWS, Model
from curvecheck.outliers.pvalues.decision import check_decision, decide
from curvecheck.outliers.pvalues.fitted_tail import Tail
from curvecheck.outliers.report.assemble import describe_models, report
from curvecheck.outliers.report.result import OutlierResult, Subgroup
from curvecheck.outliers.scored import Population, Scored, calibrated
from curvecheck.summaries.medians import median
from curvecheck.summaries.sampling import (
    UNGROUPED,
    GroupSample,
    named_groups,
    profile_groups,
    sample_groups,
)
from curvecheck.tables.frames import is_lazy
from curvecheck.tables.read import read_cells
from curvecheck.tables.table import Table

_SUBGROUP_SHARE, _SUBGROUP_ROWS, _SUBGROUP_ROWS_PER_COLUMN = 0.25, 20, 5


def find_outliers(
    data: TableLike,
    *,
    by: Any = None,
    id: Any = None,
    alpha: float = 0.05,
    control: str = "fdr",
    model: str = "auto",
    columns: Sequence[Name] | None = None,
) -> OutlierResult:
    """Find the rows that do not belong in a table, and say why.

    Each row gets a robust Mahalanobis distance, with single cells, rare levels and exact relations
    tested too. Rows are scored on the cells they have. There is no contamination setting.

    Parameters
    ----------
    by, id, columns
        Screen each group on its own; the row-label column; which columns to use.
    alpha, control
        ``"fdr"`` limits the expected share of false flags to ``alpha``, ``"fwer"`` the chance of
        any false flag, and ``"row"`` the chance for each sound row.
    model
        ``"auto"`` removes skew and fits the tail of the scores. ``"normal"`` assumes normal rows:
        slightly more power on those, and many false flags on anything else.

    Notes
    -----
    One table cannot always tell a few mild outliers from a heavy tail, and then it flags nothing.
    Given a sound reference table, ``Screen`` needs no assumption about shape.

    References
    ----------
    Cerioli (2010), Journal of the American Statistical Association 105, 147-156.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> iris.loc[70, "Sepal.Width"] = 32.0
    >>> cc.find_outliers(iris, by="Species").flagged[["column", "observed"]]
              column  observed
    row
    70   Sepal.Width      32.0
    """
    check_decision(alpha, control)
    check_choice("model", model, ("auto", "normal"))
    if is_lazy(data):
        raise CurvecheckError(
            "find_outliers needs the table in memory. Compute it first, or use "
            "Screen.fit(data).find_outliers(data), which works chunk by chunk."
        )
    table = read_cells(data, columns=columns, by=by, id=id, read_text=True)
    search = _Search(table, model == "normal")
    groups = dict(named_groups(table))
    profiles, _ = profile_groups(table)
    check_sizes(profiles, LEAST_ROWS, "data")
    samples = sample_groups(table, profiles, [len(table)], SAMPLED_ROWS)
    with single_threaded_blas():
        for name, rows in progress(groups.items(), "Screening groups", len(groups)):
            search.screen(name, rows, samples[name])
    method = describe_models([p.model for p in search.populations])
    return report(
        table,
        search.scored,
        search.populations,
        table.take,
        alpha=alpha,
        control=control,
        method=f"{method}; {join(dict.fromkeys(search.tails), 3)}",
        subgroups=search.subgroups,
    )


class _Search:
    """Screens each group, and again each second population that turns up inside one."""

    def __init__(self, table: Table, assume_normal: bool) -> None:
        self.table, self.assume_normal = table, assume_normal
        self.scored = Scored.blank(len(table))
        self.populations: list[Population] = []
        self.subgroups: list[Subgroup] = []
        self.tails: list[str] = []

    def screen(
        self, group: str, rows: Array | slice, sample: GroupSample, nested: bool = False
    ) -> None:
        sample = sample.shuffled()
        training = Training(make_plan(sample), sample, assume_normal=self.assume_normal)
        if not nested:
            check_varies(training.plan, group, "data")
        model, table, own = Model.fit(training), self.table.take(rows), np.full(len(self.table), -1)
        own[sample.positions] = np.arange(len(sample.positions))
        score, _, broken = verdicts = model.score(table, own[rows])
        found = model.tail(training, score)
        population = Population(group, model, partial(_pvalues, found.tail, model.overlap))
        pvalue = calibrated(population, verdicts, len(table))
        if nested:  # a row belongs where it fits better
            better = (pvalue > self.scored.pvalue[rows]) & ~broken
            rows, score, pvalue, broken = (
                a[better] for a in (np.asarray(rows), score, pvalue, broken)
            )
            table = table.take(better)
        self.scored.record(rows, len(self.populations), score, pvalue, broken)
        self.populations.append(population)
        self.tails.append(found.tail.description)

        standing = np.isfinite(score) & (
            (score > found.suspect_above) | decide(pvalue, 0.05, "fdr")[0]
        )
        least = max(
            _SUBGROUP_SHARE * len(table),
            _SUBGROUP_ROWS,
            _SUBGROUP_ROWS_PER_COLUMN * model.plan.dimensions,
        )
        if least <= standing.sum() < len(table) and _is_one_cluster(model, table.values[standing]):
            self._screen_subgroup(group, np.arange(len(self.table))[rows][standing], model)

    def _screen_subgroup(self, group: str, rows: Array, main: Model) -> None:
        table = replace(self.table.take(rows), groups=None)
        sample = sample_groups(table, *profile_groups(table), SAMPLED_ROWS)[UNGROUPED]
        owner = len(self.populations)
        self.screen(group, rows, replace(sample, positions=rows[sample.positions]), nested=True)
        members = rows[self.scored.owner[rows] == owner]
        if not len(members):
            return
        # Described by its middle row: each column at the subgroup's median.
        middle = self.table.take(members[:1])
        middle.values[0] = pd.DataFrame(self.table.values[members]).median()
        assert main.distance is not None
        why = main.distance.explain(main.plan, middle)
        labels, label = self.table.labels[members], None if group == UNGROUPED else group
        description = f"typically {why.reason[0]}"
        self.subgroups.append(Subgroup(labels, len(members), label, why.column[0], description))


def _pvalues(tail: Tail, overlap: float, score: Array) -> Array:
    # 1 − (1 − p)^overlap, in a form that keeps tiny p-values.
    return np.asarray(-np.expm1(overlap * np.log1p(-np.minimum(tail.pvalues(score), 1 - 1e-16))))


def _is_one_cluster(model: Model, values: Array) -> bool:
    """Whether the rows are nearer to their own middle than to the bulk."""
    if model.distance is None:
        return False
    deviations = model.distance.deviations(model.plan, values)
    precision = np.linalg.inv(model.distance.correlations)
    within = deviations - median(deviations.T)
    from_middle, from_bulk = (((x @ precision) * x).sum(axis=1) for x in (within, deviations))
    return bool(np.mean(from_middle < 0.6 * from_bulk) > 0.75)
