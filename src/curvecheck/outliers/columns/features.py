"""Every kind of column as numbers on one scale, so that rows can be near or far."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.algebra import as_divisor
from curvecheck.core.privacy import LEAST_ROWS
from curvecheck.core.types import Array
from curvecheck.outliers.columns.plan import Plan
from curvecheck.summaries.levels import MISSING
from curvecheck.tables.table import Table

_MOST_LEVELS, _MOST_INDICATORS = 10, 120
_LEVEL_STEP = np.sqrt(2)
"""Two levels of a text column are then as far apart as those of an even two-valued one."""
_FARTHEST = 1e12


@dataclass(frozen=True)
class Features:
    """The numeric columns at ``positions``, less their mean and over their mean absolute deviation.

    An indicator follows for each of the ``n_levels`` commonest levels of each of the plan's levels.
    """

    positions: tuple[int, ...]
    center: Array
    spread: Array
    n_levels: tuple[int, ...]

    @classmethod
    def fit(cls, plan: Plan, table: Table, with_dense: bool = True) -> Features:
        """Without the dense columns, those left are sparse, two-valued or text."""
        place = {name: position for position, name in enumerate(plan.columns)}
        varying = [levels for levels in plan.levels if len(levels.values) > 1]
        two_valued = [place[levels.column] for levels in varying if levels.column in place]
        dense = [*plan.measured, *(relation.target for relation in plan.relations)]
        dense = dense if with_dense else []
        positions = sorted([*dense, *(column.position for column in plan.sparse), *two_valued])
        center, spread = _winsorised(table.values[:, positions].T)
        most = min(_MOST_LEVELS, max(2, _MOST_INDICATORS // max(1, len(table.categories))))
        n_levels = [
            min(most, int(np.count_nonzero(levels.counts >= LEAST_ROWS)))
            if levels.column not in place and len(levels.values) > 1
            else 0
            for levels in plan.levels
        ]
        return cls(tuple(positions), center, spread, tuple(n_levels))

    @property
    def width(self) -> int:
        return len(self.positions) + sum(self.n_levels)

    def encode(self, plan: Plan, table: Table) -> Array:
        """In single precision, which also rounds away what a change of units leaves behind.

        Missing and infinite cells are NaN.
        """
        points, start = np.empty((len(table), self.width), np.float32), len(self.positions)
        cells = table.values if start == len(plan.columns) else table.values[:, self.positions]
        with np.errstate(over="ignore"):
            z = cells - self.center
            z /= self.spread
        points[:, :start] = z.clip(-_FARTHEST, _FARTHEST, out=z)
        points[:, :start][np.isinf(cells)] = np.nan
        for levels, n in zip(plan.levels, self.n_levels, strict=True):
            if n:
                indicators = _LEVEL_STEP * np.eye(len(levels.values) + 2, n, dtype=np.float32)
                indicators[MISSING] = np.nan
                points[:, start : start + n] = indicators[levels.codes(table)]
                start += n
        return points


def _winsorised(columns: Array) -> tuple[Array, Array]:
    """Means and mean absolute deviations, with each end's last percent pulled in."""
    ordered = np.sort(np.where(np.isfinite(columns), columns, np.nan), axis=1)
    present = ~np.isnan(ordered)
    n = np.count_nonzero(present, axis=1).clip(1)[:, None]
    ends = np.hstack([n // 100, n - 1 - n // 100])
    low, high = np.nan_to_num(np.take_along_axis(ordered, ends, axis=1)).T[..., None]
    ordered = np.where(high > low, ordered.clip(low, high), ordered)
    center = low + np.sum(ordered - low, axis=1, where=present, keepdims=True) / n
    spread = np.sum(np.abs(ordered - center), axis=1, where=present) / n[:, 0]
    return center[:, 0], as_divisor(spread)
