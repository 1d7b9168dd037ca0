"""The picture of a test of means."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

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


def draw_pair(ax: Axes, pair: xr.Dataset, alpha: float, is_first: bool) -> None:
    t, lower, upper = (pair[name].values for name in ("t", "lower", "upper"))
    ax.axhline(0, color=style.INK, linewidth=0.8)
    ax.plot(t, pair["difference"].values, color=style.BLUE)
    marks.band(ax, t, lower, upper, style.BLUE, 0.25)
    whole_height: dict[str, Any] = {
        "transform": ax.get_xaxis_transform(),
        "linewidth": 0,
        "zorder": 0,
    }
    ax.fill_between(
        t, 0, 1, (lower > 0) | (upper < 0), color=style.AMBER, alpha=0.18, **whole_height
    )
    style.t_axis(ax)
    style.title(ax, str(pair["pair"].item()))
    if is_first:
        ax.set_ylabel(f"difference, {percent(1 - alpha)} band\nfor all pairs at once")


def draw_columns(ax: Axes, drivers: pd.DataFrame, alpha: float) -> None:
    """Every column in the table's order, for when their curve is too dense to read."""
    size, named = drivers["standardized"].to_numpy(), drivers["pvalue_adjusted"].to_numpy() <= alpha
    size = np.abs(size) if "first" in drivers else size
    places, entries = np.arange(1, len(size) + 1), []
    for chosen, color, area, label in (
        (~named, style.GREY, 4, "not clearly"),
        (named, style.BLUE, 14, "differs"),
    ):
        if (drawn := chosen & np.isfinite(size)).any():
            dots = ax.scatter(
                places[drawn], size[drawn], area, color, linewidths=0, rasterized=True
            )
            entries.append((dots, f"{label} ({int(chosen.sum()):,})"))
    ax.axhline(0, color=style.INK, linewidth=0.8)
    ax.set_xlabel("column, in the table's order")
    which = "difference of the clearest pair" if "first" in drivers else "difference"
    ax.set_ylabel(f"{which}, in standard deviations")
    if entries:
        style.legend(ax, entries[::-1])


def draw_drivers(
    ax: Axes, drivers: pd.DataFrame, alpha: float, correction: str, on_ranks: bool
) -> None:
    """Intervals on one scale, labelled with the differences in the columns' own units."""
    top = drivers[:_MOST_COLUMNS]
    size, gap = top["standardized"].to_numpy(), top["difference"].to_numpy()
    finite = np.isfinite(size)
    with np.errstate(invalid="ignore", divide="ignore"):
        ends = np.abs(size / gap) * top[["lower", "upper"]].to_numpy().T
    low, high = np.where(np.isfinite(ends), ends, size)
    edge = 1.15 * max(1e-9, np.abs([low, high])[:, finite].max()) if finite.any() else 1
    clear = top["pvalue_adjusted"].to_numpy() <= alpha
    y = np.arange(len(top))
    entries: list[tuple[Artist, object]] = []
    for chosen, color, label in (
        (clear, style.BLUE, "differs"),
        (~clear, style.GREY, "not clearly"),
    ):
        if (drawn := chosen & finite).any():
            ax.hlines(y[drawn], low[drawn], high[drawn], color=color)
            entries.append((ax.plot(size[drawn], y[drawn], "o", color=color)[0], label))
    if not finite.all():
        (point,) = ax.plot(np.sign(size[~finite]) * edge, y[~finite], "D", color=style.RED)
        entries.append((point, "constant within groups"))
    ax.axvline(0, color=style.INK, linewidth=0.8)
    labels = [style.literal(name, most=24) for name in top.index]
    if "first" in top:
        pairs = zip(labels, top["first"], top["second"], strict=True)
        labels = [
            f"{name}\n{style.literal(a, 26)} − {style.literal(b, 26)}" for name, a, b in pairs
        ]
    ax.set_yticks(y, labels, fontsize="small")
    ax.set_ylim(len(top) - 0.5, -0.5)
    for place, value in enumerate(gap):
        text = ("+" if value > 0 else "") + number(value).replace("-", "−")
        ax.text(1.02, place, text, transform=ax.get_yaxis_transform(), va="center", size="small")
    ax.set_xlabel("difference, in standard deviations")
    which = "By column" if len(top) == len(drivers) else f"Strongest {len(top)} columns"
    style.title(ax, f"{which}; {'mean ranks' if on_ranks else 'own units'} at right")
    family = "all columns at once" if correction == "fwer" else "for the columns that differ"
    style.legend(ax, entries, f"{percent(1 - alpha)} intervals, {family}")
