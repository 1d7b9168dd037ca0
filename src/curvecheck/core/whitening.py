"""Coordinates in which a covariance is the identity, with one cut-off for flat directions."""

from typing import NamedTuple

import numpy as np

from curvecheck.core.algebra import as_divisor
from curvecheck.core.types import Array

FLAT = 1e-11
"""A direction with less than this share of the largest standardised variance does not vary."""


class Whitening(NamedTuple):
    """Columns divided by ``spread`` have these ``variances`` along the ``axes`` that vary."""

    spread: Array
    variances: Array
    axes: Array

    @classmethod
    def of(cls, covariance: Array, spread: Array | None = None) -> "Whitening":
        """Flatness is judged against ``spread``, or else against the covariance's own diagonal."""
        spread = as_divisor(np.sqrt(np.diag(covariance)) if spread is None else spread)
        return cls._varying(spread, *np.linalg.eigh(covariance / spread / spread[:, None]))

    @classmethod
    def of_residuals(cls, residuals: Array, df: int, spread: Array) -> "Whitening":
        """The same from centred rows, which is cheaper when they are fewer than the columns."""
        _, singular, axes = np.linalg.svd(residuals / as_divisor(spread), full_matrices=False)
        return cls._varying(as_divisor(spread), singular**2 / df, axes.T)

    @classmethod
    def _varying(cls, spread: Array, variances: Array, axes: Array) -> "Whitening":
        kept = variances > FLAT * max(1, variances.max())
        return cls(spread, variances[kept], axes[:, kept])

    @property
    def whiten(self) -> Array:
        """``rows @ whiten`` has the identity as its covariance."""
        return np.asarray(self.axes / np.sqrt(self.variances) / self.spread[:, None])

    @property
    def floored(self) -> Array:
        """Whitens in every direction, as if the flat ones had the variance ``FLAT``."""
        flat = np.eye(len(self.axes)) - self.axes @ self.axes.T
        return np.asarray(self.whiten @ self.axes.T + flat / np.sqrt(FLAT) / self.spread[:, None])

    @property
    def root(self) -> Array:
        """R with R'R the covariance, which undoes ``whiten``."""
        return np.asarray((self.axes * np.sqrt(self.variances)).T * self.spread)

    @property
    def flat_columns(self) -> Array:
        """Those that take part in a direction that does not vary."""
        return np.asarray((self.axes**2).sum(axis=1) < 1 - 1e-9)


def full_whitener(covariances: Array) -> tuple[Array, Array]:
    """Log-determinants, and matrices that whiten rows in every direction, for a stack of
    positive definite covariances."""
    lower = np.linalg.cholesky(covariances)
    logdets = 2 * np.log(lower.diagonal(0, -2, -1)).sum(axis=-1)
    # Transposed first, because pivoting on a lower triangle of unlike sizes can reach a zero.
    return logdets, np.linalg.inv(np.swapaxes(lower, -1, -2))
