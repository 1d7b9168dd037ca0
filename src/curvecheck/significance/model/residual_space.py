"""The directions in which residuals vary, and what happens in the others."""

from dataclasses import dataclass

import numpy as np

from curvecheck.core.algebra import squared_norms
from curvecheck.core.types import Array
from curvecheck.core.whitening import Whitening


@dataclass(frozen=True)
class ResidualSpace:
    """``rows @ whiten`` has the identity as its pooled covariance."""

    found: Whitening
    is_flat: Array
    is_short: bool
    """With so few rows some combination of columns is flat by necessity, and means nothing."""
    correlation_energy: float
    """An estimate of the sum of all squared correlations, diagonal included."""
    tolerance: float
    effects: Array

    @property
    def rank(self) -> int:
        return len(self.found.variances)

    @property
    def whiten(self) -> Array:
        return self.found.whiten

    @property
    def redundant(self) -> Array:
        """Columns that the others determine."""
        return self.is_flat if self.is_short else self.found.flat_columns

    @property
    def separating(self) -> Array:
        """Columns of a combination that has an effect and no residual."""
        return np.asarray(self.separated(self.effects).any(axis=0))

    def separated(self, effects: Array) -> Array:
        scaled, axes = effects / self.found.spread, self.found.axes
        unexplained = scaled * self.is_flat if self.is_short else scaled - scaled @ axes @ axes.T
        return np.asarray(np.abs(unexplained) > np.where(self.is_flat, 1e-9, self.tolerance))


def residual_space(root: Array, df: int, effects: Array) -> ResidualSpace:
    """From a root of the pooled covariance, and the effect of each cell."""
    spread = np.sqrt(squared_norms(root.T))
    if len(root) < root.shape[1]:
        found = Whitening.of_residuals(root, 1, spread)
    else:
        found = Whitening.of(root.T @ root)
    varying = int((spread > 0).sum())
    energy = (found.variances**2).sum() - varying * (varying - 1) / df
    return ResidualSpace(
        found=found,
        is_flat=spread == 0,
        is_short=varying > len(found.variances) >= df,
        correlation_energy=max(varying, float(energy), 1),
        tolerance=1e-5 * max(1, np.abs(effects / found.spread).max()),
        effects=effects,
    )
