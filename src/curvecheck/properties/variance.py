"""The variance of curves over t: the closed forms and their check."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from curvecheck.core.algebra import EPSILON
from curvecheck.core.options import check_count
from curvecheck.core.types import Name, NanPolicy, TableLike
from curvecheck.curves.basis import Basis, basis_matrix, grid, variance_along
from curvecheck.properties.result import PropertyCheck, errors_over, judge
from curvecheck.properties.subject import read_subject
from curvecheck.summaries.moments import Moments
from curvecheck.tables.parameters import read_covariance
from curvecheck.tables.table import Layout


def curve_variance(
    d: int, *, t: Any = None, sigma: Any = None, cov: Any = None, basis: Basis = "andrews"
) -> xr.DataArray:
    """Var f(t) = b(t)'Σb(t) for rows of d columns, as a DataArray over ``t``.

    With one sigma the variance is dσ²/2 for odd d. For even d it is σ²((d − 1)/2 + sin²(dt/2)),
    which is not constant.

    Parameters
    ----------
    d
        The number of columns.
    t, basis
        As for ``andrews_curves``.
    sigma, cov
        Give one: the standard deviation of uncorrelated columns (one number, or one for each), or
        the covariance matrix Σ.

    Returns
    -------
    xarray.DataArray
        The variance at each ``t``.

    References
    ----------
    Andrews (1972), Biometrics 28, 125-136.

    Examples
    --------
    >>> import curvecheck as cc
    >>> cc.curve_variance(4, t=[0, 0.7853981633974483], sigma=1).values.round(10)
    array([1.5, 2.5])
    """
    check_count("d", d)
    covariance = read_covariance(
        sigma, cov, Layout(tuple(range(d)), has_names=False), definite=False
    )
    t = grid(d, t)
    variance = variance_along(basis_matrix(t, d, basis), covariance)
    return xr.DataArray(variance, {"t": t}, "t", name="variance")


def check_variance(
    data: TableLike,
    curves: Any = None,
    *,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> PropertyCheck:
    """Check that the curves' variance at each t is b(t)'S b(t), S being the rows' covariance.

    Parameters
    ----------
    data, curves, columns, id, nan_policy
        As for ``check_mean_identity``.

    Returns
    -------
    PropertyCheck
        Truthy if the error is within what rounding explains. It says where the error is largest.

    References
    ----------
    Andrews (1972), Biometrics 28, 125-136.

    Examples
    --------
    >>> import curvecheck as cc
    >>> cc.check_variance(cc.datasets.banknotes()).passed
    True
    """
    subject = read_subject(data, curves, columns, id, nan_policy, least_rows=2)
    n, d = subject.coefficients.shape
    covariance = Moments.of(subject.coefficients).covariance
    expected = variance_along(subject.basis, covariance)
    error = np.abs(Moments.of(subject.curves, diagonal=True).covariance - expected)
    # Rounding the curves moves their standard deviation by this much at most.
    noise = np.sqrt(subject.rounding @ subject.rounding / (n - 1))
    uncancelled = (np.sqrt(np.diag(covariance)) @ np.abs(subject.basis)) ** 2
    arithmetic = (subject.summing_error + 2 * d * EPSILON) * uncancelled
    tolerance = noise * (2 * np.sqrt(expected + arithmetic) + noise) + arithmetic
    return PropertyCheck(
        name="Variance law",
        statement="the variance of the curves should be b(t)'S b(t)",
        **judge(subject, errors_over(subject.supplied.t, error, tolerance)),
    )
