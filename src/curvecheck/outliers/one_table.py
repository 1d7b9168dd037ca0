"""Screening each group of a table against itself, and each subgroup that turns up inside one."""

import itertools
from dataclasses import dataclass, replace

import numpy as np

from curvecheck.core.blocks import map_blocks
from curvecheck.core.types import Array
from curvecheck.outliers.bulk.subgroups import populations
from curvecheck.outliers.columns.codes import without_codes
from curvecheck.outliers.columns.features import Features
from curvecheck.outliers.columns.plan import least_company, make_plan
from curvecheck.outliers.columns.requirements import check_varies
from curvecheck.outliers.detectors.cell_residual import CellResidual
from curvecheck.outliers.detectors.interface import Detector, Training
from curvecheck.outliers.detectors.model import SAMPLED_ROWS, Model
from curvecheck.outliers.detectors.neighbours import Neighbours
from curvecheck.outliers.pvalues.decision import decide
from curvecheck.outliers.pvalues.remoteness import reranked
from curvecheck.outliers.report.subgroup import Subgroup, describe_subgroup
from curvecheck.outliers.scored import Population, Scored
from curvecheck.outliers.survey import SUSPECT_LEVEL, survey
from curvecheck.summaries.profile import Profile
from curvecheck.summaries.sampling import UNGROUPED, sample_groups
from curvecheck.tables.table import Table

_KEPT = 0.01
"""P-values up to this, and those of flagged rows, are the detectors' own."""


@dataclass(frozen=True)
class _Part:
    """The ``cells`` at the table's ascending positions ``rows``. ``sampled`` says which of those
    are in the ``training`` sample, in its order."""

    rows: Array
    cells: Table
    sampled: Array
    training: Training


class Screening:
    """Gathers the evidence against every row of a table."""

    def __init__(self, table: Table, assume_normal: bool) -> None:
        self.table, self.assume_normal = table, assume_normal
        self.scored = Scored.blank(len(table))
        self.populations: list[Population] = []
        self.subgroups: list[Subgroup] = []

    def screen(self, group: str, rows: Array | slice, profile: Profile) -> None:
        whole = self._surveyed(np.arange(len(self.table))[rows], self.table.take(rows), profile)
        check_varies(whole.training.plan, group, "data")
        parts = self._split(whole, least_company(len(whole.rows)))
        main, *others = sorted(parts, key=lambda part: -len(part.rows))
        self._judge(group, main, subgroup=0)
        for part in others:
            sides = part.training.table.values, main.training.table.values
            self.subgroups.append(
                describe_subgroup(group, part.cells.labels, whole.training.plan, *sides)
            )
            self._judge(group, part, len(self.subgroups))
        if not self.assume_normal:
            self._rank_the_rest(whole, others)

    def _surveyed(self, rows: Array, cells: Table, profile: Profile | None = None) -> _Part:
        cells = replace(cells, groups=None)
        profiles = {UNGROUPED: profile or Profile.of(cells)}
        sample = sample_groups(cells, profiles, [len(cells)], SAMPLED_ROWS)[UNGROUPED].shuffled()
        training = survey(make_plan(sample, trusted=False), sample, self.assume_normal)[0]
        return _Part(rows, cells, sample.positions, training)

    def _split(self, part: _Part, least: int) -> list[_Part]:
        """Into populations of at least ``least`` rows, each far from the others."""
        plan, bulk = part.training.plan, part.training.bulk
        if bulk is None:
            return [part]
        values = without_codes(part.cells, plan.codes).values
        owner = populations(bulk.distance, plan, values, part.sampled, part.training.accompanied)
        sizes = np.bincount(owner)
        if np.count_nonzero(sizes >= least) < 2:
            return [part]
        owner[sizes[owner] < least] = sizes.argmax()
        chosen = [np.flatnonzero(owner == place) for place in np.unique(owner)]
        pieces = map_blocks(
            lambda own: self._split(self._surveyed(part.rows[own], part.cells.take(own)), least),
            chosen,
        )
        return list(itertools.chain.from_iterable(pieces))

    def _judge(self, group: str, part: _Part, subgroup: int) -> None:
        training = part.training
        left_out: tuple[type[Detector], ...] = ()
        if self.assume_normal:
            training, left_out = (
                replace(training, accompanied=np.zeros(len(part.sampled), bool)),
                (CellResidual, Neighbours),
            )
        model, held_out = Model.fit(training, left_out)
        owner, n = len(self.populations), len(part.rows)
        if len(part.sampled) < n:
            self.scored.record(part.rows, owner, model.score(part.cells), n)
        self.scored.record(part.rows[part.sampled], owner, held_out, n)
        self.populations.append(Population(group, model, subgroup))

    def _rank_the_rest(self, whole: _Part, subgroups: list[_Part]) -> None:
        """By remoteness. An ordinary row of a subgroup gets at least that subgroup's share."""
        plan, rows = whole.training.plan, whole.rows
        features = Features.fit(plan, without_codes(whole.training.table, plan.codes))
        points = features.encode(plan, without_codes(whole.cells, plan.codes))
        pvalue = np.where(self.scored.broken[rows], np.nan, self.scored.pvalue[rows])
        kept = max(_KEPT, decide(pvalue, SUSPECT_LEVEL, "fdr")[1])
        ranked, rest = reranked(pvalue, kept, points, whole.sampled), pvalue > kept
        for part in subgroups:
            members = rows.searchsorted(part.rows)
            ranked[members] = np.maximum(ranked[members], len(members) / len(rows))
        self.scored.pvalue[rows[rest]] = ranked[rest]
