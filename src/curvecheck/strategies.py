"""Hypothesis strategies for tables, covariances, segments and maps.

Each builds valid values directly, and shrinks towards fewer rows and columns and rounder numbers.
They need the ``hypothesis`` extra.

>>> from hypothesis import given
>>> import curvecheck as cc
>>> from curvecheck import strategies
>>> @given(strategies.tables(min_rows=2))
... def distances_are_kept(table):
...     assert cc.check_distance_preservation(table)
>>> distances_are_kept()
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from curvecheck.core.optional import require
from curvecheck.core.types import Array

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

_st = require("hypothesis.strategies", "hypothesis")
_numpy = require("hypothesis.extra.numpy", "hypothesis")

__all__ = ["covariances", "maps", "segments", "tables"]


def tables(
    *,
    min_rows: int = 2,
    max_rows: int = 30,
    min_columns: int = 1,
    max_columns: int = 9,
    max_exponent: int = 6,
) -> SearchStrategy[pd.DataFrame]:
    """DataFrames of finite floats in columns ``x1``, ``x2``, …, with ties and constant columns.

    Parameters
    ----------
    min_rows, max_rows, min_columns, max_columns
        The range of shapes.
    max_exponent
        The table, and each column within it, takes a size from 10^−max_exponent to 10^max_exponent.

    Returns
    -------
    SearchStrategy
        Of DataFrames.

    Examples
    --------
    >>> from hypothesis import given
    >>> import curvecheck as cc
    >>> @given(tables(max_rows=5))
    ... def law(table):
    ...     assert cc.check_mean_identity(table)
    >>> law()
    """

    @_st.composite  # type: ignore[untyped-decorator]
    def table(draw: Any) -> pd.DataFrame:
        n = draw(_st.integers(min_rows, max(min_rows, max_rows)))
        d = draw(_st.integers(min_columns, max(min_columns, max_columns)))
        values = draw(_cells((n, d))) * draw(_sizes(d, max_exponent))
        return pd.DataFrame(values, columns=[f"x{column + 1}" for column in range(d)])

    return table()  # type: ignore[no-any-return]


def covariances(
    *, min_columns: int = 1, max_columns: int = 9, max_exponent: int = 3
) -> SearchStrategy[Array]:
    """Positive definite matrices.

    Parameters
    ----------
    min_columns, max_columns
        The range of the number of columns.
    max_exponent
        Standard deviations run from about 10^−max_exponent to 10^max_exponent.

    Returns
    -------
    SearchStrategy
        Of square arrays.

    Examples
    --------
    >>> from hypothesis import given
    >>> import curvecheck as cc
    >>> @given(covariances())
    ... def law(cov):
    ...     assert cc.curve_variance(len(cov), cov=cov).min() > 0
    >>> law()
    """

    @_st.composite  # type: ignore[untyped-decorator]
    def covariance(draw: Any) -> Array:
        d = draw(_st.integers(min_columns, max(min_columns, max_columns)))
        factor, spread = draw(_cells((d, d))), draw(_sizes(d, max_exponent))
        return np.asarray((factor @ factor.T + 0.01 * np.eye(d)) * np.outer(spread, spread))

    return covariance()  # type: ignore[no-any-return]


def segments(
    *, min_columns: int = 1, max_columns: int = 9, max_exponent: int = 6
) -> SearchStrategy[pd.DataFrame]:
    """Tables of three rows labelled x, y and z, with y on the segment from x to z.

    Parameters
    ----------
    min_columns, max_columns, max_exponent
        As for ``tables``.

    Returns
    -------
    SearchStrategy
        Of DataFrames.

    Examples
    --------
    >>> from hypothesis import given
    >>> import curvecheck as cc
    >>> @given(segments())
    ... def law(rows):
    ...     assert cc.check_sandwich(rows)
    >>> law()
    """

    def with_middle(ends: pd.DataFrame, share: float) -> pd.DataFrame:
        x, z = ends.to_numpy()
        return pd.DataFrame([x, (1 - share) * x + share * z, z], list("xyz"), ends.columns)

    shape = {"min_columns": min_columns, "max_columns": max_columns, "max_exponent": max_exponent}
    ends = tables(min_rows=2, max_rows=2, **shape)
    return _st.builds(with_middle, ends, _st.floats(0, 1))  # type: ignore[no-any-return]


def maps(
    *, min_rows: int = 5, max_rows: int = 30, max_columns: int = 6, n_components: int = 2
) -> SearchStrategy[tuple[Array, Array]]:
    """Pairs ``(data, map)`` of matrices with the same rows; the data's rows are not all equal.

    Numbers lie on a lattice that is coarse (many tied distances) or fine (hardly any).

    Parameters
    ----------
    min_rows, max_rows, max_columns
        The range of the data's shapes.
    n_components
        The map's width.

    Returns
    -------
    SearchStrategy
        Of pairs of arrays.

    Examples
    --------
    >>> from hypothesis import given
    >>> import curvecheck as cc
    >>> @given(maps())
    ... def law(pair):
    ...     assert 0 <= cc.trustworthiness(*pair, k=2) <= 1
    >>> law()
    """

    @_st.composite  # type: ignore[untyped-decorator]
    def pair(draw: Any) -> tuple[Array, Array]:
        n = draw(_st.integers(min_rows, max(min_rows, max_rows)))

        def points(width: int) -> Array:
            cells = _st.integers(0, draw(_st.sampled_from([1, 3, 1000])))
            return np.asarray(draw(_numpy.arrays(np.int64, (n, width), elements=cells)), float)

        data = points(draw(_st.integers(1, max_columns)))
        data[0, 0] = data[1, 0] + 1
        return data, points(n_components)

    return pair()  # type: ignore[no-any-return]


def _cells(shape: tuple[int, int]) -> Any:
    return _numpy.arrays(np.float64, shape, elements=_st.floats(-1, 1, allow_subnormal=False))


def _sizes(d: int, max_exponent: int) -> Any:
    exponent = _st.integers(-max_exponent, max_exponent)
    shared = exponent.map(lambda power: [power] * d)
    return (shared | _st.lists(exponent, min_size=d, max_size=d)).map(lambda p: 10.0 ** np.array(p))
