"""A batch's rows against the row model: the outlier rate, gross rows and broken relations."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.words import count, percent, quote
from curvecheck.gates.evidence import WORST_ROWS, Finding, Tests
from curvecheck.gates.limits.judge import judge_shares
from curvecheck.gates.limits.quantities import UP, Judged, Shares, Words
from curvecheck.gates.wording import moved, share_text
from curvecheck.outliers.batch import ScoredBatch
from curvecheck.outliers.reference import RowModel
from curvecheck.tables.table import Table

_RATES = np.array([0.05, 0.01, 0.002])
_LEAST_EXPECTED = 2


def relations(model: RowModel, rows: Table, burst: float) -> Iterator[Tests]:
    """Rows that break a relation are counted ``burst`` at a time."""
    plan = model.model.plan
    broken = plan.broken_relations(rows.values)
    for relation, is_broken, before in zip(plan.relations, broken, model.n_broken, strict=True):

        def describe(
            _: int, judged: Judged, relation: Any = relation, at: Array = is_broken
        ) -> Words:
            headline = (
                f"{relation.formula(rows.columns)} is broken in {share_text(judged.now)} of rows, "
                f"{moved(judged.now, judged.expected)}"
            )
            others = [rows.columns[place] for place in (relation.target, *relation.sources)]
            return Words(headline, rows.labels[at][:WORST_ROWS].tolist(), others=others)

        shares = Shares(
            check="rules",
            column=rows.columns[relation.target],
            group=model.name or None,
            count=np.array([is_broken.sum() / burst]),
            size=len(rows) / burst,
            past=np.array([[before / burst]]),
            past_size=np.array([model.n_sampled / burst]),
            side=UP,
            label=str,
            describe=describe,
        )
        yield from judge_shares([shares], None)


@dataclass(frozen=True)
class ScoredRows:
    """The batch rows at ``rows``, which the reference group ``model`` judged."""

    model: RowModel
    batch: ScoredBatch
    rows: Array

    def outlier_rate(self, tolerance: float) -> Iterator[Tests]:
        pvalues, n = self.batch.scored.pvalue[self.rows], self.model.n_held_out
        rates = _RATES[: max(1, np.count_nonzero(_RATES * n >= _LEAST_EXPECTED))]

        def describe(i: int, judged: Judged) -> Words:
            return Words(
                f"{share_text(judged.now)} of rows score among the reference's top "
                f"{percent(rates[i])}"
            )

        shares = Shares(
            check="outlier rate",
            column=None,
            group=self.model.name or None,
            count=(pvalues <= rates[:, None]).sum(axis=1),
            size=int(np.count_nonzero(~np.isnan(pvalues))),
            past=rates[None] * n,
            past_size=np.array([n]),
            side=UP,
            tolerance=tolerance,
            label=str,
            describe=describe,
        )
        for tests in judge_shares([shares], None):
            yield self._with_worst(tests, self.rows)

    def gross_outliers(self) -> Tests:
        scored = self.batch.scored
        gross = self.rows[scored.gross[self.rows]]
        tried = max(1, np.count_nonzero(~np.isnan(scored.pvalue[self.rows])))
        pvalue = min(1.0, tried * scored.pvalue[gross].min(initial=1))
        verb = "is" if len(gross) == 1 else "are"
        finding = Finding(None, f"{count(len(gross), 'row')} {verb} far beyond the reference")
        tests = Tests.single("gross outliers", finding, pvalue, self.model.name or None)
        return self._with_worst(tests, gross)

    def _with_worst(self, tests: Tests, rows: Array) -> Tests:
        def describe(place: int, level: float) -> Finding:
            finding = tests.describe(place, level)
            worst = rows[np.argsort(self.batch.scored.pvalue[rows], kind="stable")[:WORST_ROWS]]
            labels = self.batch.described.labels[worst].tolist()
            why = self.model.explain(self.batch.fetch(worst[:1]))
            headline = f"{finding.headline}. Worst is row {quote(labels[0])}: {why.reason[0]}"
            return finding._replace(
                column=why.column[0], headline=headline.rstrip("."), rows=labels, others=None
            )

        return Tests(tests.check, tests.group, None, tests.pvalues, describe)
