"""Tails and quantiles of F and of Hotelling's T²."""

import numpy as np
from scipy import special

from curvecheck.core.types import Array


def f_tail(ratio: Array | float, df1: Array | float, df2: Array | float) -> Array:
    if np.isinf(df2).all():
        return np.asarray(special.chdtrc(df1, ratio * df1))
    return np.asarray(special.fdtrc(df1, df2, ratio))


def hotelling_tail(t_squared: Array | float, rank: int, df: Array | float) -> Array:
    """P(T² ≥ t_squared) for a covariance with ``df`` degrees of freedom."""
    shrink = 1 - (rank - 1) / df
    return f_tail(t_squared * shrink / rank, rank, df - rank + 1)


def t_squared_quantile(upper: Array | float, d: float, df: float) -> Array:
    """The squared distance that a new normal row exceeds with probability ``upper``."""
    if np.isinf(df):
        return np.asarray(special.chdtri(d, upper))
    return np.asarray(df * (1 / special.betaincinv((df - d + 1) / 2, d / 2, upper) - 1))
