"""Pictures of maps and of their scores."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.options import check_choice
from curvecheck.core.types import Array
from curvecheck.core.words import quote, suggestion
from curvecheck.drawing import style
from curvecheck.embedding.scores import LOWER_IS_BETTER
from curvecheck.tables.groups import per_row
from curvecheck.tables.read import read_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

    from curvecheck.embedding.result import EmbeddingQuality, Picture

_MARKERS = "os^D"
_MOST_WHOLE_NUMBER_GROUPS = 20


def plot_embedding(z: Any, *, color: Any = None, ax: Axes | None = None) -> Axes:
    """Draw a map's first two components, and return the Axes.

    ``color`` is a label or a number for each row, such as ``quality.points["trustworthiness"]``;
    a Series or DataArray is matched by row label. The default is the map's ``group`` coordinate.

    Examples
    --------
    >>> import curvecheck as cc
    >>> ax = cc.plot_embedding(cc.embed(cc.datasets.iris(), method="pca", by="Species"))
    """
    ax = style.axes(ax, size=(6.5, 6))
    entries, heading = draw_map(ax, *coloured(z, color))
    if entries:
        style.legend(ax, entries, heading, gap=6)
    return ax


def coloured(z: Any, color: Any) -> tuple[Array, pd.Series | None]:
    table = read_table(z, argument="the map")
    if isinstance(z, xr.DataArray) and (color is None or isinstance(color, str)):
        name = "group" if color in (None, z.attrs.get("by")) else color
        if name in z.coords:
            return table.values, pd.Series(
                pd.Categorical(z[name].values) if name == "group" else z[name].values,
                name=z.attrs.get("by") if name == "group" else name,
            )
    if isinstance(color, xr.DataArray):
        if color.ndim != 1:
            raise ValueError(f"color must have one value for each row; select one of {color.dims}.")
        color = color.to_series() if color.dims[0] in color.coords else color.values
    return table.values, None if color is None else per_row(
        color, table.labels, table.has_labels, "color"
    )


def draw_map(ax: Axes, points: Array, color: pd.Series | None) -> tuple[list[Any], str | None]:
    """Returns the legend's entries and heading, if the colours are groups."""
    x, y = points[:, 0], points[:, 1] if points.shape[1] > 1 else np.zeros(len(points))
    look: dict[str, Any] = {
        "s": np.clip(8000 / len(x), 1, 22),
        "linewidths": 0,
        "rasterized": len(x) > 5000,
    }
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


def plot_quality(
    quality: EmbeddingQuality, picture: Picture, ax: Axes | None, kind: str, name: Any
) -> Axes:
    check_choice("kind", kind, ("auto", "map", "k", "shepard"))
    known = list(picture.maps)
    if name is not None and name not in known:
        raise ValueError(f"map={quote(name)} is not among the maps. {suggestion(name, known)}")
    place = 0 if name is None else known.index(name)
    has_curve = quality.rnx is not None or "k" in quality.scores.dims
    if kind == "k" and not has_curve:
        raise ValueError('kind="k" needs several values of k, or the measure "rnx_area".')
    left, right = (
        style.two_panels(ax, (1, 1)) if kind == "auto" else (style.axes(ax, (6.5, 5)),) * 2
    )
    if kind in ("auto", "map"):
        points = quality.points.isel(map=place, k=0, missing_dims="ignore")
        trust = points[next(iter(points))]
        draw_map(left, picture.maps[known[place]], pd.Series(trust.values, name=trust.name))
        prefix = "" if known[place] is None else f"{known[place]}: "
        style.title(left, f"{prefix}dark rows are the least well placed")
    if kind == "k" or (kind == "auto" and has_curve):
        _draw_against_k(right, quality, known)
    elif kind != "map":
        right.plot(
            picture.distances[0],
            picture.distances[1 + place],
            ".",
            color=style.BLUE,
            ms=2,
            alpha=0.25,
        )
        right.set(
            xlabel="distance in the data",
            ylabel="distance on the map",
            xlim=(0, None),
            ylim=(0, None),
        )
        style.title(right, f"Shepard diagram of {len(picture.distances[0]):,} pairs")
    return left


def _draw_against_k(ax: Axes, quality: EmbeddingQuality, maps: list[Any]) -> None:
    by_k = [
        m
        for m in ("trustworthiness", "continuity", "recall")
        if m in quality.scores and "k" in quality.scores.dims
    ]
    curves = {name: quality.scores[name] for name in by_k}
    if not curves and quality.rnx is not None:
        curves = {"recall above chance": quality.rnx}
    curves = curves or {str(name): v for name, v in quality.scores.items() if "k" in v.dims}
    entries = []
    for line, (measure, curve) in enumerate(curves.items()):
        for place, name in enumerate(maps):
            one = curve.isel(map=place, missing_dims="ignore")
            dash = ("solid", "dashed", "dotted")[line % 3] if len(maps) > 1 else "solid"
            shade = style.colour(place if len(maps) > 1 else line)
            (drawn,) = ax.plot(
                one[one.dims[0]], one, color=shade, linestyle=dash, marker="." if by_k else ""
            )
            entries.append(
                (drawn, measure if name is None else f"{name}, {measure}" if by_k else name)
            )
    ax.set(
        xscale="log",
        xlabel="neighbourhood size k",
        ylabel="score" if by_k else next(iter(curves)),
        ylim=(None if by_k else 0, 1.01),
    )
    ax.xaxis.set_major_formatter("{x:,.0f}")
    ax.minorticks_off()
    if "k" in one.dims and len(one) <= 8:
        ax.set_xticks(one["k"].values)
    style.title(ax, "Local structure at left, global at right")
    style.legend(ax, entries)
