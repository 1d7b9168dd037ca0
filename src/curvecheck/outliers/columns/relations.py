"""Exact linear relations among columns, such as total = price + tax."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvecheck.core.algebra import as_divisor
from curvecheck.core.formula_words import linear_formula
from curvecheck.core.types import Array, Name
from curvecheck.outliers.columns.ties import rounding_step
from curvecheck.robust.mcd import search
from curvecheck.robust.standardiser import Standardiser
from curvecheck.summaries.medians import robust_centre_and_spread
from curvecheck.summaries.moments import centre

_LEAST_SHARE = 0.8
_MOST_SEARCHED_ROWS, _MOST_COLUMNS = 600, 100
_FINE = 0.05
"""Rounding explains a residual only if it is this small beside the column's spread."""
_EXACT = 1e-6
_UNSQUARABLE = 1e-140
"""A column that varies by less counts as constant, because its squares would underflow."""


@dataclass(frozen=True)
class Relation:
    """column[target] = base + Σ weights·(column[sources] − origins), to within ``tolerance``.

    Weights fitted to rounded numbers are slightly off, so the tolerance grows by ``drift`` for
    each unit that a source lies from its origin.
    """

    target: int
    sources: tuple[int, ...]
    weights: Array
    origins: Array
    base: float
    tolerance: float
    drift: Array

    def expected(self, values: Array) -> Array:
        return np.asarray(self.base + (values[:, self.sources] - self.origins) @ self.weights)

    def misfit(self, values: Array) -> Array:
        """The residual over its tolerance; NaN where a cell is missing."""
        allowed = self.tolerance + np.abs(values[:, self.sources] - self.origins) @ self.drift
        cells = values[:, [*self.sources, self.target]]
        with np.errstate(over="ignore"):  # a batch may come in single precision
            rounding = np.abs(cells) * (cells == cells.astype(np.float32)) * 2.0**-23
        allowed += np.where(np.isinf(cells), 0, rounding) @ np.append(np.abs(self.weights), 1)
        return np.asarray(np.abs(values[:, self.target] - self.expected(values)) / allowed)

    def formula(self, columns: Sequence[Name]) -> str:
        weights = {columns[source]: w for source, w in zip(self.sources, self.weights, strict=True)}
        intercept = self.base - self.origins @ self.weights
        matters = abs(intercept) > self.tolerance + np.abs(self.origins) @ self.drift
        return linear_formula(columns[self.target], weights, intercept * matters)


def find_relations(
    values: Array, measured: list[int], two_valued: list[int], most_broken: int
) -> list[Relation]:
    """Relations that at most ``most_broken`` rows break, and at most a fifth of them.

    Each ties two or more ``measured`` columns, and its target is the last of them. Rows must be
    in canonical order.
    """
    columns = [*two_valued, *measured]
    rows = values[np.isfinite(values[:, columns]).all(axis=1)]
    if (
        len(measured) < 2
        or len(columns) > _MOST_COLUMNS
        or _LEAST_SHARE * len(rows) < len(columns) + 5
    ):
        return []
    searched = rows[:_MOST_SEARCHED_ROWS]
    relations = _among(searched, rows, columns, measured)
    measured = [column for column in measured if column not in [r.target for r in relations]]
    if len(measured) > 1:
        z = Standardiser.robust(searched[:, measured]).standardise(searched[:, measured])
        support = search(z, int(np.ceil(_LEAST_SHARE * len(z))), thorough=False)
        relations += _among(searched[support], rows, [*two_valued, *measured], measured)
    return [r for r in relations if np.count_nonzero(r.misfit(rows) > 1) <= most_broken]


def _among(support: Array, rows: Array, columns: list[int], measured: list[int]) -> list[Relation]:
    """Regress each column on those before it, over ``support``; confirm on all ``rows``."""
    deviations = centre(support[:, columns])[1]
    sizes = np.abs(deviations).max(axis=0)
    deviations /= np.where(sizes > _UNSQUARABLE, sizes, np.inf)
    deviations /= as_divisor(np.linalg.norm(deviations, axis=0))
    unexplained = deviations.T @ deviations
    free: list[int] = []
    flat = [column for column, size in zip(columns, np.diag(unexplained), strict=True) if not size]
    relations = []
    for place, column in enumerate(columns):
        if column in flat:
            continue
        left = unexplained[place, place]
        if left < _FINE**2 and free and column in measured:
            relation = _confirmed(_fitted(support, column, free), rows, flat, measured)
            if relation is not None:
                relations.append(relation)
                continue
        if left > 1e-12:
            free.append(column)
            unexplained = unexplained - np.outer(unexplained[place], unexplained[place]) / left
    return relations


def _fitted(support: Array, target: int, sources: list[int]) -> Relation | None:
    """The regression on the sources that matter, if rounding can explain its residuals."""
    n = len(support)
    for _ in range(2):
        origins, x = centre(support[:, sources])
        (base,), y = centre(support[:, [target]])
        sizes, spread = np.linalg.norm(x, axis=0) / np.sqrt(n), np.linalg.norm(y) / np.sqrt(n)
        inverse = np.linalg.pinv(x / sizes)
        slopes = inverse @ y[:, 0]
        noise = np.linalg.norm(y[:, 0] - (x / sizes) @ slopes) / np.sqrt(n - len(sources) - 1)
        errors = noise * np.linalg.norm(inverse, axis=1)
        matters = np.abs(slopes) > 5 * errors + 1e-9 * spread
        if matters.all() or not matters.any():
            break
        sources = [source for source, kept in zip(sources, matters, strict=True) if kept]
    if not matters.all():
        return None
    weights, used = slopes / sizes, support[:, [*sources, target]]
    leverage = np.abs(np.append(weights, 1))
    spread = float(robust_centre_and_spread(y)[1][0])
    rounding = leverage @ [rounding_step(column) for column in used.T] / 2
    arithmetic = 1e-13 * leverage @ np.abs(used).max(axis=0) + 1e-9 * spread
    if noise <= _EXACT * spread + arithmetic:
        tolerance = max(8 * noise, rounding if rounding <= _FINE * spread else 0, _EXACT * spread)
    elif noise <= rounding <= _FINE * spread:
        tolerance = rounding
    else:
        return None
    drift = 6 * errors / sizes + 1e-9 * leverage[:-1]
    return Relation(
        target, tuple(sources), weights, origins, base, 1.5 * tolerance + arithmetic, drift
    )


def _confirmed(
    relation: Relation | None, rows: Array, flat: list[int], measured: list[int]
) -> Relation | None:
    if relation is None:
        return None
    for column in flat:
        relation = _extended(relation, rows, column)
    misfit = relation.misfit(rows)
    # A close but inexact fit leaves rows just outside the tolerance; an exact one leaves a gap.
    borderline = np.count_nonzero((misfit > 0.75) & (misfit < 3))
    # Rows that sit on a column's one common value agree with any relation through that point.
    target = rows[:, relation.target]
    telling = misfit[target != np.sort(target)[len(rows) // 2]]
    holds = (
        np.mean(misfit <= 1) >= _LEAST_SHARE
        and np.count_nonzero(telling <= 1) >= max(len(relation.sources) + 4, 0.75 * len(telling))
        and borderline <= max(len(rows) / 200, np.count_nonzero(misfit >= 3) / 4)
        and any(source in measured for source in relation.sources)
    )
    return relation if holds else None


def _extended(relation: Relation, rows: Array, column: int) -> Relation:
    """Add a column that is constant wherever the relation holds, if it explains the other rows."""
    steps = rows[:, column] - np.median(rows[:, column])
    broken = relation.misfit(rows) > 1
    telling = broken & (steps != 0)
    if telling.sum() < 3:
        return relation
    residuals = rows[:, relation.target] - relation.expected(rows)
    wider = Relation(
        relation.target,
        (*relation.sources, column),
        np.append(relation.weights, np.median(residuals[telling] / steps[telling])),
        np.append(relation.origins, np.median(rows[:, column])),
        relation.base,
        relation.tolerance,
        np.append(relation.drift, relation.tolerance / np.median(np.abs(steps[telling]))),
    )
    mended = broken.sum() - (wider.misfit(rows) > 1).sum()
    return wider if mended >= max(3, telling.sum() / 2) else relation
