"""Rows with their p-values, and the populations that judged them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array
from curvecheck.outliers.detectors.model import Model, Verdicts

NO_POPULATION = -1


@dataclass(frozen=True)
class Population:
    """``subgroup`` is 0 for a group's main one. Only a reference has ``n_held_out`` rows."""

    group: str
    model: Model
    subgroup: int = 0
    n_held_out: int | None = None


@dataclass(frozen=True)
class Scored:
    """Every row's evidence; ``owner`` is the place of the population that judged it."""

    pvalue: Array
    broken: Array
    gross: Array
    """Far beyond every sound row of the reference."""
    owner: Array

    @classmethod
    def blank(cls, n: int) -> "Scored":
        return cls(
            np.full(n, np.nan),
            np.zeros(n, bool),
            np.zeros(n, bool),
            np.full(n, NO_POPULATION, np.int32),
        )

    @classmethod
    def joined(cls, parts: Sequence["Scored"]) -> "Scored":
        fields = zip(*(vars(part).values() for part in parts), strict=True)
        return cls(*map(np.concatenate, fields)) if len(parts) > 1 else parts[0]

    def record(self, rows: Array | slice, owner: int, verdicts: Verdicts, n_learnt: int) -> None:
        """A broken rule is as rare as anything never seen before."""
        pvalue, self.broken[rows], self.gross[rows] = verdicts
        self.pvalue[rows] = np.where(verdicts.broken, np.fmin(pvalue, 1 / (n_learnt + 1)), pvalue)
        self.owner[rows] = owner
