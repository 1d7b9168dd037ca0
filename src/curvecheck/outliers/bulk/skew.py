"""Straightening the columns that are skewed."""

from __future__ import annotations

import numpy as np
from scipy import special

from curvecheck.core.types import Array
from curvecheck.robust.standardiser import Standardiser

_TABLE_LEVEL = 0.01
_LEAST_SKEW, _MOST_SKEW = 0.05, 3.0


def straightened(scale: Standardiser, z: Array, n_rows: int) -> Standardiser | None:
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
    return Standardiser(
        center=scale.center + scale.spread * np.where(skewed, center, 0),
        spread=scale.spread * np.where(skewed, spread, 1),
        skew=np.where(skewed, g, 0),
        reach=float(0.4 - special.ndtri(0.5 / n_rows)),  # just past the rows of the table
    )
