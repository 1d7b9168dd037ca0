"""Squared L² distances between curves."""

from typing import Any

import numpy as np
import xarray as xr

from curvecheck.core.algebra import squared_norms
from curvecheck.core.blocks import row_blocks
from curvecheck.core.memory import check_fits
from curvecheck.curves.supplied import read_curves

# Below this share of the squared norms, the product form has lost three digits to cancellation.
_CANCELLED = 1e-3


def squared_curve_distances(curves: Any) -> xr.DataArray:
    """∫ (f − g)² dt over one period for every pair of curves, with dims ``("obs", "other")``.

    For Andrews curves this is π times the squared Euclidean distance between the rows. The grid
    must be even and span a period, and have more than 2⌊d/2⌋ intervals for d columns.

    Parameters
    ----------
    curves
        From ``andrews_curves``, or any DataArray of rows over ``t``.

    Returns
    -------
    xarray.DataArray
        Square and symmetric, labelled by row.

    References
    ----------
    Andrews (1972), Biometrics 28, 125-136.

    Examples
    --------
    >>> import curvecheck as cc
    >>> distances = cc.squared_curve_distances(cc.andrews_curves([[0, 0], [3, 4]]))
    >>> round(float(distances[0, 1]) / 3.141592653589793, 10)
    25.0
    """
    supplied = read_curves(curves)
    n, scaling = supplied.array.sizes["obs"], supplied.scaling
    check_fits(
        (n, n),
        "The distance matrix",
        "Select fewer curves; check_distance_preservation verifies the law without this matrix.",
    )
    roots = np.sqrt(supplied.integration_weights(len(scaling.columns) if scaling else None))
    values = supplied.finite_values()
    points = (values - values.mean(axis=0)) * roots
    norms = squared_norms(points)
    squared = np.empty((n, n))
    for rows in row_blocks(n, n, 2**20):
        # The lower triangle, then its mirror image, so that the matrix is exactly symmetric.
        before = slice(0, rows.stop)
        sums = norms[rows, None] + norms[before]
        block = sums - (2 * points[rows]) @ points[before].T
        close, other = np.nonzero(block <= _CANCELLED * sums)
        for pairs in row_blocks(len(close), len(roots)):
            gaps = (values[rows][close[pairs]] - values[other[pairs]]) * roots
            block[close[pairs], other[pairs]] = squared_norms(gaps)
        block[:, rows] = np.maximum(block[:, rows], block[:, rows].T)
        squared[rows, before], squared[before, rows] = block, block.T
    labels = supplied.array.get_index("obs")
    coords = {"obs": labels, "other": labels.rename("other")}
    return xr.DataArray(squared, coords, ("obs", "other"), name="squared_distance")
