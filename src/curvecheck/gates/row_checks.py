"""A batch's rows against the reference: the outlier rate, gross rows and broken relations."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.words import count, quote
from curvecheck.gates.drift_checks import WORST_ROWS
from curvecheck.gates.evidence import Finding, Tests
from curvecheck.gates.shares import Share, share_tests
from curvecheck.outliers.reasons import Reason, explain
from curvecheck.outliers.reference import ReferenceGroup
from curvecheck.outliers.scored import Scored
from curvecheck.tables.table import Table

_RATES = (0.05, 0.01, 0.002)
_LEAST_EXPECTED = 2
# An extrapolated p-value alone is too rough for a gate, so a gross row must also score this many
# times higher than any reference row.
_GROSS = 6


@dataclass(frozen=True)
class RowChecks:
    """For the batch rows at ``rows``, which the reference group ``reference`` judged."""

    reference: ReferenceGroup
    rows: Array
    scored: Scored
    fetch: Callable[[Array], Table]
    tolerance: float

    def tests(self) -> Iterator[Tests]:
        reference, group = self.reference, self.reference.name or None
        score, n = self.scored.score[self.rows], reference.held_out.n
        m = int((~np.isnan(score)).sum())
        ranked = np.ones(len(score))
        ranked[score > 0] = reference.held_out.pvalues(score[score > 0])
        rates = [rate for rate in _RATES if rate * n >= _LEAST_EXPECTED or rate == _RATES[0]]
        shares = [
            Share(
                None,
                f"the score is among the reference's top {rate:.1%}".replace(".0%", "%"),
                (ranked <= rate).sum(),
                m,
                rate * n,
                n,
            )
            for rate in rates
        ]
        yield self._with_worst(
            share_tests("outlier rate", group, shares, self.tolerance), self.rows
        )

        broken = self.rows[self.scored.broken[self.rows]]
        cells = self.fetch(broken)
        relations = [
            Share(
                cells.columns[relation.target],
                f"{relation.formula(cells.columns)} is broken",
                (breaks := relation.misfit(cells.values) > 1).sum(),
                len(self.rows),
                before,
                reference.distribution.n,
                cells.labels[breaks][:WORST_ROWS].tolist,
            )
            for relation, before in zip(
                reference.model.plan.relations, reference.n_broken, strict=True
            )
        ]
        yield share_tests("rules", group, relations, 0)

        gross = self.rows[score > _GROSS * reference.held_out.scores[-1]]
        if reference.n_infinite:
            gross = gross[np.isfinite(self.scored.score[gross])]
        pvalue = min(1.0, max(m, 1) * self.scored.pvalue[gross].min(initial=1))
        far = (
            f"{count(len(gross), 'row')} far beyond the reference, whose own highest score is "
            f"{reference.held_out.scores[-1]:.3g}"
        )
        yield self._with_worst(
            Tests("gross outliers", group, np.array([pvalue]), lambda *_: Finding(None, far)), gross
        )

    def _with_worst(self, tests: Tests, rows: Array) -> Tests:
        def describe(place: int, level: float) -> Finding:
            finding = tests.describe(place, level)
            labels, worst = self._worst(rows)
            message = f"{finding.message}. Worst is row {quote(labels[0])}: {worst.reason}"
            return finding._replace(column=worst.column, message=message, rows=labels)

        return Tests(tests.check, tests.group, tests.pvalues, describe)

    def _worst(self, rows: Array) -> tuple[list[Any], Reason]:
        worst = rows[np.argsort(-self.scored.score[rows], kind="stable")[:WORST_ROWS]]
        cells = self.fetch(np.sort(worst)).take(np.argsort(np.argsort(worst)))
        return cells.labels.tolist(), explain(self.reference.model, cells.take(slice(1)))[0]
