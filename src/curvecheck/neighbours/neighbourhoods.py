"""Rows in small groups of like rows, each known only by its means and variances."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from curvecheck.core.algebra import as_divisor, count_by_row, squared_norms
from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.privacy import LEAST_ROWS
from curvecheck.core.types import Array
from curvecheck.neighbours.nearest import nearest

_MOST_NUMBERS = 200_000
_PRIOR_ROWS = 8
"""A neighbourhood's variances count this many rows of the pooled ones beside its own."""
_POOLED_FLOOR, _LEAST_VARIANCE = 0.01, 1e-4


@dataclass(frozen=True)
class Neighbourhoods:
    """The ``centres`` and ``variances`` of each, for points whose missing cells are NaN."""

    centres: Array
    variances: Array

    def terms(self, points: Array, chosen: Array) -> Array:
        """Each cell's squared gap from the chosen neighbourhood, over its variance there."""
        return _terms(points - self.centres[chosen], self.variances[chosen])

    def closest(self, points: Array, barred: Array | None = None) -> Array:
        """For each point, the neighbourhood with the least sum of ``terms``, unless barred."""
        weights = 1 / self.variances
        offsets = weights * self.centres**2
        missing = np.isnan(points)
        gappy = np.flatnonzero(missing.any(axis=0)) if missing.any() else np.zeros(0, np.intp)
        factors = [weights, -2 * weights * self.centres, -offsets[:, gappy], offsets.sum(axis=1)]
        matrix, d = np.column_stack(factors).T.astype(np.float32), points.shape[1]

        def of_block(rows: slice) -> Array:
            powers = np.ones((rows.stop - rows.start, len(matrix)), np.float32)
            powers[:, d : 2 * d] = (
                np.where(missing[rows], 0, points[rows]) if len(gappy) else points[rows]
            )
            np.square(powers[:, d : 2 * d], out=powers[:, :d])
            powers[:, 2 * d : -1] = missing[rows][:, gappy]
            sums = powers @ matrix
            if barred is not None:
                sums[np.arange(len(sums)), barred[rows]] = np.inf
            return np.asarray(sums.argmin(axis=1))

        blocks = row_blocks(len(points), max(len(weights), d), 2**17)
        return np.concatenate([np.zeros(0, np.intp), *map_blocks(of_block, blocks)])

    def scores(self, points: Array, barred: Array | None = None) -> Array:
        return np.asarray(self.terms(points, self.closest(points, barred)).sum(axis=1))

    def outward_share(self, points: Array) -> Array:
        """How much of each score is from lying straight out past the centre, seen from 0."""
        chosen = self.closest(points)
        spreads = np.sqrt(self.variances[chosen])
        gaps = np.nan_to_num((points - self.centres[chosen]) / spreads)
        rays = np.where(np.isnan(points), 0, self.centres[chosen] / spreads)
        along = (gaps * rays).sum(axis=1).clip(0)
        return np.asarray(along**2 / as_divisor(squared_norms(gaps) * squared_norms(rays)))


def find_neighbourhoods(
    points: Array, floors: Array, is_level: Array, most: int = 512
) -> tuple[Neighbourhoods, Array]:
    """At most ``most``, of points in a random order; and each point's score, as if left out.

    Variances are at least ``floors``. Those of levels are the same everywhere, so that a rare level
    is never excused by one like it.
    """
    members = _partition(points, most)
    present, cells = ~np.isnan(points), np.nan_to_num(points).astype(np.float64)
    total = sparse.csr_array((np.ones(len(points)), (members, np.arange(len(points))))).dot
    n = total(present.astype(float))
    # Too few values say little, and may not be saved. The column's own mean and scale stand in.
    known = n >= LEAST_ROWS
    n = np.maximum(n, LEAST_ROWS)
    centres = total(cells) / n * known
    gaps = (cells - centres[members]) * present
    squares = total(gaps**2) * known
    pooled = squares.sum(axis=0) / as_divisor(((n - 1) * known).sum(axis=0))
    floors = floors + _POOLED_FLOOR * pooled.mean() + _LEAST_VARIANCE

    def variances(squares: Array, n: Array, known: Array) -> Array:
        own = (squares + _PRIOR_ROWS * pooled) / (n - 1 + _PRIOR_ROWS) * (1 + 1 / n)
        return np.asarray(np.where(is_level, pooled.mean(), np.where(known, own, 1.5)) + floors)

    found = Neighbourhoods(centres.round(4), variances(squares, n, known).round(6))
    n, known = n[members], known[members]
    stretch = np.where(known, n / (n - 1), 1)
    without = variances(squares[members] - gaps**2 * stretch, n - 1, known)
    at_home = _terms(gaps * stretch, without).sum(axis=1)
    if len(centres) == 1:
        return found, at_home
    at_home[np.bincount(members)[members] == LEAST_ROWS] = np.inf  # it would have been dissolved
    return found, np.minimum(at_home, found.scores(points, members))


def _terms(gaps: Array, variances: Array) -> Array:
    return np.asarray(np.fmax(gaps**2 / variances, 0))


def _partition(points: Array, most: int) -> Array:
    """Each point joins the nearest of the first points. Groups that are too small are dissolved."""
    n, d = points.shape
    # Gappy rows would gather among themselves, and then any value would pass in their gaps.
    fullest = np.argsort(count_by_row(np.isnan(points)), kind="stable")
    seeds = fullest[: max(1, min(most, n // 2, _MOST_NUMBERS // d))]
    members = seeds[nearest(points, points[seeds])[:, 0]]
    for least in range(2, LEAST_ROWS + 1):
        sizes = np.bincount(members, minlength=n)
        seeds = np.flatnonzero(sizes >= min(least, sizes.max()))
        seeds = seeds if sizes.max() >= least else seeds[:1]
        moving = np.flatnonzero(sizes[members] < least)
        members[moving] = seeds[nearest(points[moving], points[seeds])[:, 0]]
    return np.asarray(np.unique(members, return_inverse=True)[1])
