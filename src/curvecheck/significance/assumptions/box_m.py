"""Box's M for equal covariance matrices."""

import numpy as np

from curvecheck.core.types import Array


def box_chi2(covariances: Array, sizes: Array) -> tuple[Array, int]:
    """Box's (1949) χ² statistic for covariances (..., k, d, d), and its degrees of freedom."""
    k, d = covariances.shape[-3:-1]
    df = sizes - 1
    pooled = (df[:, None, None] * covariances).sum(axis=-3) / df.sum()
    m = df.sum() * np.linalg.slogdet(pooled)[1] - np.linalg.slogdet(covariances)[1] @ df
    correction = ((1 / df).sum() - 1 / df.sum()) * (2 * d * d + 3 * d - 1) / (6 * (d + 1) * (k - 1))
    return np.maximum(m * (1 - correction), 0), (k - 1) * d * (d + 1) // 2
