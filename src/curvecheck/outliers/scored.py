"""Rows with their scores and p-values, and the populations that judged them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array
from curvecheck.outliers.detectors.model import Model, Verdicts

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
    gross: Array
    """Far beyond every sound row of the reference."""
    owner: Array

    @classmethod
    def blank(cls, n: int) -> "Scored":
        return cls(
            np.full(n, np.nan),
            np.full(n, np.nan),
            np.zeros(n, bool),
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


def calibrated(population: Population, verdicts: Verdicts, n_learnt: int) -> Array:
    """P-values, NaN where unscored. A broken rule is as rare as anything never seen before."""
    score, alone, broken = verdicts
    finite = np.isfinite(score)
    if finite.all():
        pvalue = population.pvalues(score)
    else:
        pvalue = np.where(np.isnan(score), np.nan, 0)
        pvalue[finite] = population.pvalues(score[finite])
    pvalue = np.fmin(pvalue, alone)
    pvalue[broken] = np.fmin(pvalue[broken], 1 / (n_learnt + 1))
    return pvalue
