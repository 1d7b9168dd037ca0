"""Statistics of multivariate normality, on whitened rows (..., n, d), and their p-values."""

import functools

import numpy as np
from scipy import special

from curvecheck.core.algebra import along_axes, squared_norms
from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array
from curvecheck.core.whitening import Whitening
from curvecheck.summaries.moments import Moments, safe_unit

_MOST_PAIRED_ROWS = 4000
_MOST_SIMULATED_ROWS = 200
_SIMULATIONS = 2000
_MOST_COLUMNS_FOR_HZ = 25


def whitened(values: Array) -> Array:
    """Rows with mean zero and identity covariance (divisor n), over the directions that vary."""
    unit = safe_unit(values)
    values = values if (unit == 1).all() else values / unit
    moments = Moments.of(values)
    return along_axes(values, moments.mean, Whitening.of(moments.scatter / moments.n).whiten)


def mardia_moments(rows: Array) -> tuple[float, float]:
    """b₁ and b₂, through the third moments or through pairs of rows, whichever are fewer."""
    n, d = rows.shape
    kurtosis = float((squared_norms(rows) ** 2).mean())
    if n <= d * d:
        products = (rows[block] @ rows.T for block in row_blocks(n, n))
        return float(sum(np.einsum("ij,ij,ij", p, p, p) for p in products)) / n**2, kurtosis

    def third_moments(block: slice) -> Array:
        part = np.asfortranarray(rows[block])
        return np.concatenate([(part[:, j:] * part[:, j, None]).T @ part for j in range(d)])

    first, second = np.triu_indices(d)
    sums = sum(map_blocks(third_moments, row_blocks(n, d, 2**16), "Testing normality"))
    return float(np.where(first == second, 1, 2) @ np.square(sums).sum(axis=1)) / n**2, kurtosis


def henze_zirkler(rows: Array) -> float:
    n, d = rows.shape
    beta2 = _smoothing(n, d)
    norms = squared_norms(rows)
    half = beta2 / 2 * norms

    def closeness(block: slice) -> float:
        exponent = beta2 * rows[block] @ rows.T
        exponent -= half
        exponent -= half[block, None]
        return float(np.exp(exponent, out=exponent).sum())

    pairs = sum(map_blocks(closeness, row_blocks(n, n)))
    single = np.exp(-half / (1 + beta2)).sum() * (1 + beta2) ** (-d / 2)
    return float(pairs / n - 2 * single + n * (1 + 2 * beta2) ** (-d / 2))


def _smoothing(n: int, d: int) -> float:
    return float((n * (2 * d + 1) / 4) ** (2 / (d + 4)) / 2)


def normality_pvalues(rows: Array, moments: tuple[float, float]) -> list[tuple[float, float]]:
    """The statistic and p-value of skewness, kurtosis (two-sided) and Henze-Zirkler."""
    n, d = rows.shape
    sample = rows
    if n > _MOST_PAIRED_ROWS:
        # Random places in an order that ignores how the rows came, and the columns' units.
        places = np.random.default_rng(0).choice(n, _MOST_PAIRED_ROWS, replace=False)
        sample = whitened(rows[np.argsort(squared_norms(rows))[places]])
    observed = np.array([*moments, henze_zirkler(sample)])
    if n <= _MOST_SIMULATED_ROWS or n < 8 * d:
        upper, lower = _simulated_tails(observed, n, d)
    else:
        upper, lower = _formula_tails(observed, n, *sample.shape)
    pvalues = [upper[0], min(1, 2 * min(upper[1], lower[1])), upper[2]]
    if d > _MOST_COLUMNS_FOR_HZ:  # no two rows are close, so the statistic says nothing
        pvalues[2] = np.nan
    return [(float(s), float(p)) for s, p in zip(observed, pvalues, strict=True)]


def _formula_tails(observed: Array, n: int, n_paired: int, d: int) -> tuple[Array, Array]:
    """Three-moment fits: Mardia (1974) for b₁ and b₂; a lognormal for Henze-Zirkler."""
    df = d * (d + 1) * (d + 2) / 6
    inflation = 1 + 9 * (d + 4) / n  # b₁ varies more than its χ² limit
    skew = special.chdtrc(df / inflation, observed[0] * _skewness_factor(n, d) / inflation)

    mean = d * (d + 2) * (n - 1) / (n + 1)
    variance = (
        8 * d * (d + 2) * (n - 3) * (n - d - 1) * (n - d + 1) / ((n + 1) ** 2 * (n + 3) * (n + 5))
    )
    asymmetry = (d + 8) * np.sqrt(8 / (d * (d + 2) * n))
    kurtosis = _skewed_score((observed[1] - mean) / np.sqrt(variance), asymmetry)

    b = _smoothing(n_paired, d)
    a, w = 1 + 2 * b, (1 + b) * (1 + 3 * b)
    hz_mean = 1 - a ** (-d / 2) * (1 + d * b / a + d * (d + 2) * b**2 / (2 * a**2))
    hz_variance = (
        2 * (1 + 4 * b) ** (-d / 2)
        + 2 * a**-d * (1 + 2 * d * b**2 / a**2 + 3 * d * (d + 2) * b**4 / (4 * a**4))
        - 4 * w ** (-d / 2) * (1 + 3 * d * b**2 / (2 * w) + d * (d + 2) * b**4 / (2 * w**2))
    )
    log_variance = max(np.log1p(hz_variance / hz_mean**2), 1e-300)
    hz = (np.log(observed[2] / hz_mean) + log_variance / 2) / np.sqrt(log_variance)
    upper = np.array([skew, special.ndtr(-kurtosis), special.ndtr(-hz)])
    return upper, np.array([np.nan, special.ndtr(kurtosis), np.nan])


def _skewed_score(z: Array, asymmetry: Array) -> Array:
    """A normal score for a standardised, right-skewed statistic (Anscombe and Glynn 1983)."""
    asymmetry = np.maximum(asymmetry, 0.01)
    a = 6 + 8 / asymmetry * (2 / asymmetry + np.sqrt(1 + 4 / asymmetry**2))
    shifted = np.maximum(1 + z * np.sqrt(2 / (a - 4)), 1e-3)
    return np.asarray((1 - 2 / (9 * a) - np.cbrt((1 - 2 / a) / shifted)) / np.sqrt(2 / (9 * a)))


def _simulated_tails(observed: Array, n: int, d: int) -> tuple[Array, Array]:
    """Counts among simulated normal tables; past the last of them, a fit to their moments."""
    null = _simulated(n, d)
    spread = np.maximum(null.std(axis=0), 1e-300)
    standard = (null - null.mean(axis=0)) / spread
    score = _skewed_score((observed - null.mean(axis=0)) / spread, (standard**3).mean(axis=0))
    tails = []
    for beyond, fitted in (
        ((null >= observed).sum(0), special.ndtr(-score)),
        ((null <= observed).sum(0), special.ndtr(score)),
    ):
        counted = (beyond + 1) / (len(null) + 1)
        tails.append(np.where(beyond > 0, counted, np.minimum(counted, fitted)))
    return tails[0], tails[1]


@functools.lru_cache(maxsize=32)
def _simulated(n: int, d: int) -> Array:
    count = int(np.clip(2e9 / (n * n * (d + 20)), 400, _SIMULATIONS))

    def statistics(block: slice) -> list[tuple[float, ...]]:
        noise = np.random.default_rng(block.start).normal(size=(block.stop - block.start, n, d))
        tables = np.linalg.qr(noise - noise.mean(axis=1, keepdims=True))[0] * np.sqrt(n)
        return [(*mardia_moments(rows), henze_zirkler(rows)) for rows in tables]

    return np.concatenate(
        list(map_blocks(statistics, row_blocks(count, n * d, 2**16), "Simulating"))
    )


def _skewness_factor(n: int, d: int) -> float:
    """Makes the mean of b₁ that of its χ² limit."""
    return (d + 1) * (n + 1) * (n + 3) / (6 * ((n + 1) * (d + 1) - 6))


def classical_mardia(b1: float, b2: float, n: int, d: int) -> dict[str, float]:
    b1, b2 = b1 * (1 - 1 / n) ** 3, b2 * (1 - 1 / n) ** 2
    df, z = d * (d + 1) * (d + 2) / 6, (b2 - d * (d + 2)) / np.sqrt(8 * d * (d + 2) / n)
    skew, small_skew = n * b1 / 6, b1 * _skewness_factor(n, d)
    return {
        "b1p": b1,
        "b2p": b2,
        "skew": skew,
        "p_skew": special.chdtrc(df, skew),
        "small_skew": small_skew,
        "p_small": special.chdtrc(df, small_skew),
        "kurtosis": z,
        "p_kurtosis": 2 * special.ndtr(-abs(z)),
    }
