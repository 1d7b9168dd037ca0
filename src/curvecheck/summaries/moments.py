"""Mean and covariance, accurate under large offsets, that merge across chunks."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.algebra import as_divisor, squared_norms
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
    def of(cls, values: Array, diagonal: bool = False) -> Moments:
        """A block at a time, so that no copy of the whole is made."""
        n, d = values.shape
        if not n:
            return cls(0, np.zeros(d), np.zeros(d if diagonal else (d, d)))

        def of_block(rows: slice) -> Moments:
            with np.errstate(invalid="ignore", over="ignore"):
                mean, deviations = centre(values[rows])
                scatter = squared_norms(deviations.T) if diagonal else deviations.T @ deviations
            return cls(len(deviations), mean, scatter)

        blocks = row_blocks(n, d, cells=max(2**17, 0 if diagonal else 8 * d * d))
        first, *rest = map_blocks(of_block, blocks)
        with np.errstate(invalid="ignore", over="ignore"):
            return sum(rest, first)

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


def root_sum_of_squares(values: Array) -> Array:
    """By column, and safe from overflow at any magnitude."""
    size = np.abs(values).max(axis=0)
    return np.asarray(size * np.sqrt(squared_norms((values / as_divisor(size)).T)))


def safe_unit(*matrices: Array) -> Array:
    """1 for each column, or a power of two for one whose size is beyond 1e±45."""
    size = np.max([np.abs(m[:: len(m) // 1000 + 1]).max(axis=0) for m in matrices], axis=0)
    exponent = np.frexp(size)[1]
    return np.ldexp(1.0, np.where(np.abs(exponent) > 150, exponent - 1, 0))
