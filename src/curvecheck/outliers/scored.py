"""Rows with their scores and p-values, and the decision on which are outliers."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from curvecheck.core.multiplicity import benjamini_hochberg, holm
from curvecheck.core.options import check_choice, check_probability
from curvecheck.core.types import Array
from curvecheck.outliers.model import Model
from curvecheck.tables.table import Table

NO_POPULATION = -1


@dataclass(frozen=True)
class Population:
    group: str
    model: Model
    pvalues: Callable[[Array], Array]
    extrapolates_above: float | None = None


@dataclass(frozen=True)
class Scored:
    """Every row's evidence; ``owner`` is the place of the population that judged it."""

    score: Array
    pvalue: Array
    broken: Array
    owner: Array

    @classmethod
    def blank(cls, n: int) -> "Scored":
        return cls(
            np.full(n, np.nan),
            np.full(n, np.nan),
            np.zeros(n, bool),
            np.full(n, NO_POPULATION, np.int16),
        )

    @classmethod
    def joined(cls, parts: Sequence["Scored"]) -> "Scored":
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, fields)) if len(parts) > 1 else parts[0]

    def record(
        self, rows: Array | slice, owner: int, score: Array, pvalue: Array, broken: Array
    ) -> None:
        self.score[rows], self.pvalue[rows] = score, pvalue
        self.broken[rows], self.owner[rows] = broken, owner


def calibrated(
    population: Population, table: Table, score: Array, broken: Array, n_learnt: int
) -> Array:
    """P-values, NaN where unscored. A broken rule is as rare as anything never seen before."""
    finite = np.isfinite(score)
    if finite.all():
        pvalue = population.pvalues(score)
    else:
        pvalue = np.where(np.isnan(score), np.nan, 0)
        pvalue[finite] = population.pvalues(score[finite])
    wild, alone = population.model.ranges.pvalues(table.values)
    pvalue[wild] = np.minimum(pvalue[wild], alone)
    pvalue[broken] = np.fmin(pvalue[broken], 1 / (n_learnt + 1))
    return pvalue


def check_decision(alpha: float, control: str) -> None:
    check_probability("alpha", alpha)
    check_choice("control", control, ("fdr", "fwer", "row"))


def decide(pvalue: Array, alpha: float, control: str) -> tuple[Array, float]:
    """Which p-values are significant, and the level below which one more would have been."""
    significant = pvalue <= alpha
    if control == "row":
        return significant, alpha
    n_tests, candidates = max(1, int((~np.isnan(pvalue)).sum())), np.flatnonzero(significant)
    adjust = holm if control == "fwer" else benjamini_hochberg
    significant[candidates] = adjust(pvalue[candidates], n_tests) <= alpha
    found = int(significant.sum())
    return significant, alpha * (
        max(found, 1) / n_tests if control == "fdr" else 1 / max(1, n_tests - found)
    )
