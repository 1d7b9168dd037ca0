"""``andrews_curves``: each row of a table as a curve over t."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from curvecheck.core.memory import check_fits
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.curves.basis import Basis, basis_matrix, grid
from curvecheck.curves.learning import learn_scaling
from curvecheck.curves.recorded import record
from curvecheck.tables.chunks import Source, read_source
from curvecheck.tables.lazy import LazyTable
from curvecheck.tables.table import Table


def andrews_curves(
    data: TableLike,
    *,
    t: Any = None,
    n_points: int | None = None,
    by: Any = None,
    scale: str | None = None,
    order: str | None = None,
    reference: TableLike = None,
    basis: Basis = "andrews",
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> xr.DataArray:
    """Turn each row x into the curve x₁/√2 + x₂ sin t + x₃ cos t + x₄ sin 2t + ….

    Parameters
    ----------
    data
        A table. Dask input stays lazy, so its cell errors surface when it is computed.
    t, n_points
        Values of t, or how many to space evenly over [−π, π]. The default grid makes the
        trapezoid rule exact and the picture smooth.
    by
        A group column or one label for each row; it becomes the ``group`` coordinate.
    scale
        ``"standard"`` (mean and standard deviation) or ``"robust"`` (median and MAD). By default
        the numbers are used as given, so the columns with the largest values set the shape.
    order
        Early columns get the slow waves, which the eye reads best. ``"pca"`` uses principal
        component scores, ``"loadings"`` ranks columns by their weight in the first component,
        and ``"separation"`` by how well they part the groups.
    reference
        A table to learn ``scale`` and ``order`` from, in place of ``data``.
    basis
        ``"andrews"``, ``"khattree-naik"``, or ``basis(t, d)`` returning shape (len(t), d).
    columns, id, nan_policy
        Which columns to use and in what order; the row-label column; ``"raise"`` or ``"omit"``.

    Returns
    -------
    A DataArray with dims ``("obs", "t")``. Its attributes record the basis, columns, scale and
    order, the columns set aside and the number of rows omitted.

    References
    ----------
    Andrews (1972), Plots of high-dimensional data, Biometrics 28, 125-136.

    Examples
    --------
    >>> import curvecheck as cc
    >>> cc.andrews_curves([[0, 0, 1], [1, 0, 0]], t=[0.0, 1.0]).values.round(4)
    array([[1.    , 0.5403],
           [0.7071, 0.7071]])
    """
    table, source = _read(data, reference, columns, by, id, nan_policy)
    scaling = learn_scaling(source, scale, order)
    t = grid(len(scaling.columns), t, n_points)
    matrix = basis_matrix(t, len(scaling.columns), basis)

    def curves_of(rows: Table) -> Array:
        return np.asarray(scaling.apply(rows.values, rows.columns) @ matrix)

    if isinstance(table, LazyTable):
        values, described = table.map_rows(curves_of, len(t))
    else:
        check_fits(
            (len(table), len(t)),
            "The curves",
            "Lower n_points, take fewer rows, or pass a dask-backed table, which stays lazy.",
        )
        values, described = curves_of(table), table
    attrs = record(described, scaling)
    if callable(basis):
        attrs.update(basis="custom", basis_t=t, basis_values=matrix.ravel())
    else:
        attrs.update(basis=basis)
    coords = {**described.row_coords(), "t": t}
    return xr.DataArray(values, coords, ("obs", "t"), name="curves", attrs=attrs)


def _read(
    data: TableLike,
    reference: TableLike,
    columns: Sequence[Name] | None,
    by: Any,
    id: Any,
    nan_policy: NanPolicy,
) -> tuple[Source, Source]:
    """The rows to draw, and the rows to learn from."""
    if reference is None:
        table = read_source(data, columns=columns, by=by, id=id, nan_policy=nan_policy)
        return table, table
    # The reference need not have the group or label column.
    held = getattr(reference, "column_names", getattr(reference, "columns", ()))
    roles: Any = {k: v for k, v in (("by", by), ("id", id)) if np.isscalar(v) and v in held}
    source = read_source(
        reference, columns=columns, nan_policy=nan_policy, argument="reference", **roles
    )
    following = "reference", source.layout
    return read_source(data, following=following, by=by, id=id, nan_policy=nan_policy), source
