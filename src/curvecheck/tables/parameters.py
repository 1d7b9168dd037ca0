"""Means and covariances that the user states, lined up with a table's columns."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.algebra import as_divisor
from curvecheck.core.errors import OptionError
from curvecheck.core.types import Array
from curvecheck.core.words import quote
from curvecheck.tables.frames import column_name
from curvecheck.tables.matching import check_same_length, check_same_names
from curvecheck.tables.table import Layout


def as_one_row(x: Any) -> Any:
    """A vector, Series or dict as a table of one row. Tables pass through."""
    x = _as_pandas(x)
    if isinstance(x, pd.Series):
        return pd.DataFrame([x.tolist()], [0 if x.name is None else x.name], x.index)
    return [np.atleast_1d(x).tolist()] if np.ndim(x) < 2 else x


def read_vector(given: Any, layout: Layout, argument: str) -> Array:
    """One finite number for each column; a single number stands for all of them."""
    given = _as_pandas(given)
    if isinstance(given, pd.DataFrame) and len(given) == 1:
        given = given.iloc[0]
    if isinstance(given, pd.Series):
        given = given.iloc[_positions(given.index, layout, argument)]
    vector = _finite_numbers(given, argument)
    if vector.ndim == 0:
        return np.full(len(layout.numbers), vector)
    if vector.size != vector.shape[-1]:
        raise OptionError(f"{argument} must be one number for each column; got {vector.shape}.")
    check_same_length(("the data", len(layout.numbers)), (argument, vector.size), "columns")
    return vector.ravel()


def read_covariance(sigma: Any, cov: Any, layout: Layout, *, definite: bool = True) -> Array:
    """The covariance matrix that exactly one of ``sigma`` and ``cov`` states."""
    if (sigma is None) == (cov is None):
        raise OptionError(
            "Give exactly one of sigma (a standard deviation) and cov (a covariance matrix)."
        )
    if cov is None:
        spread = read_vector(sigma, layout, "sigma")
        with np.errstate(over="ignore"):
            variances = spread**2
        if not ((spread > 0) & (variances > 0) & np.isfinite(variances)).all():
            raise OptionError(f"sigma must be positive, from 1e-150 to 1e150; got {sigma!r}.")
        return np.diag(variances)
    cov = _as_pandas(cov)
    if isinstance(cov, pd.DataFrame):
        columns = _positions(cov.columns, layout, "cov")
        unlabelled = isinstance(cov.index, pd.RangeIndex) and len(cov) == cov.shape[1]
        cov = cov.iloc[columns if unlabelled else _positions(cov.index, layout, "cov"), columns]
    matrix, d = np.atleast_2d(_finite_numbers(cov, "cov")), len(layout.numbers)
    if matrix.shape != (d, d):
        raise OptionError(f"cov must be {d} × {d}, one row for each column; got {matrix.shape}.")
    _check_is_covariance(matrix, layout, definite)
    return np.asarray((matrix + matrix.T) / 2)


def _check_is_covariance(matrix: Array, layout: Layout, definite: bool) -> None:
    variances = np.diag(matrix)
    if variances.min() < 0 or (definite and variances.min() == 0):
        raise OptionError(
            f"cov gives column {quote(layout.numbers[variances.argmin()])} a variance of "
            f"{variances.min():g}; it must be positive."
        )
    # Judged as correlations, so that units do not matter.
    spread = np.sqrt(as_divisor(variances))
    correlation = matrix / spread / spread[:, None]
    if not np.allclose(correlation, correlation.T, rtol=0, atol=1e-6):
        raise OptionError("cov must be symmetric.")
    least = np.linalg.eigvalsh(correlation)[0]
    if least < -1e-8:
        raise OptionError("cov is not a covariance matrix: it has a negative eigenvalue.")
    if definite and least < 1e-13:
        raise OptionError(
            "cov is singular: some column is an exact combination of others. Leave that one out."
        )


def _as_pandas(given: Any) -> Any:
    if isinstance(given, xr.DataArray) and 0 < given.ndim <= 2:
        return given.to_pandas()
    if isinstance(given, xr.Dataset) and not given.sizes:
        return pd.Series({name: variable.item() for name, variable in given.data_vars.items()})
    return pd.Series(given) if isinstance(given, Mapping) else given


def _positions(index: pd.Index, layout: Layout, argument: str) -> list[int]:
    given = [column_name(name) for name in index]
    if not layout.has_names or given == list(range(len(given))):
        return list(range(len(given)))
    unused = {*layout.set_aside, layout.by, layout.id}
    relevant = [n for n in given if n in layout.numbers or not (layout.chosen or n in unused)]
    check_same_names(layout.numbers, relevant, ("the data", argument), "columns")
    return [given.index(name) for name in layout.numbers]


def _finite_numbers(given: Any, argument: str) -> Array:
    try:
        values = np.asarray(given, dtype=np.float64)
    except (TypeError, ValueError) as error:
        raise OptionError(f"{argument} must hold numbers: {error}.") from None
    if not np.isfinite(values).all():
        raise OptionError(f"{argument} holds a missing or infinite value; give finite numbers.")
    return values
