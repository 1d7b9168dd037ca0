"""Rows that share a place on a map, as on a Kohonen grid, drawn side by side and counted."""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np
from scipy.spatial import KDTree

from curvecheck.core.types import Array
from curvecheck.drawing import style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GOLDEN_ANGLE = np.pi * (3 - np.sqrt(5))
_MOST_ACROSS, _MOST_NUMBERED_ACROSS = 100, 20


def spread_piles(ax: Axes, points: Array, keys: Array) -> tuple[Array, float] | None:
    """Each pile as a disc with an area for each row, in which equal ``keys`` make a wedge.

    Returns the rows' new places, and a row's diameter as a share of the map's width. None if most
    rows have a place of their own, or the places are too close together for discs.
    """
    places, pile, counts = np.unique(points, axis=0, return_inverse=True, return_counts=True)
    if len(places) < 2 or 2 * (counts == 1).sum() > len(points):
        return None
    gap = KDTree(places).query(places, 2)[0][:, 1].min()
    across = np.ptp(places, axis=0).max() / gap + 1
    if across > _MOST_ACROSS:
        return None

    # A sunflower's seeds fill a disc evenly; dealing them out by angle makes the wedges.
    piles = np.repeat(np.arange(len(places)), counts)
    seed = np.arange(len(points)) - (np.cumsum(counts) - counts)[piles]
    step, angle = 0.45 * gap / np.sqrt(counts.max()), seed * _GOLDEN_ANGLE % (2 * np.pi)
    radius = step * np.sqrt(seed + 0.5) * (counts[piles] > 1)
    seeds = places[piles] + radius[:, None] * np.column_stack([np.sin(angle), np.cos(angle)])
    moved = np.empty_like(seeds)
    moved[np.lexsort((keys, pile))] = seeds[np.lexsort((angle, piles))]

    if across <= _MOST_NUMBERED_ACROSS:
        for (x, y), count in zip(places, counts, strict=True):
            corner = x + 0.72 * step * np.sqrt(count) + 0.04 * gap, y + 0.72 * step * np.sqrt(count)
            ax.text(*corner, f"{count:,}", color=style.INK, fontsize=6, alpha=0.7)
    return moved, 1.6 * step / (across * gap)
