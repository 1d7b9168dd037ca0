"""Moments together with skew and serial correlation, in one pass that merges across chunks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.algebra import as_divisor
from curvecheck.core.types import Array
from curvecheck.summaries.moments import Moments, centre


@dataclass(frozen=True)
class Shape:
    """Of at least one row, in order. Merging is associative but not commutative."""

    moments: Moments
    cubes: Array
    """Sums of cubed deviations from the mean."""
    steps: Array
    """Sums of squared differences between successive rows."""
    first: Array
    last: Array

    @classmethod
    def of(cls, values: Array, diagonal: bool = False) -> Shape:
        mean, deviations = centre(values)
        scatter = (deviations**2).sum(axis=0) if diagonal else deviations.T @ deviations
        moments = Moments(len(values), mean, scatter)
        cubes = np.einsum("ij,ij,ij->j", deviations, deviations, deviations)
        lagged = np.einsum("ij,ij->j", deviations[1:], deviations[:-1])
        steps = 2 * (moments.squares - lagged) - deviations[0] ** 2 - deviations[-1] ** 2
        return cls(moments, cubes, steps, values[0].copy(), values[-1].copy())

    def __add__(self, later: Shape) -> Shape:
        moments = self.moments + later.moments
        cubes = self._cubes_about(moments.mean) + later._cubes_about(moments.mean)
        steps = self.steps + later.steps + (later.first - self.last) ** 2
        return Shape(moments, cubes, steps, self.first, later.last)

    def _cubes_about(self, point: Array) -> Array:
        gap = self.moments.mean - point
        return np.asarray(self.cubes + 3 * gap * self.moments.squares + self.moments.n * gap**3)

    @property
    def skewness(self) -> Array:
        squares = self.moments.squares
        return np.asarray(self.cubes * np.sqrt(self.moments.n) / as_divisor(squares) ** 1.5)
