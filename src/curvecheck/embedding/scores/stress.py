"""How well a map keeps all distances: stress at the best scale, and the Shepard correlation."""

import numpy as np

from curvecheck.core.types import Array


def distance_terms(data: Array, map: Array) -> Array:
    """For each row, the sums of d, e, d², e² and d·e over its data and map distances."""
    sums = data.sum(axis=1), map.sum(axis=1)
    return np.column_stack(
        [*sums, np.vecdot(data, data), np.vecdot(map, map), np.vecdot(data, map)]
    )


def stress(terms: Array, n: int) -> tuple[Array, float]:
    """Each row's part of Σ(d − s·e)²/Σd² at the best s, and the chance level."""
    d, e, dd, ee, de = terms.T
    scale = de.sum() / ee.sum() if ee.any() else 0
    kept = (d.mean() * e.mean() / (n - 1)) ** 2 / (dd.mean() * ee.mean()) if ee.any() else 0
    return np.maximum(dd - 2 * scale * de + scale**2 * ee, 0) / dd.mean(), float(1 - kept)


def shepard(terms: Array, n: int) -> Array:
    """Each row's part of Pearson's correlation over all pairs; zero if either side is constant."""
    d, e, dd, ee, de = terms.T / (n - 1)
    mean_d, mean_e = d.mean(), e.mean()
    var_d, var_e = dd - 2 * mean_d * d + mean_d**2, ee - 2 * mean_e * e + mean_e**2
    if var_d.mean() <= 1e-13 * mean_d**2 or var_e.mean() <= 1e-13 * mean_e**2:
        return np.zeros(len(d))
    both = (de - mean_d * e - mean_e * d + mean_d * mean_e) / np.sqrt(var_d.mean() * var_e.mean())
    return np.minimum(1, 1 + both - (var_d / var_d.mean() + var_e / var_e.mean()) / 2)  # type: ignore[no-any-return]
