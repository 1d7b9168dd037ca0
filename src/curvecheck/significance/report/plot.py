"""The picture of a test of means."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.words import number, percent
from curvecheck.drawing import marks, style
from curvecheck.significance.bands.scan import Regions

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

_MOST_COLUMNS = 12


def draw_groups(ax: Axes, mean_curves: xr.DataArray, regions: Regions) -> None:
    t, groups = mean_curves["t"].values, mean_curves["group"].values.tolist()
    entries: list[tuple[Artist, object]] = []
    if (shaded := marks.shade_regions(ax, regions)) is not None:
        entries.append((shaded, "groups differ here"))
    style.legend(ax, entries + marks.group_lines(ax, t, mean_curves.values, groups))
    style.t_axis(ax)
    ax.set_ylabel("mean curve, standardised columns")


def draw_drivers(ax: Axes, drivers: pd.DataFrame, alpha: float) -> None:
    """Intervals on one scale, labelled with the differences in the columns' own units."""
    top = drivers[:_MOST_COLUMNS]
    size, gap = top["standardized"].to_numpy(), top["difference"].to_numpy()
    finite = np.isfinite(size)
    with np.errstate(invalid="ignore", divide="ignore"):
        reach = np.nan_to_num(np.abs(size / gap) * (top["upper"].to_numpy() - gap), posinf=0)
    edge = 1.15 * max(1e-9, (np.abs(size) + reach)[finite].max(initial=0)) if finite.any() else 1
    clear = top["pvalue_adjusted"].to_numpy() <= alpha
    y = np.arange(len(top))
    entries: list[tuple[Artist, object]] = []
    for chosen, color, label in (
        (clear, style.BLUE, "differs"),
        (~clear, style.GREY, "not clearly"),
    ):
        if (drawn := chosen & finite).any():
            ax.hlines(y[drawn], (size - reach)[drawn], (size + reach)[drawn], color=color)
            entries.append((ax.plot(size[drawn], y[drawn], "o", color=color)[0], label))
    if not finite.all():
        (point,) = ax.plot(np.sign(size[~finite]) * edge, y[~finite], "D", color=style.RED)
        entries.append((point, "constant within groups"))
    ax.axvline(0, color=style.INK, linewidth=0.8)
    labels = [style.literal(name, most=24) for name in top.index]
    if "first" in top:
        pairs = zip(labels, top["first"], top["second"], strict=True)
        labels = [
            f"{name}\n{style.literal(a, 12)} − {style.literal(b, 12)}" for name, a, b in pairs
        ]
    ax.set_yticks(y, labels, fontsize="small")
    ax.set_ylim(len(top) - 0.5, -0.5)
    for place, value in enumerate(gap):
        text = ("+" if value > 0 else "") + number(value).replace("-", "−")
        ax.text(1.02, place, text, transform=ax.get_yaxis_transform(), va="center", size="small")
    ax.set_xlabel("difference, in standard deviations")
    which = "By column" if len(top) == len(drivers) else f"Strongest {len(top)} columns"
    style.title(ax, f"{which}; own units at right")
    style.legend(ax, entries, f"{percent(1 - alpha)} intervals, all columns at once")
