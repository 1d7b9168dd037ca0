"""The predictors of a study, and which of its rows belong together."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from curvecheck.core.types import Array, Name

TermNames = tuple[Name, ...]
"""The predictors that a term multiplies together. The intercept has none."""


@dataclass(frozen=True)
class Design:
    """Every model has an intercept, whether or not it is among the ``terms``."""

    n: int
    terms: tuple[TermNames, ...]
    factors: Mapping[Name, pd.Categorical] = field(default_factory=dict)
    covariates: Mapping[Name, Array] = field(default_factory=dict)
    clusters: Array | None = None
    """A code for each row. Rows with different codes are independent."""
    subjects: Array | None = None
    """Likewise. Only differences within a subject count."""
    weights: Array | None = None

    @property
    def n_clusters(self) -> int | None:
        return None if self.clusters is None else int(self.clusters.max()) + 1

    def take(self, rows: Array) -> Design:
        def recoded(codes: Array | None) -> Array | None:
            return None if codes is None else combine([codes[rows]], len(rows))

        return replace(
            self,
            n=len(rows),
            factors={k: v[rows].remove_unused_categories() for k, v in self.factors.items()},
            covariates={name: values[rows] for name, values in self.covariates.items()},
            clusters=recoded(self.clusters),
            subjects=recoded(self.subjects),
            weights=None if self.weights is None else self.weights[rows],
        )

    def cells(self, names: Iterable[Name]) -> Array:
        """A code for each combination of the factors among ``names``, in their levels' order."""
        return combine([self.factors[k].codes for k in names if k in self.factors], self.n)


def combine(codes: Iterable[Array], n: int) -> Array:
    """One code from 0 up for each combination that occurs, in lexical order."""
    combined = np.zeros(n, np.intp)
    for part in codes:
        combined = combined * (int(part.max()) + 1) + part
        if combined.max() > 4 * n:
            combined = np.unique(combined, return_inverse=True)[1]
        else:
            combined = (np.cumsum(np.bincount(combined) > 0) - 1)[combined]
    return combined


def representatives(codes: Array) -> Array:
    """The position of the first row with each code."""
    first = np.empty(codes.max() + 1, np.intp)
    first[codes[::-1]] = np.arange(len(codes))[::-1]
    return first


def rows_by_code(codes: Array) -> list[Array]:
    sizes = np.bincount(codes)
    order = np.argsort(codes.astype(np.min_scalar_type(len(sizes))), kind="stable")
    return np.split(order, np.cumsum(sizes)[:-1])


def sums_by_code(values: Array, codes: Array) -> Array:
    """Codes run from 0 without gaps."""
    if values.shape[1] < 64:
        return np.column_stack([np.bincount(codes, column) for column in values.T])
    starts = np.cumsum([0, *np.bincount(codes)[:-1]])
    return np.add.reduceat(values[np.argsort(codes, kind="stable")], starts)


def means_by_code(values: Array, codes: Array) -> Array:
    """Taken about each code's first row, so that equal values have exactly their own mean."""
    first = values[representatives(codes)]
    shifts = sums_by_code(values - first[codes], codes) / np.bincount(codes)[:, None]
    return np.asarray(first + shifts)
