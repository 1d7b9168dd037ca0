"""Line bundles, bands and shaded stretches of t."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from curvecheck.core.types import Array
from curvecheck.drawing.style import AMBER, colour, dash

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes


def line_key(color: str, **style: Any) -> Artist:
    """A legend handle."""
    from matplotlib.lines import Line2D

    return Line2D([], [], color=color, **style)


def bundle(ax: Axes, t: Array, rows: Array, color: Any, **style: Any) -> None:
    """Many lines as one artist, fainter and thinner the more there are."""
    from matplotlib.collections import LineCollection

    n = max(1, len(rows))
    style = {
        "alpha": float(np.clip(5 / np.sqrt(n), 0.03, 0.95)),
        "linewidths": 1.5 if n <= 20 else 0.8,
        **style,
    }
    points = np.stack(np.broadcast_arrays(t, rows), axis=-1)
    ax.add_collection(LineCollection(list(points), colors=color, **style))
    ax.autoscale_view()


def group_lines(
    ax: Axes, t: Array, rows: Array, labels: Iterable[object]
) -> list[tuple[Artist, object]]:
    """One line for each group, and their legend entries."""
    return [
        (ax.plot(t, row, color=colour(place), linestyle=dash(place))[0], label)
        for place, (label, row) in enumerate(zip(labels, rows, strict=True))
    ]


def band(ax: Axes, t: Array, lower: Array, upper: Array, color: str, alpha: float = 0.2) -> Artist:
    return ax.fill_between(t, lower, upper, color=color, alpha=alpha, linewidth=0)


def quantile_bands(ax: Axes, t: Array, rows: Array, color: str, **style: Any) -> None:
    """The median, the middle 50% and the middle 90% of the rows at each t."""
    place = np.array([0.05, 0.25, 0.5, 0.75, 0.95]) * (len(rows) - 1)
    below, above, weight = np.floor(place).astype(int), np.ceil(place).astype(int), place % 1
    levels = np.empty((5, len(t)))
    # A few columns at a time: sorting is the fastest route to quantiles, but it copies.
    for start in range(0, len(t), 16):
        ordered = np.array(rows[:, start : start + 16].T, order="C")
        ordered.sort(axis=1)
        between = ordered[:, below] * (1 - weight) + ordered[:, above] * weight
        levels[:, start : start + 16] = between.T
    band(ax, t, levels[0], levels[4], color, alpha=0.15)
    band(ax, t, levels[1], levels[3], color, alpha=0.3)
    ax.plot(t, levels[2], color=color, linewidth=1.8, **style)


def shade_regions(ax: Axes, regions: Sequence[tuple[float, float]]) -> Artist | None:
    """Shade stretches of t; one whose start exceeds its stop wraps round ±π."""
    shaded = None
    for start, stop in regions:
        for left, right in [(start, stop)] if start <= stop else [(start, np.pi), (-np.pi, stop)]:
            shaded = ax.axvspan(left, right, color=AMBER, alpha=0.18, linewidth=0, zorder=0)
    return shaded
