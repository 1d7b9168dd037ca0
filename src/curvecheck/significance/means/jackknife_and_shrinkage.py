"""Coordinates in which a ratio of traces copes with skew and with few rows for the columns.

No shuffle or flip of the rows changes them, so they are found once and permutation stays exact.
"""

import numpy as np

from curvecheck.core.algebra import as_divisor, squared_norms
from curvecheck.core.types import Array
from curvecheck.significance.resampling.null_model import (
    NullModel,
    batches_by_size,
    cluster_products,
)

# A cell that leaves the others less than about this share of its column's variance is gross, and
# is not scaled up: it would drown every other column.
_GROSS = 3e-4


def robust_coordinates(null: NullModel, jackknife: bool) -> Array:
    """Columns decorrelated as far as the rows can tell, each still in its own place."""
    rows = null.restricted[:, null.restricted.any(axis=0)]
    values = scaled_by_others(rows, null) if jackknife else rows
    n, d = rows.shape
    df = n - null.basis.shape[1] + null.q
    if d < 2 or d >= df:
        return values
    correlations = rows.T @ rows / df
    shrinkage = max(_shrinkage(rows / np.sqrt(df), correlations), 2 * d / df - 1)
    variances, axes = np.linalg.eigh((1 - shrinkage) * correlations + shrinkage * np.eye(d))
    return np.asarray(values @ (axes / np.sqrt(variances)) @ axes.T)


def scaled_by_others(rows: Array, null: NullModel) -> Array:
    """Under skew, a row's share of its column's variance is tied to its sign. Scaling by that
    variance biases every column the same way, and scaling by the other rows' does not."""
    untested = null.basis[:, null.q :]
    squares, leverage = rows**2, squared_norms(untested)[:, None]
    if null.clusters is not None:
        scores = cluster_products(batches_by_size(null.clusters), null.basis[:, : null.q], rows)
        squares, leverage = (scores**2).sum(axis=1), np.zeros(1)
    own = squares / as_divisor(squares.sum(axis=0))
    left_if_refitted = (1 - own / np.maximum(1 - leverage, 1e-9)).clip(0)
    others = 1 - own * left_if_refitted / (left_if_refitted + _GROSS)
    scaled = rows / (others if null.clusters is None else others[null.clusters])
    return np.asarray(scaled - untested @ (untested.T @ scaled))


def _shrinkage(unit_columns: Array, correlations: Array) -> float:
    """The share of the squared correlations that is noise (Schäfer and Strimmer 2005).

    A correlation r varies (1 − r²)²/(1 + r²) times as much as the covariance that they use.
    """
    n, d = unit_columns.shape
    signal = max(float((correlations**2).sum()) - d, 1e-12)
    products = (squared_norms(unit_columns) ** 2).sum() - (unit_columns**4).sum()
    noise, r2 = (n * products - signal) / (n - 1), signal / (d * (d - 1))
    return float(np.clip(noise / signal * (1 - r2) ** 2 / (1 + r2), 1e-6, 1))
