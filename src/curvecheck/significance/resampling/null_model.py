"""The rows of a linear model under its null hypothesis, ready to be resampled."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from curvecheck.core.algebra import squared_norms
from curvecheck.core.types import Array
from curvecheck.significance.design.design import representatives
from curvecheck.tables.keys import canonical_order

MOST_RESAMPLED_ROWS = 5000
"""The mean of a larger group is taken as normal."""

Batches = list[tuple[Array, Array]]


@dataclass(frozen=True)
class NullModel:
    restricted: Array
    """Standardised residuals of the model without the tested contrasts."""
    residuals: Array
    """Those of the whole model."""
    basis: Array
    """Orthonormal, for the whole model. The first ``q`` columns are the tested contrasts."""
    q: int
    weights: Array
    """Residuals times these, summed within clusters, are a root of G."""
    cells: Array
    """Rows with one code have the same predictors."""
    clusters: Array | None = None

    @property
    def is_saturated(self) -> bool:
        """Whether the model is no more than a mean for each cell."""
        return self.clusters is None and bool(self.cells.max() + 1 == self.basis.shape[1])

    @property
    def flips_signs(self) -> bool:
        """Whether there are no labels to shuffle."""
        return self.clusters is not None or not self.cells.any()

    @property
    def is_balanced(self) -> bool:
        """Whether it compares two sides of about one size, so that their skew mostly cancels."""
        is_even = self.weights.max() < 1.5 * self.weights.min()
        return bool(self.q == 1 and not self.flips_signs and is_even)

    def in_canonical_order(self) -> NullModel:
        """Sorted by cell, in an order that no coding, unit or order of the input changes."""
        sizes = [self.restricted, self.residuals, squared_norms(self.weights)[:, None] ** 0.5]
        order = canonical_order(np.abs(np.hstack(sizes)).astype(np.float32).round(4))
        cells = _by_appearance(self.cells[order])
        clusters = None if self.clusters is None else _by_appearance(self.clusters[order])
        by_cell = np.argsort(cells, kind="stable")
        names = "restricted", "residuals", "basis", "weights"
        return replace(
            self,
            **{name: getattr(self, name)[order[by_cell]] for name in names},
            cells=cells[by_cell],
            clusters=None if clusters is None else clusters[by_cell],
        )


def _by_appearance(codes: Array) -> Array:
    return np.asarray(representatives(codes).argsort().argsort()[codes])


def batches_by_size(clusters: Array) -> Batches:
    """Clusters of one size, and a matrix of their rows' positions."""
    sizes, order = np.bincount(clusters), np.argsort(clusters, kind="stable")
    starts = np.cumsum(sizes) - sizes
    alike = (np.flatnonzero(sizes == size) for size in np.unique(sizes[sizes > 0]))
    return [(some, order[starts[some, None] + np.arange(sizes[some[0]])]) for some in alike]


def cluster_products(batches: Batches, left: Array, right: Array) -> Array:
    """``left.T @ right`` over the rows of each cluster."""
    products = np.zeros((1 + max(some[-1] for some, _ in batches), left.shape[1], right.shape[1]))
    for some, rows in batches:
        products[some] = np.swapaxes(left[rows], 1, 2) @ right[rows]
    return products
