"""The mean identity."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from curvecheck.core.types import Name, NanPolicy, TableLike
from curvecheck.properties.result import PropertyCheck, errors_over, judge
from curvecheck.properties.subject import read_subject
from curvecheck.summaries.moments import Moments


def check_mean_identity(
    data: TableLike,
    curves: Any = None,
    *,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> PropertyCheck:
    """Check that the mean of the curves is the curve of the mean row.

    That is, (1/n) Σ f_x(t) = f_x̄(t) at every t. On centred data the mean row is zero, and this
    check cannot see a wrong basis; the distance and variance checks can.

    Parameters
    ----------
    data
        A table.
    curves
        Its curves, from anywhere: a DataArray over ``t``, a DataFrame whose columns are t, or a
        matrix on an even grid over [−π, π]. Settings that they record are applied, and rows are
        matched by label. The default is ``andrews_curves(data)``.
    columns, id, nan_policy
        Which columns to use; the row-label column; whether to ``"raise"`` on incomplete rows or
        ``"omit"`` them.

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
    >>> iris = cc.datasets.iris()
    >>> cc.check_mean_identity(iris).passed
    True
    >>> cc.check_mean_identity(iris, cc.andrews_curves(iris) + 1e-9).passed
    False
    """
    subject = read_subject(data, curves, columns, id, nan_policy)
    expected = Moments.of(subject.coefficients, diagonal=True).mean @ subject.basis
    error = np.abs(Moments.of(subject.curves, diagonal=True).mean - expected)
    tolerance = subject.rounding.mean() + subject.summing_error * subject.sizes.max()
    return PropertyCheck(
        name="Mean identity",
        statement="the mean of the curves should be the curve of the mean row",
        **judge(subject, errors_over(subject.supplied.t, error, tolerance)),
    )
