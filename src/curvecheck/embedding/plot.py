"""The picture of a map."""

from __future__ import annotations

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.errors import CurvecheckError, OptionError
from curvecheck.core.multiplicity import benjamini_hochberg
from curvecheck.core.types import Array
from curvecheck.drawing import style
from curvecheck.embedding.inputs import recorded_settings
from curvecheck.embedding.measures import LOWER_IS_BETTER
from curvecheck.embedding.piles import spread_piles
from curvecheck.tables.groups import per_row
from curvecheck.tables.read import read_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


_MARKERS = "os^D"
_METHODS = {
    "tsne": ("t-SNE", ("perplexity",)),
    "umap": ("UMAP", ("n_neighbors", "min_dist")),
    "pca": ("PCA", ()),
    "mds": ("MDS", ()),
    "som": ("Kohonen map", ()),
}
# From chance to perfect, so that a good map's least good row does not look alarming.
_SCALES = {
    "trustworthiness": (0.5, 1),
    "continuity": (0.5, 1),
    "recall": (0, 1),
    "neighborhood_hit": (0, 1),
}
_MOST_WHOLE_NUMBER_GROUPS = 20


def plot_embedding(z: Any, *, color: Any = None, new: Any = None, ax: Axes | None = None) -> Axes:
    """Draw a map's first two components, under a title that says how it was made.

    Only which rows are near each other is meant: on a t-SNE or UMAP map the sizes of clusters, and
    the distances between them, say little about the data. Where most rows share their places,
    as on a Kohonen map, each place is a counted disc with a dot for every row.

    Parameters
    ----------
    z
        Anyone's map.
    color
        A label or a number for each row, such as ``data["price"]`` or
        ``quality.points["trustworthiness"]``. A Series or DataArray is matched by row label. The
        default is the map's ``group`` coordinate.
    new
        From ``place_on_map``. Its rows are drawn too, and those that a screen flags at 5% are
        crossed.
    ax
        The Axes to draw on. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The figure is not shown or saved.

    References
    ----------
    Wattenberg, Viégas and Johnson (2016), How to use t-SNE effectively, Distill.

    Examples
    --------
    >>> import curvecheck as cc
    >>> ax = cc.plot_embedding(cc.embed(cc.datasets.iris(), method="pca", by="Species"))
    """
    ax = style.axes(ax, size=(6.5, 6))
    entries, heading = draw_map(ax, *coloured(z, color))
    if new is not None:
        entries += _draw_new(ax, new)
    if entries:
        style.legend(ax, entries, heading, gap=6)
    if isinstance(z, xr.DataArray) and z.attrs.get("method") in _METHODS:
        style.title(ax, _how_made(z.attrs))
    return ax


def _how_made(attrs: Mapping[Any, Any]) -> str:
    name, keys = _METHODS[attrs["method"]]
    settings = {**recorded_settings(attrs), "scale": attrs.get("scale", "none")}
    words = [f"{key} {settings[key]}" for key in (*keys, "metric", "scale") if key in settings]
    if attrs["method"] == "som" and settings.keys() >= {"x", "y"}:
        words.insert(0, f"{settings['x']} × {settings['y']} units")
    if "explained" in attrs:
        words.append(f"{np.atleast_1d(attrs['explained'])[:2].sum():.1%} of the variance")
    return f"{name}: {', '.join(words)}"


def _plane(points: Array) -> Array:
    """The first two components; the second is zero if the map has only one."""
    return np.pad(points[:, :2], ((0, 0), (0, max(0, 2 - points.shape[1]))))


def _draw_new(ax: Axes, new: xr.DataArray) -> list[Any]:
    plane, is_odd = _plane(new.values), benjamini_hochberg(new["pvalue"].values) <= 0.05
    entries = []
    for rows, marker, label in ((~is_odd, "o", "new"), (is_odd, "x", "new, unlike the data")):
        if rows.any():
            look: dict[str, Any] = {"color": style.INK, "fillstyle": "none", "markersize": 5}
            (drawn,) = ax.plot(*plane[rows].T, marker, **look)
            entries.append((drawn, f"{label} ({rows.sum():,})"))
    return entries


def coloured(z: Any, color: Any) -> tuple[Array, pd.Series | None]:
    """The map's points, and a colour value for each if there is one."""
    table = read_table(z, argument="the map")
    if isinstance(z, xr.DataArray) and (color is None or isinstance(color, str)):
        by = z.attrs.get("by")
        if color in (None, by, "group") and "group" in z.coords:
            return table.values, pd.Series(pd.Categorical(z["group"].values), name=by)
        if color in z.coords:
            return table.values, pd.Series(z[color].values, name=color)
    if color is None:
        return table.values, None
    if isinstance(color, str):
        raise OptionError(
            f"The map has no coordinate {color!r}. To colour it by that column of the data, pass "
            f"color=data[{color!r}].",
            column=color,
            option="color",
        )
    if isinstance(color, xr.DataArray):
        if color.ndim != 1:
            raise CurvecheckError(
                f"color must have one value for each row; select one of {color.dims}."
            )
        color = color.to_series() if color.dims[0] in color.coords else color.values
    return table.values, per_row(color, table.labels, table.has_labels, "color")


def draw_map(ax: Axes, points: Array, color: pd.Series | None) -> tuple[list[Any], str | None]:
    """Returns the legend's entries and heading, if the colours are groups."""
    plane = _plane(points)
    size = np.clip(8000 / len(plane), 1, 22)
    keys = np.zeros(len(plane)) if color is None else pd.factorize(color, sort=True)[0]
    if piles := spread_piles(ax, plane, keys):
        width_in_points = 72 * min(ax.bbox.size) / ax.figure.dpi
        plane, size = piles[0], np.clip((piles[1] * width_in_points) ** 2, 0.5, 22)
    x, y = plane.T
    look: dict[str, Any] = {"s": size, "linewidths": 0, "rasterized": len(x) > 5000}
    ax.set(xticks=[], yticks=[])
    ax.set_aspect("equal", adjustable="datalim")
    ax.spines[:].set(visible=True, color="#dddddd")
    if color is None:
        ax.scatter(x, y, color=style.BLUE, **look)
        return [], None
    heading = None if color.name is None else str(color.name)
    kind = color.dtype.kind
    if kind == "f" or (kind in "iu" and color.nunique() > _MOST_WHOLE_NUMBER_GROUPS):
        values, reverse = color.to_numpy(float), heading in LOWER_IS_BETTER
        order = np.argsort(values if reverse else -values)  # the worst rows on top
        look["vmin"], look["vmax"] = _SCALES.get(heading or "", (None, None))
        drawn = ax.scatter(
            x[order], y[order], c=values[order], cmap="viridis_r" if reverse else "viridis", **look
        )
        ax.figure.colorbar(
            drawn, cax=ax.inset_axes((1.02, 0.1, 0.03, 0.8)), label=style.literal(heading or "")
        )
        return [], None
    from matplotlib.lines import Line2D

    codes, levels = pd.factorize(color, sort=True, use_na_sentinel=False)
    entries = []
    for code, level in enumerate(levels):
        marker, shade = _MARKERS[code // len(style.PALETTE) % len(_MARKERS)], style.colour(code)
        ax.scatter(x[codes == code], y[codes == code], color=shade, marker=marker, **look)
        entries.append((Line2D([], [], color=shade, marker=marker, linestyle=""), level))
    return entries, heading
