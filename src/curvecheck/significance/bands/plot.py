"""The difference curve with its simultaneous band and shaded regions."""

from __future__ import annotations

from typing import TYPE_CHECKING

import xarray as xr

from curvecheck.core.words import percent
from curvecheck.drawing import marks, style
from curvecheck.significance.bands.scan import Regions

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def draw_band(ax: Axes, curves: xr.Dataset, regions: Regions, alpha: float, label: str) -> None:
    curves = curves.sortby("t")
    t, level = curves["t"].values, percent(1 - alpha)
    difference, lower, upper = (curves[name].values for name in ("difference", "lower", "upper"))
    ax.axhline(0, color=style.INK, linewidth=0.8)
    if len(t) == 1:
        interval = ax.vlines(t, lower, upper, color=style.BLUE)
        (point,) = ax.plot(t, difference, "o", color=style.BLUE)
        style.legend(ax, [(point, label), (interval, f"{level} interval at this t")])
        style.t_axis(ax, min(t[0] - 0.1, -3.1416), max(t[0] + 0.1, 3.1416))
        return
    entries = [
        (ax.plot(t, difference, color=style.BLUE)[0], label),
        (marks.band(ax, t, lower, upper, style.BLUE, 0.25), f"{level} band, whole curve"),
    ]
    shaded = marks.shade_regions(ax, regions)
    style.legend(ax, entries if shaded is None else [*entries, (shaded, "band excludes zero")])
    style.t_axis(ax, t[0], t[-1])
