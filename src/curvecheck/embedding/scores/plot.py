"""The picture of a map's scores."""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from curvecheck.core.errors import CurvecheckError
from curvecheck.core.options import check_choice
from curvecheck.core.types import Array
from curvecheck.core.words import quote, suggestion
from curvecheck.drawing import style
from curvecheck.embedding.plot import draw_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@dataclass(frozen=True)
class MapPoints:
    """Each map's scored points; and distances of some pairs in the data, then in each map."""

    maps: dict[Any, Array]
    distances: list[Array]


def plot_quality(
    scores: xr.Dataset,
    points: xr.Dataset,
    rnx: xr.DataArray | None,
    picture: MapPoints,
    ax: Axes | None,
    kind: str,
    name: Any,
) -> Axes:
    check_choice("kind", kind, ("auto", "map", "k", "shepard"))
    known = list(picture.maps)
    if name is not None and name not in known:
        raise CurvecheckError(f"map={quote(name)} is not among the maps. {suggestion(name, known)}")
    place = 0 if name is None else known.index(name)
    has_curve = rnx is not None or "k" in scores.dims
    if kind == "k" and not has_curve:
        raise CurvecheckError('kind="k" needs several values of k, or the measure "rnx_area".')
    left, right = (
        style.two_panels(ax, (1, 1)) if kind == "auto" else (style.axes(ax, (6.5, 5)),) * 2
    )
    if kind in ("auto", "map"):
        points = points.isel(map=place, k=0, missing_dims="ignore")
        trust = points[next(iter(points))]
        draw_map(left, picture.maps[known[place]], pd.Series(trust.values, name=trust.name))
        prefix = "" if known[place] is None else f"{known[place]}: "
        style.title(left, f"{prefix}dark rows are the least well placed")
    if kind == "k" or (kind == "auto" and has_curve):
        _draw_against_k(right, scores, rnx, known)
    elif kind != "map":
        _draw_shepard(right, picture.distances[0], picture.distances[1 + place])
    return left


def _draw_shepard(ax: Axes, in_data: Array, on_map: Array) -> None:
    ax.plot(in_data, on_map, ".", color=style.BLUE, ms=2, alpha=0.25)
    ax.set(xlabel="distance in the data", ylabel="distance on the map")
    ax.set(xlim=(0, None), ylim=(0, None))
    style.title(ax, f"Shepard diagram of {len(in_data):,} pairs")


def _draw_against_k(
    ax: Axes, scores: xr.Dataset, rnx: xr.DataArray | None, maps: list[Any]
) -> None:
    by_k = [
        m for m in ("trustworthiness", "continuity", "recall") if m in scores and "k" in scores.dims
    ]
    curves = {name: scores[name] for name in by_k}
    if not curves and rnx is not None:
        curves = {"recall above chance": rnx}
    curves = curves or {str(name): v for name, v in scores.items() if "k" in v.dims}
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
