"""A density image of many curves: how many pass through each pixel."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array

if TYPE_CHECKING:
    from matplotlib.axes import Axes

HEIGHT = 400
_WIDTH = 512
_MOST_INTERPOLATED = 12_000_000


def pixel_positions(t: Array, n_rows: int) -> Array:
    """Evenly spaced t for the image's columns: finer than the grid where that is cheap."""
    affordable = min(_WIDTH, _MOST_INTERPOLATED // n_rows)
    return np.linspace(t[0], t[-1], (len(t) - 1) * max(1, affordable // (len(t) - 1)) + 1)


def crossing_counts(rows: Array, t: Array, pixels: Array, limits: tuple[float, float]) -> Array:
    """How many rows cross each cell of a (len(pixels) − 1) × HEIGHT image. Counts add up."""
    width = len(pixels) - 1
    place = np.interp(pixels, t, np.arange(len(t)))
    left = np.minimum(place.astype(np.intp), len(t) - 2)
    weight = (place - left).astype(np.float32)[:, None]
    on_grid = len(pixels) == len(t) and np.allclose(place, np.arange(len(t)), rtol=0, atol=1e-6)
    offsets = (np.arange(width) * (HEIGHT + 1))[:, None]
    per_unit = (HEIGHT - 1) / (limits[1] - limits[0])

    def count(block: slice) -> Array:
        height = np.array((rows[block].T - limits[0]) * per_unit, dtype=np.float32, order="C")
        if not on_grid:
            height = height[left] * (1 - weight) + height[left + 1] * weight
        level = height.astype(np.int16)
        # A segment covers every cell between its ends: mark where it enters and leaves.
        enters = np.minimum(level[:-1], level[1:]) + offsets
        leaves = np.maximum(level[:-1], level[1:]) + (offsets + 1)
        size = width * (HEIGHT + 1)
        return np.bincount(enters.ravel(), None, size) - np.bincount(leaves.ravel(), None, size)

    steps = np.zeros(width * (HEIGHT + 1), np.int64)
    for counted in map_blocks(count, row_blocks(len(rows), width, 2**19), "Drawing curves"):
        steps += counted
    return steps.reshape(width, HEIGHT + 1).cumsum(axis=1)[:, :HEIGHT]


def show_density(
    ax: Axes,
    counts: Sequence[Array],
    colours: Sequence[str],
    pixels: Array,
    limits: tuple[float, float],
) -> None:
    """Colour each pixel by its mix of groups, and darken it with the count."""
    from matplotlib.colors import to_rgba_array

    stacked = np.stack(counts, axis=-1).transpose(1, 0, 2).astype(np.float32)
    total = stacked.sum(axis=-1)
    image = stacked @ to_rgba_array(colours).astype(np.float32) / np.maximum(total, 1)[..., None]
    depth = np.sqrt(total / total.max())
    image[..., :3] *= (1 - 0.45 * depth**2)[..., None]
    # One lone curve among millions must stay visible.
    image[..., 3] = np.where(total > 0, 0.2 + 0.8 * depth, 0)
    top = limits[0] + (limits[1] - limits[0]) * HEIGHT / (HEIGHT - 1)
    ax.imshow(
        (255 * image.clip(0, 1)).astype(np.uint8),
        origin="lower",
        aspect="auto",
        extent=(pixels[0], pixels[-1], limits[0], top),
        interpolation="bilinear",
    )
    margin = 0.04 * (top - limits[0])
    ax.set_ylim(limits[0] - margin, top + margin)
