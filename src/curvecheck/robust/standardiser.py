"""Standardising columns by median and MAD, or by a shifted logarithm."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.algebra import as_divisor
from curvecheck.core.types import Array
from curvecheck.summaries.medians import robust_centre_and_spread

_FARTHEST = 1e60


@dataclass(frozen=True)
class Standardiser:
    """z = log(1 + skew·u)/skew for u = (x − center)/spread: exact for any shifted lognormal.

    Beyond ``short_reach`` on the short side and ``reach`` on the long side the logarithm continues
    as a line, so that every value has a place and gross ones stay gross.
    """

    center: Array
    spread: Array
    skew: Array
    reach: float = 0
    short_reach: float = 2

    @classmethod
    def robust(cls, values: Array) -> Standardiser:
        """By median and MAD, with no skew."""
        center, spread = robust_centre_and_spread(values)
        return cls(center, as_divisor(spread), np.zeros(len(center)))

    def standardise(self, values: Array) -> Array:
        with np.errstate(over="ignore"):
            z = values - self.center
            z /= self.spread
        np.clip(z, -_FARTHEST, _FARTHEST, out=z)
        skewed = np.flatnonzero(self.skew)
        if len(skewed):
            g = self.skew[skewed]
            u = z[:, skewed] * g
            inside = u.clip(np.expm1(-self.short_reach * abs(g)), np.expm1(self.reach * abs(g)))
            z[:, skewed] = (np.log1p(inside) + (u - inside) / (1 + inside)) / g
        return np.asarray(z)

    def restore(self, z: Array) -> Array:
        g = np.where(self.skew == 0, 1, self.skew)
        inside = (z * g).clip(-self.short_reach * abs(g), self.reach * abs(g))
        u = (np.expm1(inside) + (z * g - inside) * np.exp(inside)) / g
        return np.asarray(self.center + self.spread * np.where(self.skew == 0, z, u))
