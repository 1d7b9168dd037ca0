"""Standardising measured columns, and straightening those that are skewed."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.algebra import as_divisor
from curvecheck.core.types import Array
from curvecheck.summaries.robust import robust_centre_and_spread

_SHORT_SIDE = 2.0
_TABLE_LEVEL = 0.01
_LEAST_SKEW, _MOST_SKEW = 0.05, 3.0
_FARTHEST = 1e60


@dataclass(frozen=True)
class Scale:
    """z = log(1 + skew·u)/skew for u = (x − center)/spread: exact for any shifted lognormal.

    Beyond z = 2 on the short side and ``reach`` on the long side the logarithm continues as a
    line, so that every value has a place and gross ones stay gross.
    """

    center: Array
    spread: Array
    skew: Array
    reach: float = 0

    @classmethod
    def robust(cls, values: Array) -> Scale:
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
            inside = u.clip(np.expm1(-_SHORT_SIDE * abs(g)), np.expm1(self.reach * abs(g)))
            z[:, skewed] = (np.log1p(inside) + (u - inside) / (1 + inside)) / g
        return np.asarray(z)

    def restore(self, z: Array) -> Array:
        g = np.where(self.skew == 0, 1, self.skew)
        inside = (z * g).clip(-_SHORT_SIDE * abs(g), self.reach * abs(g))
        u = (np.expm1(inside) + (z * g - inside) * np.exp(inside)) / g
        return np.asarray(self.center + self.spread * np.where(self.skew == 0, z, u))


def straightened(scale: Scale, z: Array, n_rows: int) -> Scale | None:
    """A scale that removes the skew of sound rows ``z``, or None if they show none.

    By L-moments (Hosking 1990), which a few stray values move little.
    """
    ordered = np.sort(z, axis=0)
    n = np.count_nonzero(~np.isnan(z), axis=0).clip(3)
    rank, ordered = np.arange(len(z))[:, None], np.nan_to_num(ordered)
    first, second = rank / (n - 1), rank * (rank - 1) / ((n - 1) * (n - 2))
    mean, b1, b2 = ((ordered * weight).sum(axis=0) / n for weight in (1, first, second))
    width = np.maximum(2 * b1 - mean, 1e-300)
    tau = ((6 * b2 - 6 * b1 + mean) / width).clip(-0.94, 0.94)

    evidence = tau**2 / (0.1866 / n + 0.8 / n**2)
    # Heavy tails alone can tilt the L-moments, so the quantiles must lean the same way.
    places = (np.array([[0.1], [0.5], [0.9]]) * (n - 1)).round().astype(np.intp)
    low, middle, high = np.take_along_axis(ordered, places, axis=0)
    lean = np.sign(tau) * (high + low - 2 * middle) / np.maximum(high - low, 1e-300)
    evidence = np.minimum(evidence, 2 * n * np.maximum(lean, 0) ** 2)
    together = special.chdtrc(len(tau), evidence.sum())
    alone = len(tau) * special.chdtrc(1, evidence.max())
    if min(together, alone) > _TABLE_LEVEL / 2:
        return None
    square = tau**2
    skew = tau * np.polyval([-0.20360244, 1.8396733, -3.6544371, 2.0466534], square)
    skew /= np.polyval([-0.21741801, 1.2420401, -2.0182173, 1], square)
    skewed = (evidence > 2) & (np.abs(skew) > _LEAST_SKEW)
    if not skewed.any():
        return None
    g = np.where(skewed, skew.clip(-_MOST_SKEW, _MOST_SKEW), 1)
    spread = width * g * np.exp(-(g**2) / 2) / special.erf(g / 2)
    center = mean - spread * np.expm1(g**2 / 2) / g
    return Scale(
        center=scale.center + scale.spread * np.where(skewed, center, 0),
        spread=scale.spread * np.where(skewed, spread, 1),
        skew=np.where(skewed, g, 0),
        reach=float(0.4 - special.ndtri(0.5 / n_rows)),  # just past the rows of the table
    )
