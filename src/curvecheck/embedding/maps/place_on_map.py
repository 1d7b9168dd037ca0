"""``place_on_map``: new rows on a map that does not move."""

from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.algebra import as_divisor, squared_norms
from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.errors import Option, OptionError
from curvecheck.core.types import Array, NanPolicy, TableLike
from curvecheck.curves.recorded import read_as_recorded
from curvecheck.embedding.inputs import read_map, recorded_metric
from curvecheck.neighbours.distances import make_space
from curvecheck.screen.screen import Screen
from curvecheck.summaries.moments import centre
from curvecheck.tables.read import read_following, require_finite

_NEIGHBOURS, _STEPS = 10, 8


def place_on_map(
    new: TableLike, data: TableLike, z: Any, *, id: Any = None, nan_policy: NanPolicy = "raise"
) -> xr.DataArray:
    """Put the rows of ``new`` on the map ``z`` of ``data``, which does not move.

    A row goes to the geometric median of its ten nearest rows' places, each weighted by its inverse
    squared distance. Unlike their mean, that does not fall into the gap between two clusters. On a
    map that is linear in the data, such as PCA, a row goes exactly where the same formula puts it.

    Parameters
    ----------
    new, data
        The rows to place, and those that the map shows. Columns are matched by name.
    z
        Anyone's map of ``data``. The scale and metric that a map from ``embed`` records apply.
    id, nan_policy
        The row-label column; whether to refuse or ``"omit"`` incomplete rows.

    Returns
    -------
    xarray.DataArray
        Like ``z``, with a ``pvalue`` coordinate from a ``Screen`` of ``data``. A map puts every
        row somewhere, so the place of a row with a small p-value means little.

    References
    ----------
    Weiszfeld (1937), Tohoku Mathematical Journal 43, 355-386.

    Examples
    --------
    >>> import curvecheck as cc
    >>> notes = cc.datasets.banknotes()
    >>> z = cc.embed(notes[:90], method="pca", scale="standard")
    >>> placed = cc.place_on_map(notes[90:110], notes[:90], z)
    >>> placed["pvalue"].values[8:12].round(2)  # two genuine notes, then two forged
    array([0.59, 0.65, 0.03, 0.01])
    """
    attrs = z.attrs if isinstance(z, xr.DataArray) else {}
    if (metric := recorded_metric(attrs)) == "precomputed":
        raise OptionError("A map made with ", Option("metric", metric), " has no rows to compare.")
    known, scaling = read_as_recorded(data, attrs, "the map", None, id, nan_policy)
    rows = read_following(new, known.layout, ("data", "new"), id=id)
    rows, places = require_finite(rows, nan_policy, "new"), read_map(z, known, "the map")
    points, targets = (scaling.apply(side.values, side.columns) for side in (known, rows))
    placed = _by_formula(points, places, targets)
    if placed is None:
        placed = _among_neighbours(points, places, targets, metric)
    screened = Screen.fit(known.values).find_outliers(rows.values)
    components = z[z.dims[1]].values if isinstance(z, xr.DataArray) else np.arange(places.shape[1])
    pvalue = "obs", screened.rows["pvalue"].values
    coords = {**rows.row_coords(), "component": pd.Index(components), "pvalue": pvalue}
    name = z.name if isinstance(z, xr.DataArray) else None
    attrs = {**attrs, "n_omitted": rows.n_omitted}
    return xr.DataArray(placed, coords, ("obs", "component"), name=name, attrs=attrs)


def _by_formula(points: Array, places: Array, targets: Array) -> Array | None:
    """None unless the map is linear in the data, and there are enough rows to tell."""
    if len(points) < points.shape[1] + _NEIGHBOURS:
        return None
    (origin, x), (middle, y) = centre(points), centre(places)
    sizes = as_divisor(np.abs(x).max(axis=0))
    slopes = np.linalg.lstsq(x / sizes, y)[0]
    if np.abs(x / sizes @ slopes - y).max() > 1e-6 * np.abs(y).max():
        return None
    return np.asarray(middle + (targets - origin) / sizes @ slopes)


def _among_neighbours(points: Array, places: Array, targets: Array, metric: Any) -> Array:
    n, k = len(points), min(_NEIGHBOURS, len(points))

    def of_block(rows: slice) -> Array:
        # A few new rows at a time, so that no distances among all of them are worked out.
        space = make_space(np.vstack([points, targets[rows]]), metric)
        squared = space.block(n + np.arange(rows.stop - rows.start))[:, :n]
        near = squared.argpartition(k - 1, axis=1)[:, :k]
        gaps = np.take_along_axis(squared, near, axis=1).clip(0)
        weights = 1 / (gaps / as_divisor(gaps.max(axis=1, keepdims=True)) + 1e-12)
        return _geometric_median(places[near], weights)

    return np.concatenate(list(map_blocks(of_block, row_blocks(len(targets), n + 500, 2**22))))


def _geometric_median(places: Array, weights: Array) -> Array:
    """Of each row's places (rows, k, components), setting out from the most central of them."""
    apart = np.sqrt(squared_norms(places[:, :, None] - places[:, None]))
    median = places[np.arange(len(places)), (apart @ weights[..., None])[..., 0].argmin(axis=1)]
    least = 0.05 * np.median(apart, axis=(1, 2))[:, None] + 1e-300
    for _ in range(_STEPS):
        pull = weights * (least / (np.sqrt(squared_norms(places - median[:, None])) + least))
        median = (pull[..., None] * places).sum(axis=1) / pull.sum(axis=1, keepdims=True)
    return np.asarray(median)
