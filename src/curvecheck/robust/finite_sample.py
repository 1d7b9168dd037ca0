"""What MCD distances of normal rows look like in a finite sample (Cerioli 2010)."""

import numpy as np
from scipy import special

from curvecheck.core.distributions import t_squared_quantile

# Pison, Van Aelst and Willems (2002), at kept shares of 0.5 and 0.875.
_MANY_COLUMNS = (
    (1.427645717, 1.262633369, 1.061411160, 1.289079914),
    (0.455179464, 1.111925413, 0.294241208, 1.096493291),
)
_FEW_COLUMNS = {
    1: ((0.262024212, 0.604756681), (-0.351584647, 1.016465675)),
    2: ((0.673292624, 0.691365865), (0.446537816, 1.066907830)),
}


def consistency_factor(share: float, d: int) -> float:
    """Makes the covariance of the innermost ``share`` of normal rows that of them all."""
    return float(share / special.chdtr(d + 2, special.chdtri(d, 1 - share))) if share < 1 else 1.0


def small_sample_factor(n: int, d: int, share: float) -> float:
    if d in _FEW_COLUMNS:
        knots = [1 - np.exp(u) * n**-v for u, v in _FEW_COLUMNS[d]]
    else:
        sizes = [(g2 * d**-e2, g3 * d**-e3) for g2, e2, g3, e3 in _MANY_COLUMNS]
        knots = [1 - y2 * (2 * d * d / n) ** (np.log(y2 / y3) / np.log(1.5)) for y2, y3 in sizes]
    return float(1 / max(0.2, np.interp(share, [0.5, 0.875, 1], [*knots, 1])))


def wishart_df(n: int, d: int, share: float) -> float:
    """Croux and Haesbroeck (1999), with the small-sample fit of Green and Martin (2017)."""
    a, q = share, special.chdtri(d, 1 - share)
    p2, p4 = special.chdtr(d + 2, q), special.chdtr(d + 4, q)
    c, b1, b2 = a / p2, p4 / p2, 0.5 - (p4 + q * (a - p2) / d) / (2 * p2)
    z = b1 - d * b2
    v = a * b1**2 * ((1 - a) * (c * q / d - 1) ** 2 - 1)
    v += p4 * c**2 * (3 * z**2 + (d + 2) * b2 * (b1 + z))
    correction = (12.745653 - 14.545559 * a + 0.1274 * min(d, 25)) / n ** (0.559217 + 0.14904 * a)
    return float(2 * n * (a * b1 * z) ** 2 / v * np.exp(correction))


def raw_cutoff(n: int, d: int, h: int) -> float:
    """Rows within this raw MCD distance, before any factor, are kept for reweighting."""
    if h >= n:
        return np.inf
    share = h / n
    cut = t_squared_quantile(0.025, d, max(wishart_df(n, d, share), d + 1))
    return float(cut * consistency_factor(share, d) * small_sample_factor(n, d, share))
