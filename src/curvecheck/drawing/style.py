"""Colours, axes and text that every figure shares."""

from __future__ import annotations

import math
import textwrap
from collections.abc import Sequence
from fractions import Fraction
from typing import TYPE_CHECKING, Any

import numpy as np

from curvecheck.core.errors import CurvecheckError

if TYPE_CHECKING:
    from matplotlib.artist import Artist
    from matplotlib.axes import Axes

# Okabe and Ito's palette, which stays distinct under the common kinds of colour blindness.
PALETTE = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000", "#F0E442")
BLUE, RED, GREEN, PINK, AMBER = PALETTE[:5]
GREY, INK = "#999999", "#222222"
_DASHES = ("solid", "dashed", "dotted", "dashdot")
_LEGEND_ENTRIES = 16


def colour(position: int) -> str:
    return PALETTE[position % len(PALETTE)]


def dash(position: int) -> Any:
    """Line styles tell groups apart once the colours run out."""
    return _DASHES[position // len(PALETTE) % len(_DASHES)]


def literal(text: object, most: int | None = None) -> str:
    """Users' text, safe from Matplotlib's reading of ``$...$`` as mathematics."""
    words = str(text)
    if most is not None and len(words) > most:
        words = words[: most - 1] + "…"
    return words.replace("$", r"\$")


def axes(ax: Axes | None, size: tuple[float, float] = (8, 4.5)) -> Axes:
    """``ax``, or the Axes of a new figure."""
    if ax is None:
        import matplotlib.pyplot as plt

        _, ax = plt.subplots(figsize=size, layout="constrained")
    ax.spines[["top", "right"]].set_visible(False)
    return ax


def two_panels(ax: Axes | None, widths: tuple[float, float] = (3, 2)) -> tuple[Axes, Axes]:
    """``ax`` narrowed to the left of its place, and a new Axes beside it."""
    left, right = _divided(axes(ax, size=(11, 4.8)), 2, 1, 2, width_ratios=widths)
    return left, right


def panels(ax: Axes | None, count: int, rows: int, columns: int) -> list[Axes]:
    """``count`` Axes in a grid that takes the place of ``ax``, which becomes the first."""
    return _divided(axes(ax, size=(max(8, 4.4 * columns), 4 * rows)), count, rows, columns)


def _divided(first: Axes, count: int, rows: int, columns: int, **ratios: Any) -> list[Axes]:
    place = first.get_subplotspec()
    if place is None:
        raise CurvecheckError(
            "This plot has several panels, so ax must come from a grid, as in subplots()."
        )
    grid = place.subgridspec(rows, columns, **ratios)
    first.set_subplotspec(grid[0])
    return [first, *(axes(first.figure.add_subplot(grid[cell])) for cell in range(1, count))]


def over_small_panels(count: int) -> tuple[Axes, list[Axes]]:
    """A new figure: one wide Axes, over rows of up to three small ones that share a scale."""
    import matplotlib.pyplot as plt

    rows = math.ceil(count / 3)
    figure = plt.figure(figsize=(11, 4.8 + 2.1 * rows), layout="constrained")
    halves = figure.add_gridspec(2, 1, height_ratios=[3.6, 1.7 * rows])
    grid = halves[1].subgridspec(rows, math.ceil(count / rows))
    small = grid.subplots(sharey=True, squeeze=False).ravel()
    for spare in small[count:]:
        spare.remove()
    return figure.add_subplot(halves[0]), [axes(panel) for panel in small[:count]]


def title(ax: Axes, text: str) -> None:
    lines = textwrap.fill(text.replace(" = ", "\xa0=\xa0"), max(20, int(13 * _inches(ax))))
    ax.set_title(literal(lines), loc="left", fontsize="medium")


def _inches(ax: Axes) -> float:
    return float(ax.bbox.width / ax.figure.dpi)


def legend(
    ax: Axes, entries: Sequence[tuple[Artist, object]], heading: str | None = None, gap: int = 32
) -> None:
    """A legend under the Axes, where it hides no data."""
    from matplotlib.patches import Patch
    from matplotlib.transforms import offset_copy

    if len(entries) > _LEGEND_ENTRIES:
        hidden = len(entries) - _LEGEND_ENTRIES + 1
        entries = [*entries[: _LEGEND_ENTRIES - 1], (Patch(visible=False), f"{hidden:,} more")]
    labels = [literal(label, most=60) for _, label in entries]
    characters = 18 * _inches(ax)
    drawn = ax.legend(
        [handle for handle, _ in entries],
        ["" for _ in entries],
        title=heading and literal(heading, most=90),
        loc="upper center",
        bbox_to_anchor=(0.5, 0),
        bbox_transform=offset_copy(ax.transAxes, ax.figure, y=-gap, units="points"),  # type: ignore[arg-type]
        ncols=max(1, min(len(entries), int(characters / (max(map(len, labels)) + 6)))),
        frameon=False,
        fontsize="small",
        title_fontsize="small",
    )
    # Set afterwards, because some versions drop a label that starts with an underscore.
    for text, label in zip(drawn.get_texts(), labels, strict=True):
        text.set_text(label)


def t_axis(ax: Axes, start: float = -np.pi, stop: float = np.pi) -> None:
    """Label the x axis as t, with ticks at multiples of π."""
    from matplotlib.ticker import FuncFormatter, MultipleLocator

    if stop > start:
        ax.set_xlim(start, stop)
        ax.xaxis.set_major_locator(
            MultipleLocator(np.pi * 2.0 ** round(math.log2((stop - start) / np.pi / 4)))
        )
        ax.xaxis.set_major_formatter(FuncFormatter(lambda t, _: _multiple_of_pi(t)))
    ax.set_xlabel("t")


def _multiple_of_pi(t: float) -> str:
    share = Fraction(t / np.pi).limit_denominator(4096)
    if not share:
        return "0"
    top = {1: "", -1: "−"}.get(share.numerator, str(share.numerator).replace("-", "−"))
    return f"{top}π" + (f"/{share.denominator}" if share.denominator > 1 else "")
