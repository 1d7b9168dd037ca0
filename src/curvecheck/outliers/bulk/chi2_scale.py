"""One scale for distances of different laws: χ² on the number of measured columns."""

from __future__ import annotations

import functools

import numpy as np
from scipy import special

from curvecheck.core.distributions import t_squared_quantile
from curvecheck.core.types import Array

_TAILS = special.ndtr(-np.linspace(-4, 7, 56))
_LARGE_SAMPLE = 2000


def as_chi2(values: Array, rank: float, df: float, dimensions: int, rarity: float = 1) -> Array:
    """T² values as the χ² values on ``dimensions`` whose tail is ``rarity`` times as likely.

    Past a tail of 1e-7 (1e-12 in large samples) the two grow in proportion, so that gross values
    stay gross.
    """
    source, target = _matched_quantiles(rank, df, dimensions, rarity)
    inside = np.interp(np.sqrt(values), source, target) ** 2
    return np.asarray(inside * np.maximum(1, values / source[-1] ** 2))


@functools.lru_cache(maxsize=512)
def _matched_quantiles(
    rank: float, df: float, dimensions: int, rarity: float
) -> tuple[Array, Array]:
    tails = _TAILS if df > _LARGE_SAMPLE else _TAILS[_TAILS > 9e-8]
    source = t_squared_quantile(tails, rank, df)
    target = special.chdtri(dimensions, np.minimum(1, rarity * tails))
    return np.sqrt(np.append(0, source)), np.sqrt(np.append(0, target))
