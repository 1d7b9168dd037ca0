"""The groups of a test of means: their moments, and their rows where resampling may need them."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array, Name
from curvecheck.core.words import count, names
from curvecheck.summaries.moments import Moments
from curvecheck.summaries.shape import Shape
from curvecheck.tables.keys import canonical_order
from curvecheck.tables.table import Table

MOST_GROUPS = 200
MOST_RESAMPLED_ROWS = 5000
"""The mean of a larger group is taken as normal, and its rows are kept only on request."""


@dataclass(frozen=True)
class Group:
    shape: Shape
    rows: Array | None

    @property
    def n(self) -> int:
        return self.shape.moments.n


@dataclass(frozen=True)
class Samples:
    """One group tested against ``null_mean``, or several against each other.

    The kernels see columns standardised over all rows together, with the null hypothesis at zero.
    """

    columns: tuple[Name, ...]
    groups: dict[Any, Group]
    unit: Array
    """What each column was divided by, to keep cubes within floating-point range."""
    null_mean: Array | None
    reload: Callable[[], dict[Any, Group]]
    """The same groups with all their rows."""

    @cached_property
    def sizes(self) -> Array:
        return np.array([group.n for group in self.groups.values()])

    @cached_property
    def _standardisation(self) -> tuple[Array, Array]:
        first, *others = (group.shape.moments for group in self.groups.values())
        total: Moments = sum(others, first)
        origin = total.mean if self.null_mean is None else self.null_mean / self.unit
        spread = np.sqrt(total.squares / (total.n - 1))
        # A constant column is measured by its gap from the null mean, unless that is rounding.
        gap = np.abs(total.mean - origin)
        origin = np.where((spread == 0) & (gap <= 1e-12 * np.abs(origin)), total.mean, origin)
        spread = np.where(spread > 0, spread, np.abs(total.mean - origin))
        return origin, np.where(spread > 0, spread, 1)

    @property
    def spread(self) -> Array:
        """One standardised unit of each column, in the user's units."""
        return np.asarray(self._standardisation[1] * self.unit)

    @cached_property
    def means(self) -> Array:
        origin, spread = self._standardisation
        return np.asarray(
            (np.array([g.shape.moments.mean for g in self.groups.values()]) - origin) / spread
        )

    @cached_property
    def variances(self) -> Array:
        squares = np.array([group.shape.moments.squares for group in self.groups.values()])
        return np.asarray(
            squares / self._standardisation[1] ** 2 / np.maximum(self.sizes - 1, 1)[:, None]
        )

    @property
    def pooled_variances(self) -> Array:
        return np.asarray((self.sizes - 1) @ self.variances / self.residual_df)

    @property
    def is_wide(self) -> bool:
        """With more columns than rows there are no ``covariances`` to be had."""
        return bool(self.sizes.sum() < len(self.columns))

    @cached_property
    def covariances(self) -> Array:
        spread = self._standardisation[1]
        scatter = np.array([group.shape.moments.scatter for group in self.groups.values()])
        return np.asarray(
            scatter / np.outer(spread, spread) / np.maximum(self.sizes - 1, 1)[:, None, None]
        )

    @cached_property
    def pooled(self) -> Array:
        return np.asarray(np.tensordot(self.sizes - 1, self.covariances, 1) / self.residual_df)

    @property
    def residual_df(self) -> int:
        return int(self.sizes.sum()) - len(self.groups)

    @cached_property
    def rows(self) -> list[Array | None]:
        """Each group's standardised rows, in an order that ignores how they came."""
        origin, spread = self._standardisation
        kept = [group.rows for group in self.groups.values() if group.rows is not None]
        if not kept:
            return [None] * len(self.groups)
        values = np.concatenate(kept)
        order = canonical_order(values)
        owner = np.repeat(np.arange(len(kept)), list(map(len, kept)))[order]
        ordered = iter((values[order[owner == k]] - origin) / spread for k in range(len(kept)))
        return [None if group.rows is None else next(ordered) for group in self.groups.values()]

    @cached_property
    def all_rows(self) -> list[Array]:
        source = self
        if any(group.rows is None for group in self.groups.values()):
            source = replace(self, groups=self.reload()).subset(list(self.groups))
        return [rows for rows in source.rows if rows is not None]

    def subset(self, labels: Sequence[Any]) -> Samples:
        return replace(self, groups={label: self.groups[label] for label in labels})


def safe_unit(*matrices: Array) -> Array:
    """1 for each column, or a power of two for one whose size is beyond 1e±45."""
    size = np.max([np.abs(m[:: len(m) // 1000 + 1]).max(axis=0) for m in matrices], axis=0)
    exponent = np.frexp(size)[1]
    return np.ldexp(1.0, np.where(np.abs(exponent) > 150, exponent - 1, 0))


def summarise(
    table: Table, unit: Array, keep: float, wide: bool, label: Any = None
) -> dict[Any, Group]:
    """Each group of a table or chunk; an ungrouped one is the single group ``label``.

    Rows are kept for groups of up to ``keep``.
    """
    values = table.values if (unit == 1).all() else table.values / unit
    if table.groups is None:
        labels, codes = [label], None
    else:
        labels, codes = table.groups.categories.tolist(), table.groups.codes
        check_group_count(labels)

    def of_block(block: slice) -> dict[Any, Group]:
        if codes is None:
            parts = {label: values[block]}
        else:
            present = np.flatnonzero(np.bincount(codes[block]))
            parts = {
                labels[code]: _compress(values[block], codes[block] == code) for code in present
            }
        return {
            key: Group(Shape.of(rows, wide), rows if wanted[key] else None)
            for key, rows in parts.items()
        }

    sizes = [len(values)] if codes is None else np.bincount(codes, minlength=len(labels))
    wanted = {key: size <= keep for key, size in zip(labels, sizes, strict=True)}
    d = values.shape[1]
    blocks = row_blocks(
        len(values), d, cells=max(2**17, 2**12 * len(labels), 0 if wide else 8 * d * d)
    )
    merged = merge_groups(map_blocks(of_block, blocks), keep)
    return {key: merged[key] for key in labels if key in merged}


def _compress(values: Array, chosen: Array) -> Array:
    """``values[chosen]`` in the memory order of ``values``, which is several times faster."""
    if values.strides[0] < values.strides[1]:
        return np.asarray(values.T[:, np.flatnonzero(chosen)].T)
    return values.compress(chosen, axis=0)


def merge_groups(parts: Iterable[dict[Any, Group]], keep: float) -> dict[Any, Group]:
    shapes: dict[Any, Shape] = {}
    pieces: dict[Any, list[Any]] = {}
    for part in parts:
        for label, group in part.items():
            shapes[label] = shapes[label] + group.shape if label in shapes else group.shape
            pieces.setdefault(label, []).append(group.rows)
    return {
        label: Group(shape, np.concatenate(pieces[label]) if shape.moments.n <= keep else None)
        for label, shape in shapes.items()
    }


def check_group_count(labels: Sequence[Any]) -> None:
    if len(labels) > MOST_GROUPS:
        raise ValueError(
            f"by= gives {count(len(labels), 'group')} ({names(labels, 3)}); at most "
            f"{MOST_GROUPS} can be compared. Is it a measurement or an identifier?"
        )
