"""The groups of a test of means: their moments, and their rows where resampling may need them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from curvecheck.core.algebra import as_divisor
from curvecheck.core.types import Array, Name
from curvecheck.significance.means.hotelling import Univariate, mean_variances
from curvecheck.summaries.moments import Moments
from curvecheck.summaries.shape import Shape
from curvecheck.tables.keys import canonical_order

MOST_RESAMPLED_ROWS = 5000
"""The mean of a larger group is taken as normal, and its rows are kept only on request."""


@dataclass(frozen=True)
class Group:
    """Its rows are kept, in ``pieces``, while there are at most ``keep``."""

    shape: Shape
    pieces: tuple[Array, ...]
    keep: float

    def __add__(self, later: Group) -> Group:
        pieces = self.pieces + later.pieces if self.n + later.n <= self.keep else ()
        return Group(self.shape + later.shape, pieces, self.keep)

    @cached_property
    def rows(self) -> Array | None:
        return np.concatenate(self.pieces) if self.pieces else None

    @property
    def n(self) -> int:
        return self.shape.moments.n


@dataclass(frozen=True)
class Groups:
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
        """The null mean, and the spread about it.

        That spread is unmoved by flipping or rotating the rows, so it does not bias the band.
        The spread about one sample's own mean would.
        """
        first, *others = (group.shape.moments for group in self.groups.values())
        total: Moments = sum(others, first)
        origin = total.mean if self.null_mean is None else self.null_mean / self.unit
        is_rounding = np.abs(total.mean - origin) <= 1e-12 * np.abs(origin)
        origin = np.where((total.squares == 0) & is_rounding, total.mean, origin)
        root = np.hypot(np.sqrt(total.squares), np.sqrt(total.n) * (total.mean - origin))
        return origin, as_divisor(root / np.sqrt(total.n - 1))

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

    @cached_property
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

    def by_column(self, equal_cov: bool) -> Univariate:
        variances = mean_variances(self.variances, self.sizes, equal_cov, -2)
        return Univariate(self.means, variances, self.sizes, equal_cov)

    def subset(self, labels: Sequence[Any]) -> Groups:
        return replace(self, groups={label: self.groups[label] for label in labels})
