"""The detector for a row unlike its nearest rows, whatever shape the table has."""

from __future__ import annotations

from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from curvecheck.core.algebra import as_divisor, count_by_row
from curvecheck.core.privacy import LEAST_ROWS
from curvecheck.core.types import Array, Name
from curvecheck.core.words import column_label, numbers, quote
from curvecheck.neighbours.neighbourhoods import Neighbourhoods, find_neighbourhoods
from curvecheck.outliers.columns.features import Features
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.detectors.interface import (
    Detector,
    Evidence,
    Fitted,
    Reasons,
    Training,
    explain_each,
)
from curvecheck.outliers.pvalues.held_out import HeldOut
from curvecheck.outliers.pvalues.lognormal_tail import LognormalTail
from curvecheck.summaries.levels import Levels
from curvecheck.tables.table import Table

_MOST_IN_A_REFERENCE, _MOST_IN_ONE_TABLE = 512, 192
"""Neighbourhoods. In one table they only catch far rows, and need not rank the others."""


@dataclass(frozen=True)
class Neighbours(Detector):
    stored: ClassVar[str] = "features neighbourhoods tail"
    features: Features
    neighbourhoods: Neighbourhoods
    tail: HeldOut | LognormalTail

    @classmethod
    def fit(cls, training: Training) -> Fitted | None:
        plan, sound = training.plan, training.sound
        features = Features.fit(plan, training.table.take(sound))
        points = features.encode(plan, training.table)
        scored = count_by_row(np.isnan(points)) < features.width
        if (fitted := sound & scored).sum() < LEAST_ROWS:
            return None
        floors, is_level = _floors(features, training, points[fitted])
        most = _MOST_IN_A_REFERENCE if training.trusted else _MOST_IN_ONE_TABLE
        found, own = find_neighbourhoods(points[fitted], floors, is_level, most)
        score = np.full(len(points), np.nan)
        score[fitted], score[scored & ~sound] = own, found.scores(points[scored & ~sound])
        score = _weighted(score, points)
        if training.trusted:
            detector = cls(features, found, HeldOut.of(score, sound))
        else:
            detector = cls(features, found, LognormalTail.fit([-np.sort(-np.sqrt(score[fitted]))]))
        return detector, detector._evidence(score, points)

    def score(self, plan: Plan, table: Table) -> Evidence:
        points = self.features.encode(plan, table)
        scored = count_by_row(np.isnan(points)) < self.features.width
        score = np.where(scored, _weighted(self.neighbourhoods.scores(points), points), np.nan)
        return self._evidence(score, points)

    def _evidence(self, score: Array, points: Array) -> Evidence:
        if isinstance(self.tail, HeldOut):
            return Evidence(self.tail.pvalues(score))
        pvalue, far = np.where(np.isnan(score), np.nan, 1), score > self.tail.threshold**2
        # Any table thins out at its ends, faster than this tail allows. The distance judges those.
        aside = (1 - self.neighbourhoods.outward_share(points[far])).clip(0)
        pvalue[far] = self.tail.pvalues(np.sqrt(score[far] * aside))
        return Evidence(pvalue)

    def explain(self, plan: Plan, table: Table) -> Reasons:
        """The worst column, beside what it holds in the rows that are most alike in the others."""
        near, points = self.neighbourhoods, self.features.encode(plan, table)
        text = [c for c, n in zip(plan.levels, self.features.n_levels, strict=True) if n]
        widths = [1] * len(self.features.positions) + [n for n in self.features.n_levels if n]
        edges = np.cumsum([0, *widths])
        terms = np.add.reduceat(near.terms(points, near.closest(points)), edges[:-1], axis=1)

        def by_column(worst: int, rows: Table) -> Reasons:
            others, own = self.features.encode(plan, rows), slice(edges[worst], edges[worst + 1])
            others[:, own] = np.nan
            usual = near.centres[near.closest(others), own]
            if worst >= len(self.features.positions):
                return _by_level(text[worst - len(self.features.positions)], rows, usual)
            position = self.features.positions[worst]
            expected = self.features.center[worst] + self.features.spread[worst] * usual[:, 0]
            digits = 3 - int(np.floor(np.log10(self.features.spread[worst])))
            expected = np.array([round(value, digits) + 0.0 for value in expected.tolist()])
            return _by_number(plan.columns[position], rows.values[:, position], expected)

        reasons = explain_each(table, terms.argmax(axis=1), by_column)
        shared = terms.max(axis=1) < terms.sum(axis=1) / 2
        reasons.kind[shared] = "combination"
        reasons.reason[shared] += "; other columns are off too"
        return reasons


def _weighted(local: Array, points: Array) -> Array:
    """Of two rows equally unlike their neighbours, the more remote is the odder.

    The 1 keeps the scores of copies of a row from being all rounding error.
    """
    remoteness = 1 + np.fmax(points**2, 0).mean(axis=1, dtype=np.float64)
    return np.asarray((1 + local) * np.sqrt(np.sqrt(remoteness)))


def _floors(features: Features, training: Training, points: Array) -> tuple[Array, Array]:
    """The least variance of each feature, and which are levels. One step of a coarse column is no
    surprise. In one table no step of a level or a sparse column is, as nothing vouches for them."""
    plan, ordered = training.plan, np.sort(points.T)
    steps = np.nan_to_num(np.diff(ordered, axis=1))
    n_steps, span = np.count_nonzero(steps, axis=1), steps.sum(axis=1, dtype=np.float64)
    floors, is_level = (span / as_divisor(n_steps)) ** 2 / 4, n_steps == 1
    is_sparse = np.zeros(features.width, bool)
    sparse = [column.position for column in plan.sparse]
    is_sparse[: len(features.positions)] = np.isin(features.positions, sparse)
    if training.trusted:
        return np.where(is_level | is_sparse, 0, floors), is_level
    return np.where(is_sparse, span**2 / 4, floors), is_level


def _by_number(column: Name, cells: Array, expected: Array) -> Reasons:
    gaps = cells - expected
    shown = zip(numbers(cells, gaps), numbers(expected, gaps), strict=True)
    name = column_label(column)
    texts = [f"{name} is {seen}; rows like this one have about {due}" for seen, due in shown]
    return Reasons("cell", column, cells, expected, texts)


def _by_level(levels: Levels, table: Table, shares: Array) -> Reasons:
    cells, usual = levels.cells(table), [levels.values[place] for place in shares.argmax(axis=1)]
    expected = [level if level in levels.named else None for level in usual]
    texts = [
        f"{column_label(levels.column)} is {quote(seen)}; rows like this one "
        + ("seldom have that" if due in (None, seen) else f"mostly have {quote(due)}")
        for seen, due in zip(cells, expected, strict=True)
    ]
    return Reasons("level", levels.column, cells, expected, texts)
