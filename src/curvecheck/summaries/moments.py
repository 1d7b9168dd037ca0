"""Mean and covariance, accurate under large offsets, that merge across chunks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array


@dataclass(frozen=True)
class Moments:
    """A row count, the mean, and the sums of products of deviations from it.

    For a very wide table ``scatter`` can be just the diagonal, as a vector.
    """

    n: int
    mean: Array
    scatter: Array

    @classmethod
    def of(cls, values: Array) -> Moments:
        n, d = values.shape
        if not n:
            return cls(0, np.zeros(d), np.zeros((d, d)))
        mean, deviations = centre(values)
        return cls(n, mean, deviations.T @ deviations)

    def __add__(self, other: Moments) -> Moments:
        """The moments of both sets of rows together (Chan, Golub and LeVeque 1979)."""
        if not self.n or not other.n:
            return other if other.n else self
        n, gap = self.n + other.n, other.mean - self.mean
        products = np.outer(gap, gap) if self.scatter.ndim == 2 else gap**2
        between = products * (self.n * other.n / n)
        return Moments(n, self.mean + gap * (other.n / n), self.scatter + other.scatter + between)

    @property
    def squares(self) -> Array:
        return np.diag(self.scatter) if self.scatter.ndim == 2 else self.scatter

    @property
    def covariance(self) -> Array:
        return self.scatter / (self.n - 1)


def centre(values: Array) -> tuple[Array, Array]:
    """The mean row and the deviations from it. A constant column's are exactly zero."""
    deviations = values - values[0]
    shift = np.ones(len(values)) @ deviations / len(values)
    deviations -= shift
    return values[0] + shift, deviations


def column_moments(values: Array) -> Moments:
    """Means and sums of squares only, a block at a time, so that no copy of the whole is made."""

    def of_block(rows: slice) -> Moments:
        with np.errstate(invalid="ignore", over="ignore"):
            mean, deviations = centre(values[rows])
            return Moments(len(deviations), mean, np.einsum("ij,ij->j", deviations, deviations))

    first, *rest = map_blocks(of_block, row_blocks(len(values), values.shape[1]))
    with np.errstate(invalid="ignore", over="ignore"):
        return sum(rest, first)


def standard_deviations(deviations: Array) -> Array:
    """By column, with divisor n − 1, and safe from overflow at any magnitude."""
    size = np.abs(deviations).max(axis=0)
    scaled = deviations / np.where(size > 0, size, 1)
    return np.asarray(size * np.sqrt((scaled**2).sum(axis=0) / max(1, len(deviations) - 1)))
