"""H and G of a refitted model for many resamples at once, without ever forming their rows.

With Q the basis and W the weights, a resample Y has the coefficients β = Q'Y and
G = Y'WY − β'Q'WY − Y'WQβ + β'Q'WQβ. Each sum in that is one matrix product for a whole batch.
"""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvecheck.core.errors import Option
from curvecheck.core.memory import check_fits
from curvecheck.core.types import Array
from curvecheck.significance.resampling.draws import (
    Draws,
    bootstrap_counts,
    relabellings,
    sign_flips,
)
from curvecheck.significance.resampling.null_model import (
    NullModel,
    batches_by_size,
    cluster_products,
)

Moments = tuple[Array, Array]
"""Estimates (B, q, m), and G: (B, m, m) if joint, or else its diagonal (B, m)."""


@dataclass(frozen=True)
class Scheme:
    name: str
    draws: Draws
    moments: Callable[["Refit", Array], Moments]
    draws_residuals: bool = False
    """Those of the whole model, in place of the restricted ones."""


def permutation(null: NullModel, count: int, rng: np.random.Generator) -> Scheme:
    """Freedman and Lane's (1983) shuffle of the restricted residuals, or flips of their signs."""
    if null.flips_signs:
        return replace(wild_bootstrap(null, count, rng), name="permutation of signs")
    is_one_way = null.is_saturated and null.q == null.cells.max()
    draws = relabellings(np.bincount(null.cells).tolist(), count, rng, is_one_way)
    return Scheme("permutation", draws, Refit.relabelled)


def wild_bootstrap(null: NullModel, count: int, rng: np.random.Generator) -> Scheme:
    """Flips of the restricted residuals' signs, which leave each row its own spread."""
    return Scheme("wild bootstrap", sign_flips(_n_units(null), count, rng), Refit.flipped)


def bootstrap(null: NullModel, count: int) -> Scheme:
    """Of the residuals within each cell, for a model that is no more than a mean for each."""
    draws = bootstrap_counts(np.bincount(null.cells).tolist(), count)
    return Scheme("bootstrap", draws, Refit.counted, draws_residuals=True)


def _n_units(null: NullModel) -> int:
    return len(null.cells) if null.clusters is None else int(null.clusters.max()) + 1


class Refit:
    """Of ``values``, which are any linear combinations of the null model's residuals."""

    def __init__(self, null: NullModel, values: Array, joint: bool) -> None:
        self.null, self.values, self.joint = null, values, joint
        self.edges = np.cumsum([0, *np.bincount(null.cells)])
        self.upper = np.triu_indices(values.shape[1] if joint else 0)
        advice = "Pass ", Option("method", "parametric"), "."
        check_fits((3 * len(values), len(self.upper[0])), "Resampling", *advice)
        basis, weights = null.basis, null.weights
        if null.clusters is None:
            weighted, self.products = weights**2 * basis, self._products(values[:, None])
            self.squares = weights**2 * self.products
        else:
            batches = batches_by_size(null.clusters)
            ties = cluster_products(batches, weights, basis)
            weighted = np.einsum("iq,iqp->ip", weights, ties[null.clusters])
            self.squares = self._products(cluster_products(batches, weights, values))
        self.gram = basis.T @ weighted
        self.is_closed = np.allclose(weighted, basis @ self.gram, 0, 1e-12 * np.abs(weighted).max())
        self.loads = basis if self.is_closed else np.hstack([basis, weighted])

    def _products(self, rows: Array) -> Array:
        first, second = self.upper if self.joint else (slice(None), slice(None))
        return np.asarray(np.einsum("uqj,uqj->uj", rows[..., first], rows[..., second]))

    @cached_property
    def _places(self) -> Array:
        places = np.empty((self.values.shape[1],) * 2, np.intp)
        places[self.upper] = places[self.upper[::-1]] = np.arange(len(self.upper[0]))
        return places

    @cached_property
    def _unmoved_squares(self) -> Array:
        return np.asarray(self.squares.sum(axis=0, keepdims=True))

    def observed(self) -> Moments:
        return self._finish((self.loads.T @ self.values)[None], self._unmoved_squares)

    def relabelled(self, labels: Array) -> Moments:
        """Each draw gives every row a cell."""
        starts = self.edges[:-1]
        loads, weights = self.loads[starts], self.null.weights[starts] ** 2
        if loads.shape[1] <= self.values.shape[1]:
            sums = np.stack([_dealt(load, labels, self.values) for load in loads.T], axis=1)
        else:
            order = np.argsort(labels.astype(np.min_scalar_type(len(starts))), kind="stable")
            rows = self.values.take(order, axis=0)
            cells = rows if len(starts) == len(self.values) else np.add.reduceat(rows, starts, 1)
            sums = loads.T @ cells
        return self._finish(sums, _dealt(weights[:, 0], labels, self.products))

    def flipped(self, signs: Array) -> Moments:
        """Each draw gives a sign to every cluster, or to every row."""
        signs = signs if self.null.clusters is None else signs[:, self.null.clusters]
        return self._finish(self._sums(signs.astype(np.float64)), self._unmoved_squares)

    def counted(self, counts: Array) -> Moments:
        """Each draw says how often every row is taken."""
        counts = counts.astype(np.float64)
        return self._finish(self._sums(counts), counts @ self.squares)

    def _sums(self, multipliers: Array) -> Array:
        if self.null.is_saturated:
            cells = (slice(*ends) for ends in itertools.pairwise(self.edges))
            sums = np.stack([multipliers[:, cell] @ self.values[cell] for cell in cells], axis=1)
            return np.asarray(self.loads[self.edges[:-1]].T @ sums)
        return np.stack([multipliers @ (load[:, None] * self.values) for load in self.loads.T], 1)

    def _finish(self, sums: Array, squares: Array) -> Moments:
        p = len(self.gram)
        fitted = sums[:, :p]
        pull = self.gram @ fitted
        pull = pull if self.is_closed else 2 * sums[:, p:] - pull
        if self.joint:
            lost = np.swapaxes(fitted, 1, 2) @ pull
            noise = squares[:, self._places] - (lost + np.swapaxes(lost, 1, 2)) / 2
        else:
            noise = squares - np.einsum("bpj,bpj->bj", fitted, pull)
        return fitted[:, : self.null.q], noise


def _dealt(by_cell: Array, labels: Array, values: Array) -> Array:
    """The sums of ``values``, each row weighted by the number of the cell that it was dealt."""
    if np.ptp(by_cell) <= 1e-12 * np.abs(by_cell).max():
        return np.tile(by_cell[0] * values.sum(axis=0), (len(labels), 1))
    return np.asarray(by_cell.take(labels) @ values)
