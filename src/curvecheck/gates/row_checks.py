"""A batch's rows against the reference: the outlier rate, gross rows and broken relations."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.words import count, percent, quote
from curvecheck.gates.evidence import WORST_ROWS, Finding, Tests
from curvecheck.gates.share_tests import Share, share_tests
from curvecheck.outliers.batch import ScoredBatch
from curvecheck.outliers.reference import RowModel

_RATES = (0.05, 0.01, 0.002)
_LEAST_EXPECTED = 2


@dataclass(frozen=True)
class RowChecks:
    """For the batch rows at ``rows``, which the reference group ``reference`` judged."""

    reference: RowModel
    batch: ScoredBatch
    rows: Array

    @property
    def group(self) -> str | None:
        return self.reference.name or None

    def outlier_rate(self, tolerance: float) -> Tests:
        ranked, n = self.batch.scored.pvalue[self.rows], self.reference.n_held_out
        m = int(np.count_nonzero(~np.isnan(ranked)))
        shares = []
        for rate in _RATES:
            if rate * n >= _LEAST_EXPECTED or rate == _RATES[0]:
                what = f"the score is among the reference's top {percent(rate)}"
                shares.append(Share(None, what, (ranked <= rate).sum(), m, rate * n, n))
        tests = share_tests("outlier rate", self.group, shares, tolerance)
        return self._with_worst(tests, self.rows)

    def relations(self) -> Tests:
        reference, shares = self.reference, []
        if relations := reference.model.plan.relations:
            cells = self.batch.fetch(self.rows[self.batch.scored.broken[self.rows]])
        for relation, before in zip(relations, reference.n_broken, strict=True):
            breaking = cells.labels[relation.misfit(cells.values) > 1]
            name, what = cells.columns[relation.target], relation.formula(cells.columns)
            counts = len(breaking), len(self.rows), before, reference.n_sampled
            shares.append(Share(name, f"{what} is broken", *counts, breaking[:WORST_ROWS].tolist))
        return share_tests("rules", self.group, shares, 0)

    def gross_outliers(self) -> Tests:
        scored = self.batch.scored
        gross = self.rows[scored.gross[self.rows]]
        tried = max(1, np.count_nonzero(~np.isnan(scored.pvalue[self.rows])))
        pvalues = np.array([min(1.0, tried * scored.pvalue[gross].min(initial=1))])
        far = f"{count(len(gross), 'row')} far beyond the reference"
        tests = Tests("gross outliers", self.group, pvalues, lambda *_: Finding(None, far))
        return self._with_worst(tests, gross)

    def _with_worst(self, tests: Tests, rows: Array) -> Tests:
        def describe(place: int, level: float) -> Finding:
            finding = tests.describe(place, level)
            labels, column, reason = self._worst(rows)
            message = f"{finding.message}. Worst is row {quote(labels[0])}: {reason}"
            return finding._replace(column=column, message=message, rows=labels)

        return Tests(tests.check, tests.group, tests.pvalues, describe)

    def _worst(self, rows: Array) -> tuple[list[Any], Any, str]:
        worst = rows[np.argsort(self.batch.scored.pvalue[rows], kind="stable")[:WORST_ROWS]]
        labels = self.batch.described.labels[worst].tolist()
        why = self.reference.model.explain(self.batch.fetch(worst[:1]))
        return labels, why.column[0], why.reason[0]
