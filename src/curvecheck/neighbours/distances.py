"""Squared distances from a block of rows to all rows, and how finely they can be told apart."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse
from scipy.spatial import KDTree
from scipy.spatial.distance import cdist

from curvecheck.core.algebra import EPSILON, squared_norms
from curvecheck.core.blocks import row_blocks
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.memory import check_fits
from curvecheck.core.types import Array
from curvecheck.summaries.medians import median

_ALIASES = {"manhattan": "cityblock", "l1": "cityblock", "l2": "euclidean"}
# The product form is fast, but gives way if its error reaches this share of a near distance.
_BLURRED = 1e-6
_MOST_TREE_DIMENSIONS, _LEAST_TREE_ROWS = 3, 1000


@dataclass(frozen=True, eq=False)
class WithParameters:
    """One of SciPy's metrics, such as Minkowski's with its ``p``."""

    name: str
    parameters: dict[str, Any]


class Space(ABC):
    n: int
    grain: float = 0.0
    """How far rounding of the input can move a distance."""
    tree: KDTree | None = None
    """Of the points, where they have so few dimensions that it finds neighbours fastest."""

    @abstractmethod
    def _squared(self, rows: Array) -> Array: ...

    def block(self, rows: Array) -> Array:
        """A fresh (len(rows), n) matrix. A row's distance to itself is infinite."""
        block = self._squared(rows)
        block[np.arange(len(rows)), rows] = np.inf
        return block

    def tolerance(self, rows: Array, squared: Array) -> Array:
        """Squared distances from ``rows`` that differ by less than this are tied."""
        size = np.abs(squared)
        return np.asarray(
            self._arithmetic(rows, size) + self.grain * (2 * np.sqrt(size) + self.grain)
        )

    def _arithmetic(self, rows: Array, squared: Array) -> Array:
        return 256 * EPSILON * squared


class _Products(Space):
    """‖x‖² + ‖y‖² − 2x·y, whose rounding error grows with the points' lengths."""

    d: int
    norms: Array

    def _arithmetic(self, rows: Array, squared: Array) -> Array:
        return np.asarray(8 * EPSILON * (4 + np.sqrt(self.d)) * (self.norms[rows] + squared))


class Euclidean(_Products):
    """Dense points, whose distances are a single matrix product."""

    def __init__(self, points: Array, grain: float) -> None:
        self.n, self.d = points.shape
        self.grain, self.norms = grain, squared_norms(points)
        self.terms = np.empty((self.n, self.d + 2))
        self.terms[:, :-2], self.terms[:, -2], self.terms[:, -1] = points, 1, self.norms

    def between(self, rows: Array, columns: Array | slice) -> Array:
        """Squared distances to some of the rows only."""
        left = np.column_stack([-2 * self.terms[rows, :-2], self.norms[rows], np.ones(len(rows))])
        return np.asarray(left @ self.terms[columns].T)

    def paired(self, first: Array, second: Array) -> Array:
        """The squared distance of each row in ``first`` from its partner."""
        return squared_norms((self.terms.take(first, 0) - self.terms.take(second, 0))[:, :-2])

    def _squared(self, rows: Array) -> Array:
        return self.between(rows, slice(None))


class _SparseProducts(_Products):
    def __init__(self, points: Any) -> None:
        self.n, self.d = points.shape[0], int(np.diff(points.indptr).max())
        self.points, self.columns = points, points.T.tocsr()
        self.norms = np.asarray(points.multiply(points).sum(axis=1)).ravel()

    def _squared(self, rows: Array) -> Array:
        block = (-2 * self.points[rows] @ self.columns).toarray()
        block += self.norms
        block += self.norms[rows, None]
        return np.asarray(block)


class _Cosine(Space):
    """One less the cosine is half the squared distance between unit vectors."""

    def __init__(self, unit: Space) -> None:
        self.n, self.unit, self.grain = unit.n, unit, 64 * EPSILON

    def _squared(self, rows: Array) -> Array:
        return np.square(self.unit._squared(rows) / 2)


class _Metric(Space):
    def __init__(self, points: Array, metric: Any, grain: float) -> None:
        self.n, self.points, self.metric, self.grain = len(points), points, metric, grain
        # SciPy would estimate these afresh from each block.
        self.options: dict[str, Any] = {}
        if isinstance(metric, WithParameters):
            self.metric, self.options = _ALIASES.get(metric.name, metric.name), metric.parameters
        elif metric == "seuclidean":
            self.options = {"V": points.var(axis=0, ddof=1)}
        elif metric == "mahalanobis":
            self.options = {"VI": np.linalg.pinv(np.atleast_2d(np.cov(points.T)))}

    def _squared(self, rows: Array) -> Array:
        block = np.square(cdist(self.points[rows], self.points, self.metric, **self.options))
        if np.isnan(block).any():
            row = rows[np.isnan(block).sum(axis=1).argmax()]
            raise CurvecheckError(
                f"metric={self.metric!r} is undefined for the row at position {row}."
            )
        return np.asarray(block)


class _Precomputed(Space):
    def __init__(self, distances: Array) -> None:
        self.n, self.distances = len(distances), distances
        if distances.shape != (self.n, self.n):
            raise CurvecheckError(
                f"Precomputed distances must be square; got shape {distances.shape}."
            )
        slack = 1e-6 * distances.max()
        lopsided = (
            np.abs(distances[r] - distances[:, r].T).max() for r in row_blocks(self.n, self.n)
        )
        if distances.min() < 0 or np.diag(distances).max() > slack or max(lopsided) > slack:
            raise CurvecheckError(
                "Precomputed distances must be symmetric, not negative, and zero on the diagonal. "
                "Are these similarities?"
            )

    def _squared(self, rows: Array) -> Array:
        return np.square(self.distances[rows])


def make_space(points: Any, metric: Any = "euclidean") -> Space:
    """For finite points, dense or SciPy sparse."""
    metric = _ALIASES.get(metric, metric)
    if metric == "cosine":
        return _Cosine(make_space(_unit_rows(points)))
    if sparse.issparse(points):
        if metric == "euclidean":
            return _SparseProducts(points)
        check_fits(points.shape, "A dense copy", 'Use metric="euclidean" or "cosine".')
        points = points.toarray()
    if metric == "precomputed":
        return _Precomputed(points)
    size = np.abs(points).max(axis=0)
    if not (size.max() == 0 or 1e-70 < size.max() < 1e70):
        raise CurvecheckError(
            f"Values as large as {size.max():.3g} are out of range; rescale them."
        )
    if metric != "euclidean":
        additive = getattr(metric, "name", metric) in ("cityblock", "chebyshev", "minkowski")
        return _Metric(
            np.ascontiguousarray(points), metric, 2 * EPSILON * (size.sum() if additive else 32)
        )
    center = median(points.T)
    # Rows near the middle set the grain; a far row's own rounding is in its arithmetic error.
    grain = 2 * EPSILON * float(np.linalg.norm(center))
    centred = points - center
    products, direct = Euclidean(centred, grain), _Metric(centred, "euclidean", grain)
    probes = np.argsort(products.norms)[np.linspace(0, len(points) - 1, 9).astype(int)]
    distances = direct.block(probes)
    near = np.sort(np.where(distances > 0, distances, np.inf), axis=1)[:, min(10, len(points) - 1)]
    if (products._arithmetic(probes, np.zeros(len(probes))) > _BLURRED * near).any():
        direct.grain = 2 * EPSILON * float(np.linalg.norm(size))
        return direct
    if points.shape[1] <= _MOST_TREE_DIMENSIONS and len(points) >= _LEAST_TREE_ROWS:
        products.tree = KDTree(centred)
    return products


def _unit_rows(points: Any) -> Any:
    squares = points.multiply(points) if sparse.issparse(points) else points**2
    norms = np.sqrt(np.asarray(squares.sum(axis=1)).ravel())
    if not norms.all():
        raise CurvecheckError(
            f'metric="cosine" is undefined for the zero row at position {norms.argmin()}.'
        )
    return sparse.diags_array(1 / norms) @ points
