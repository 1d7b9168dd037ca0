"""Reading curves that may have come from anywhere."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.errors import CurvecheckError
from curvecheck.core.memory import check_fits
from curvecheck.core.types import Array
from curvecheck.core.words import names, quote
from curvecheck.curves.basis import basis_matrix, grid
from curvecheck.curves.scaling import Scaling


@dataclass(frozen=True)
class SuppliedCurves:
    """Curves as ``("obs", "t")`` with t ascending, and how finely their numbers were stored."""

    array: xr.DataArray
    has_labels: bool
    value_epsilon: float
    t_epsilon: float

    @property
    def t(self) -> Array:
        return np.asarray(self.array["t"].values, np.float64)

    @property
    def scaling(self) -> Scaling | None:
        return Scaling.from_attrs(self.array.attrs)

    def values(self) -> Array:
        n, width = self.array.shape
        check_fits((n, width), "The curves", 'Select fewer, or draw them with kind="density".')
        return np.asarray(self.array.values, np.float64)

    def finite_values(self) -> Array:
        values = self.values()
        if not (finite := np.isfinite(values).all(axis=1)).all():
            label = self.array.get_index("obs")[finite.argmin()]
            raise CurvecheckError(
                f"The curve of row {quote(label)} has a missing or infinite value."
            )
        return values

    def basis(self, d: int) -> Array:
        """The recorded basis on this grid; Andrews' own if none is recorded."""
        attrs = self.array.attrs
        if "basis_values" not in attrs:
            return basis_matrix(self.t, d, attrs.get("basis", "andrews"))
        known = pd.Index(np.atleast_1d(attrs["basis_t"])).astype(self.array["t"].dtype)
        first = np.flatnonzero(~known.duplicated())
        places = known[first].get_indexer(self.array["t"].values)
        if (places < 0).any():
            raise CurvecheckError(
                "These curves have a custom basis, and t is not the grid it was on."
            )
        return np.reshape(attrs["basis_values"], (d, -1))[:, first[places]]

    def integration_weights(self, d: int | None) -> Array:
        """Trapezoid weights over one period, on a grid where that rule is exact for d terms."""
        t = self.t
        slack = 16 * self.t_epsilon * np.abs(t).max()
        for intervals in (len(t) - 1, len(t)):  # with and without the closing point
            step = 2 * np.pi / max(1, intervals)
            if len(t) > 1 and np.abs(t - t[0] - step * np.arange(len(t))).max() <= slack:
                break
        else:
            raise CurvecheckError(
                f"Distances need an evenly spaced grid over a whole period, as "
                f"numpy.linspace(-π, π, n) gives; this grid has {len(t)} points from "
                f"{t[0]:.9g} to {t[-1]:.9g}."
            )
        if d is not None and intervals <= 2 * (d // 2):
            raise CurvecheckError(
                f"The grid is too coarse to integrate curves of {d} columns: it has "
                f"{len(t)} points, and at least {2 * (d // 2) + 2} are needed."
            )
        weights = np.full(len(t), step)
        if intervals < len(t):
            weights[[0, -1]] /= 2
        return weights


def read_curves(curves: Any) -> SuppliedCurves:
    """A DataArray over ``t``, a DataFrame whose columns are t, or a matrix over [−π, π]."""
    if isinstance(curves, pd.DataFrame):
        t = None if isinstance(curves.columns, pd.RangeIndex) else curves.columns.to_numpy()
        coords = {"obs": curves.index.to_flat_index().rename("obs")}
        curves = xr.DataArray(curves.to_numpy(), coords, ("obs", "t"))
        curves = curves if t is None else curves.assign_coords(t=_numeric(t, "columns"))
    elif not isinstance(curves, xr.DataArray):
        matrix = np.atleast_2d(_numeric(np.asarray(curves), "values"))
        curves = xr.DataArray(matrix, dims=[*map(str, range(matrix.ndim - 1)), "t"])
    if curves.dims == ("t",):
        curves = curves.expand_dims("obs")
    if curves.ndim != 2 or "t" not in curves.dims or not curves.size:
        raise CurvecheckError(
            f"curves must have rows and a dimension named 't'; got sizes {dict(curves.sizes)}."
        )
    rows = next(dim for dim in curves.dims if dim != "t")
    curves = (curves if rows == "obs" else curves.rename({rows: "obs"})).transpose("obs", "t")
    if "t" not in curves.coords:
        curves = curves.assign_coords(t=grid(1, n_points=max(2, curves.sizes["t"])))
    if not curves.get_index("t").is_monotonic_increasing:
        curves = curves.sortby("t")
    return SuppliedCurves(
        curves, "obs" in curves.coords, _epsilon(curves.dtype), _epsilon(curves["t"].dtype)
    )


def _numeric(values: Array, part: str) -> Array:
    try:
        return values if values.dtype.kind == "f" else values.astype(np.float64)
    except (TypeError, ValueError):
        raise CurvecheckError(
            f"The {part} of curves must be numbers; got {names(values.ravel()[:20], 3)}. "
            "To turn a table into curves, call andrews_curves first."
        ) from None


def _epsilon(dtype: Any) -> float:
    double = float(np.finfo(np.float64).eps)
    return max(double, float(np.finfo(dtype).eps)) if dtype.kind == "f" else double
