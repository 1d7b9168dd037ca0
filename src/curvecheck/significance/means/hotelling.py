"""Hotelling's T², Pillai's trace, Welch's t and F, and their degrees of freedom.

Each takes group means (..., k, d), so resamples come in batches.
"""

from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array

# Columns are whitened first, so this only keeps a group with a constant column invertible.
_RIDGE = 1e-12


def mean_variances(covariances: Array, sizes: Array, equal_cov: bool, axis: int) -> Array:
    """The variance of each group's mean, from variances or covariances with groups on ``axis``."""
    n = sizes.reshape(-1, *[1] * (-axis - 1))
    if equal_cov:
        covariances = ((n - 1) * covariances).sum(axis, keepdims=True) / (n - 1).sum()
    return np.asarray(covariances / n)


def _ridged(variances: Array, strength: float = _RIDGE) -> Array:
    return np.asarray(variances + strength * np.eye(variances.shape[-1]))


def precisions(variances: Array) -> Array:
    """Inverses of the groups' variances, kept finite for a group that is flat in some direction."""
    size = np.trace(variances, axis1=-2, axis2=-1).mean() / variances.shape[-1]
    return np.linalg.inv(_ridged(variances, 1e-10 * size))


def weighted_gaps(means: Array, weights: Array) -> Array:
    """Each mean less the precision-weighted mean of all, as columns (..., k, d, 1)."""
    columns = means[..., None]
    common = np.linalg.solve(weights.sum(axis=-3), (weights @ columns).sum(axis=-3))
    return np.asarray(columns - common[..., None, :, :])


def difference(means: Array) -> Array:
    """The one mean, or the first of two less the second."""
    return means[..., 0, :] - means[..., 1, :] if means.shape[-2] == 2 else means[..., 0, :]


def t_squared(means: Array, variances: Array) -> Array:
    """Hotelling's T² for one or two groups, and its weighted sum of squares for more."""
    if means.shape[-2] <= 2:
        gap, total = difference(means), variances.sum(axis=-3)
        size = np.trace(total, axis1=-2, axis2=-1).mean() / total.shape[-1]
        solved = np.linalg.solve(_ridged(total, _RIDGE * size), gap[..., None])[..., 0]
        return np.asarray((gap * solved).sum(axis=-1))
    weights = precisions(variances)
    gaps = weighted_gaps(means, weights)
    return np.asarray((gaps * (weights @ gaps)).sum(axis=(-3, -2, -1)))


def t_squared_df(variances: Array, sizes: Array) -> Array:
    """The degrees of freedom that make ``t_squared`` nearly a T² under unequal covariances.

    Krishnamoorthy and Yu (2004) for two groups; Zhang (2012) for more.
    """
    k, d = variances.shape[-3:-1]
    if k == 1:
        return np.asarray(sizes[0] - 1.0)
    parts = variances if k == 2 else precisions(variances)
    shares = np.linalg.inv(parts.sum(axis=-3, keepdims=True)) @ parts
    if k > 2:
        shares = np.eye(d) - shares
    spread = np.einsum("...ij,...ji->...", shares, shares) + np.einsum("...ii->...", shares) ** 2
    q = (k - 1) * d
    return np.asarray(q * (q + 1) / (spread / (sizes - 1)).sum(axis=-1))


def pillai(means: Array, covariances: Array, sizes: Array) -> Array:
    gaps = means - (sizes @ means)[..., None, :] / sizes.sum()
    between = np.swapaxes(gaps, -1, -2) @ (sizes[:, None] * gaps)
    within = ((sizes - 1)[:, None, None] * covariances).sum(axis=-3)
    return np.asarray(np.einsum("...ii->...", np.linalg.solve(_ridged(between + within), between)))


def pillai_f(trace: float, d: int, k: int, residual_df: int) -> tuple[float, float, float]:
    """The F approximation to Pillai's trace, and its degrees of freedom."""
    s = min(d, k - 1)
    df1, df2 = d * (k - 1), s * (residual_df - d + s)
    return (df2 / df1 * trace / (s - trace) if trace < s else np.inf), df1, df2


@dataclass(frozen=True)
class Univariate:
    """The same tests for each of m single numbers, such as columns or values of t.

    ``means`` and ``variances`` (those of the means) have shape (..., k, m).
    """

    means: Array
    variances: Array
    sizes: Array
    equal_cov: bool

    def size(self) -> Array:
        """\\|t\\| for one or two groups, and √F for more (Welch's, unless ``equal_cov``)."""
        k = len(self.sizes)
        if k <= 2:
            squared = difference(self.means) ** 2 / np.maximum(self.variances.sum(axis=-2), 1e-200)
            return np.asarray(np.sqrt(squared))
        weights = 1 / np.maximum(self.variances, 1e-20)
        total = weights.sum(axis=-2, keepdims=True)
        gaps = self.means - (weights * self.means).sum(axis=-2, keepdims=True) / total
        f = (weights * gaps**2).sum(axis=-2) / (k - 1)
        if not self.equal_cov:
            f /= 1 + 2 * (k - 2) / (k * k - 1) * self._imbalance(weights / total)
        return np.asarray(np.sqrt(f))

    def df(self) -> Array:
        k = len(self.sizes)
        if self.equal_cov or k == 1:
            return np.full(self.means.shape[-1], float(self.sizes.sum() - k))
        weights = 1 / np.maximum(self.variances, 1e-20)
        return np.asarray((k * k - 1) / 3 / self._imbalance(weights / weights.sum(axis=-2)))

    def _imbalance(self, shares: Array) -> Array:
        return np.asarray(
            ((1 - shares) ** 2 / (self.sizes - 1).reshape(len(self.sizes), -1)).sum(axis=-2)
        )
