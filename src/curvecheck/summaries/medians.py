"""A column's centre and spread, little moved by outliers and never zero from ties alone."""

import numpy as np
from scipy.special import ndtri

from curvecheck.core.types import Array

_COVERAGES = np.array([0.5, 0.75, 0.9, 0.99])


def median(values: Array) -> Array:
    """Along the last axis. For finite values, several times faster than ``numpy.median``."""
    n = values.shape[-1]
    parted = np.partition(values, n // 2, axis=-1)
    upper = parted[..., n // 2]
    return upper if n % 2 else upper / 2 + parted[..., : n // 2].max(axis=-1) / 2


def robust_centre_and_spread(values: Array) -> tuple[Array, Array]:
    """Each column's median, and its median absolute deviation scaled to match a normal sd.

    Where half the rows tie, a higher quantile of the deviations takes over, and at last their
    root mean square. The spread is zero only for a constant column.
    """
    columns = np.ascontiguousarray(values.T)
    if np.isnan(columns).any():
        each = [robust_centre_and_spread(c[~np.isnan(c), None]) for c in columns]
        return np.concatenate([c for c, _ in each]), np.concatenate([s for _, s in each])
    centres = median(columns)
    deviations = np.abs(columns - centres[:, None])
    spreads = median(deviations) / ndtri(0.75)
    for tied in np.flatnonzero(spreads == 0):
        wider = np.quantile(deviations[tied], _COVERAGES) / ndtri((1 + _COVERAGES) / 2)
        spreads[tied] = (
            wider[wider > 0][0] if wider.any() else np.mean(deviations[tied] ** 2) ** 0.5
        )
    return centres, spreads
