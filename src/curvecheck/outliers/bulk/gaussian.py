"""A normal model of the measured columns, and each row's distance from it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from curvecheck.core.algebra import count_by_row
from curvecheck.core.blocks import row_blocks
from curvecheck.core.types import Array
from curvecheck.outliers.bulk.chi2_scale import as_chi2


@dataclass(frozen=True)
class Distances:
    """Of each row from a model that was fitted without it."""

    whole: Array
    """Squared Mahalanobis distance over the cells that the row has."""
    cell: Array
    """The largest squared gap between a cell and what the other cells predict, in its own sd."""
    n_cells: Array


@dataclass(frozen=True)
class Gaussian:
    """Fitted to ``n`` rows. A new row's distance is ``scale`` times a T² on (``rank``, ``df``)."""

    center: Array
    variances: Array
    precision: Array
    n: int
    shrinkage: float
    rank: float
    df: float
    scale: float

    def completed(self, z: Array) -> Array:
        """Deviations from the centre, with each missing cell at what the others predict."""
        deviations = z - self.center
        missing = np.isnan(deviations)
        if missing.any():
            deviations[missing] = 0
            for rows, cells, block in missing_blocks(missing, self.precision):
                pull = np.take_along_axis(deviations[rows] @ self.precision, cells, axis=1)
                deviations[rows[:, None], cells] = -(inverses(block) * pull[:, None]).sum(axis=2)
        return np.asarray(deviations)

    def decompose(self, deviations: Array, missing: Array) -> tuple[Array, Array]:
        """Squared distances, and by how much leaving out each cell would lower them."""
        gaps = (self.precision @ deviations.T).T  # by column in memory, for fast row maxima
        whole = np.maximum(np.einsum("ij,ij->i", deviations, gaps), 0)
        gaps **= 2
        diagonal = np.diag(self.precision)
        gaps /= diagonal
        if missing.any():
            gaps[missing] = 0
            for rows, cells, block in missing_blocks(missing, self.precision):
                linked = self.precision[cells]
                known = (linked * (inverses(block) @ linked)).sum(axis=1)
                gaps[rows] /= np.maximum(1 - known / diagonal, 1e-9)
        return whole, gaps

    def distances(self, z: Array, fitted: Array | None = None) -> Distances:
        """Rows marked in ``fitted`` helped to make the model, and are taken out of it in turn."""
        deviations = self.completed(z)
        if fitted is not None and self.shrinkage:
            # A row also helped to set the variances that the correlations are shrunk towards.
            own = deviations**2 / self.variances * (self.shrinkage * self.n / (self.n - 1) ** 2)
            deviations /= np.sqrt(np.maximum(1 - own * fitted[:, None], 0.05))
        missing = np.isnan(z)
        whole, gaps = self.decompose(deviations, missing)
        cell = gaps.max(axis=1)
        if fitted is not None:  # Sherman and Morrison's formula
            n = self.n
            weight = fitted * ((1 - self.shrinkage) * n / (n - 1) ** 2)
            rest = np.maximum(1 - weight * whole, 0.02)
            stretch = np.where(fitted, n * n * (n - 2) / (n - 1) ** 3, 1) / rest
            whole, cell = whole * stretch, cell * stretch / (rest + weight * cell)
        return Distances(whole, cell, z.shape[1] - count_by_row(missing))

    def distance_score(self, distances: Distances) -> Array:
        """The distances as if the model were exact and every row complete: χ² on d."""
        d = len(self.center)
        score = np.zeros(len(distances.whole))
        for n_cells in np.flatnonzero(np.bincount(distances.n_cells)[1:]) + 1:
            rows = distances.n_cells == n_cells
            rank = self.rank * n_cells / d
            score[rows] = as_chi2(distances.whole[rows] / self.scale, rank, self.df, d)
        return score

    def cell_score(self, whole: Array, cell: Array) -> Array:
        """The worst cell as χ² on 1, allowing for the error of the regression that predicts it."""
        d = len(self.center)
        if self.shrinkage:
            typical = self.scale * self.rank / d
            return as_chi2(cell / max(1, typical), 1, (self.n - 2) / 1.2, 1)
        df = self.df - d + 1
        leverage = self.scale + np.maximum(whole - cell, 0) / self.df
        return as_chi2(cell * df / self.df / leverage, 1, df, 1)


def missing_blocks(missing: Array, precision: Array) -> Iterator[tuple[Array, Array, Array]]:
    """Rows that lack equally many cells, which cells, and the precision among those cells."""
    counts = count_by_row(missing)
    for count in np.flatnonzero(np.bincount(counts)[1:]) + 1:
        alike = np.flatnonzero(counts == count)
        for part in row_blocks(len(alike), int(count) * len(precision)):
            cells = np.nonzero(missing[alike[part]])[1].reshape(-1, count)
            yield alike[part], cells, precision[cells[:, :, None], cells[:, None, :]]


def inverses(blocks: Array) -> Array:
    """Most rows lack one cell, and a division is far faster than a call to LAPACK."""
    return np.asarray(1 / blocks if blocks.shape[-1] == 1 else np.linalg.inv(blocks))
