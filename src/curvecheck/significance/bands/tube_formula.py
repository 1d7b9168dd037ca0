"""The tube formula: the chance that a statistic exceeds a level anywhere along the curve."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.distributions import f_tail, hotelling_tail
from curvecheck.core.types import Array
from curvecheck.significance.bands.laws import CurveLaw
from curvecheck.significance.bands.path import Path


@dataclass(frozen=True)
class TubeLaw(CurveLaw):
    """For a z, t or √F process along a path.

    ``df`` is the degrees of freedom of the variance (infinite if it is known), and ``contrasts``
    those of the F ratio's numerator.

    References: Hotelling (1939); Worsley (1994) for the F process.
    """

    path: Path
    df: float = np.inf
    contrasts: float = 1

    def pointwise(self, size: Array) -> Array:
        return f_tail(np.square(size), self.contrasts, self.df)

    def adjusted(self, size: Array) -> Array:
        pointwise = self.pointwise(size)
        # A closed curve exceeds a level by crossing it, or by staying above it throughout. In
        # that case its mean over t, whose spread is smaller by `closeness`, exceeds it too.
        closeness = max(self.path.closeness, 1e-3) if self.contrasts == 1 else 1
        tube = self.pointwise(size / closeness) + self.upcrossings(size)
        bound = np.minimum(tube, self._sphere(size))
        return np.asarray(np.clip(bound, pointwise, 1))

    def upcrossings(self, size: Array) -> Array:
        """The expected number of upcrossings of ``size`` (Kac-Rice)."""
        q, df = self.contrasts, self.df
        x = q * np.minimum(size, 1e100) ** 2
        if np.isinf(df):
            log_rate = special.xlogy((q - 1) / 2, x / 2) - x / 2
        else:
            log_rate = special.xlogy((q - 1) / 2, x / df) - (df + q - 2) / 2 * np.log1p(x / df)
            log_rate += special.gammaln((df + q - 1) / 2) - special.gammaln(df / 2)
        return np.asarray(
            self.path.length * np.exp(log_rate - special.gammaln(q / 2)) / np.sqrt(np.pi)
        )

    def _sphere(self, size: Array) -> Array:
        """The same chance over every direction, not only the path's: the χ² or T² bound."""
        if self.contrasts > 1 or self.df < self.path.rank:
            return np.ones_like(size)
        return hotelling_tail(np.square(size), self.path.rank, self.df)
