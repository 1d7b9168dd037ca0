"""Least squares for any design, with each term tested as in type II sums of squares."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from curvecheck.core.algebra import as_divisor, squared_norms
from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.errors import CurvecheckError, Option
from curvecheck.core.types import Array, Name
from curvecheck.core.words import count, names, quote
from curvecheck.significance.design.design import Design, TermNames, combine, rows_by_code
from curvecheck.significance.model.clusters import Clusters
from curvecheck.significance.model.contrasts import Contrasts, differences_of_differences, pairs_of
from curvecheck.significance.model.design_matrix import DesignMatrix, term_label
from curvecheck.significance.model.sandwich import Noise, root_of, shortened, stacked
from curvecheck.significance.model.term import Term, without_rounding
from curvecheck.significance.resampling.null_model import MOST_RESAMPLED_ROWS, NullModel
from curvecheck.summaries.moments import safe_unit

# Smaller cells say too little about their own covariance to set degrees of freedom.
_ROWS_PER_STRATUM = 4
_ROUNDING = 1e-20


class LinearModel:
    """Fitted on an orthonormal basis of the design, so that no result depends on its coding."""

    def __init__(self, values: Array, columns: Sequence[Name], design: Design) -> None:
        self.columns, self.design = tuple(columns), design
        self.matrix = DesignMatrix(design)
        self.basis = self.matrix.basis
        self.residual_df = design.n - self.basis.shape[1] - self.matrix.n_absorbed
        if self.residual_df < 1:
            raise CurvecheckError(
                f"The design fits its {count(design.n, 'row')} exactly, which leaves none to show "
                "their spread. Drop a term, such as an interaction with one row in each cell."
            )
        self.unit = safe_unit(values)
        self.coefficients, self.residuals = self._fit(values)

    def _fit(self, values: Array) -> tuple[Array, Array]:
        residuals = np.empty(values.shape)
        origin = 0 if () in self.design.terms else values[0] / self.unit
        blocks = row_blocks(len(values), values.shape[1], 2**16)

        def centre(rows: slice) -> None:
            np.subtract(values[rows] / self.unit, origin, out=residuals[rows])

        def remove_fit(rows: slice) -> Array:
            residuals[rows] -= self.basis[rows] @ coefficients
            return squared_norms(residuals[rows].T)

        list(map_blocks(centre, blocks))
        residuals = self.matrix.transformed(residuals)
        coefficients = self.basis.T @ residuals
        self.squares = np.sum(list(map_blocks(remove_fit, blocks)), axis=0)
        self.rounding = _ROUNDING * (self.squares + squared_norms(coefficients.T))
        if (is_fitted := self.squares <= self.rounding).any():
            residuals[:, is_fitted], self.squares[is_fitted] = 0, 0
        return coefficients, residuals

    @cached_property
    def _clusters(self) -> Clusters | None:
        codes = self.design.clusters
        return None if codes is None else Clusters(codes, self.basis)

    @cached_property
    def _leverage(self) -> Array:
        return squared_norms(self.basis)

    @cached_property
    def _pooled_root(self) -> Array:
        weight = 1 if self.design.weights is None else self.design.weights.mean()
        return np.asarray(shortened(self.residuals) / np.sqrt(self.residual_df * weight))

    @cached_property
    def _cells(self) -> Array:
        return self.design.cells(self.design.factors)

    def term(self, term: TermNames, equal_cov: bool, control: int | None = None) -> Term:
        directions, levels = self.hypothesis(term)
        q, block = directions.shape[1], self.matrix.blocks[term]
        effects = directions.T @ self.coefficients
        effects[:, squared_norms(effects.T) <= self.rounding] = 0
        spread = np.sqrt((self.squares + squared_norms(effects.T)) / (self.residual_df + q))
        spread = as_divisor(spread)
        strata = self._strata(block.codes)
        noise = self._noise(directions, strata, equal_cov)
        contrasts = _contrasts(block.labels, block.levels, block.level_codes, levels)
        contrasts = contrasts if control is None else contrasts.against(control)
        if len(levels) > 1 and not block.has_slope:
            levels = levels - block.sizes @ levels / block.sizes.sum()
        sizes = np.array([self.design.n if self._clusters is None else len(self._clusters)])
        sizes = sizes if len(strata) == 1 else np.array(list(map(len, strata)))
        return Term(
            columns=self.columns,
            spread=spread * self.unit,
            effects=without_rounding(effects / spread),
            noise=noise.seen_through(lambda rows: rows / spread),
            residuals=self._pooled_root / spread,
            residual_df=self.residual_df,
            groups=dict(zip(block.labels, block.sizes.tolist(), strict=True)),
            levels=levels,
            contrasts=contrasts,
            skewness=self._skewness(strata, sizes),
            sizes=sizes,
            null_model=partial(self._null_of_term, directions, contrasts, levels, equal_cov),
            n_resampled=self.design.n,
            is_clustered=self._clusters is not None,
            slope_unit=block.slope_unit,
        )

    def hypothesis(self, term: TermNames) -> tuple[Array, Array]:
        """What the term adds to those that do not contain it, and its cells' effects from that."""
        blocks = self.matrix.blocks
        others = [other for other in blocks if not set(term) <= set(other)]
        added = own = blocks[term].coordinates
        if others:
            held = _axes(np.hstack([blocks[other].coordinates for other in others]))[0]
            added = own - held @ (held.T @ own)
        directions, sizes, cells = _axes(added, float(np.linalg.norm(own, 2)))
        if not len(sizes):
            rivals = [term_label(other) for other in others if other]
            within = ["the subjects"] * (self.design.subjects is not None)
            raise CurvecheckError(
                f"{quote(term_label(term))} cannot be tested: it does not vary once "
                f"{names(rivals + within) or 'the mean'} is allowed for. If whole units such as "
                "tanks or patients were assigned to its groups, name them with ",
                Option("cluster"),
                " instead.",
                column=term[0] if term else None,
            )
        return directions, cells.T / sizes

    def _strata(self, own_cells: Array) -> list[Array]:
        """The rows of each of the finest cells that are large enough to have a covariance."""
        for cells in (self._cells, own_cells) if self._clusters is None else ():
            if cells is own_cells or _ROWS_PER_STRATUM * (cells.max() + 1) <= self.design.n:
                return self._rows_of_cells if cells is self._cells else rows_by_code(cells)
        return [np.arange(self.design.n)]

    @cached_property
    def _rows_of_cells(self) -> list[Array]:
        return rows_by_code(self._cells)

    def _row_weights(self, directions: Array, equal_cov: bool) -> Array:
        """G is the sum of the residuals' outer products with these weights (HC2)."""
        # A row that is fitted exactly has no residual, so the others stand in for it.
        free = 1 - self._leverage
        shares = squared_norms(self.basis @ directions) * (free > 1e-9)
        if equal_cov or shares.sum() < 1e-9:
            return np.full(self.design.n, 1 / self.residual_df)
        return np.asarray(shares / shares.sum() / np.maximum(free, 1e-9))

    def _noise(self, directions: Array, strata: list[Array], equal_cov: bool) -> Noise:
        q = directions.shape[1]
        if self._clusters is not None:
            return self._clusters.noise(directions, self.residuals)
        weights = self._row_weights(directions, equal_cov)
        if equal_cov or (weights == 1 / self.residual_df).all():
            return Noise(self._pooled_root[None], np.array([self.residual_df]), np.ones(1), q)
        shares, contrasts = weights * (1 - self._leverage), self.basis @ directions
        totals = np.array([shares[rows].sum() for rows in strata])
        squares = np.array([shares[rows] @ weights[rows] for rows in strata])
        return Noise(
            roots=stacked([self._weighted_root(rows, weights) for rows in strata]),
            df=np.maximum(totals**2 / as_divisor(squares), 1),
            shares=np.where(totals > 1e-20, totals, 0),
            q=q,
            loadings=stacked([shortened(contrasts.take(rows, axis=0)) for rows in strata]),
        )

    def _weighted_root(self, rows: Array, weights: Array) -> Array:
        def weighted(block: slice) -> Array:
            part = self.residuals.take(rows[block], axis=0)
            part *= np.sqrt(weights[rows[block]])[:, None]
            return part

        def scatter(block: slice) -> Array:
            part = weighted(block)
            return np.asarray(part.T @ part)

        d = len(self.columns)
        if len(rows) <= d:
            return weighted(slice(None))
        blocks = row_blocks(len(rows), d, max(2**16, 8 * d * d))
        return root_of(np.sum(list(map_blocks(scatter, blocks)), axis=0))

    def _skewness(self, strata: list[Array], sizes: Array) -> Array:
        skewness = np.zeros((len(strata), len(self.columns)))
        for place, rows in enumerate(strata if sizes.min() <= MOST_RESAMPLED_ROWS else []):
            part = self.residuals[rows] / as_divisor(np.sqrt(self.squares))
            part = without_rounding(part - part.mean(axis=0))
            squares = as_divisor(squared_norms(part.T))
            cubes = np.einsum("ij,ij,ij->j", part, part, part)
            skewness[place] = cubes * np.sqrt(len(rows)) / squares**1.5
        return skewness

    def _null_of_term(
        self,
        directions: Array,
        contrasts: Contrasts,
        levels: Array,
        equal_cov: bool,
        contrast: int | None,
    ) -> NullModel:
        if contrast is not None:
            weights = contrasts.take(np.array([contrast])).of(levels)
            directions = directions @ weights.T / np.linalg.norm(weights)
        return self.null_model(directions, equal_cov)

    def restricted(self, directions: Array) -> Array:
        """The rows with all but the tested directions fitted away."""
        fitted = self.basis @ directions @ (directions.T @ self.coefficients)
        return np.asarray(self.residuals + fitted)

    def null_model(self, directions: Array, equal_cov: bool) -> NullModel:
        q, design = directions.shape[1], self.design
        rotation = np.linalg.qr(directions, mode="complete")[0]
        rotation[:, :q] = directions
        restricted = self.restricted(directions)
        squares = squared_norms(restricted.T)
        scale = (squares > self.rounding) * np.sqrt((self.residual_df + q) / as_divisor(squares))
        values = (np.unique(x, return_inverse=True)[1] for x in design.covariates.values())
        null = NullModel(
            restricted=restricted * scale,
            residuals=self.residuals * scale,
            basis=self.basis @ rotation,
            q=q,
            weights=np.sqrt(self._row_weights(directions, equal_cov))[:, None],
            cells=combine([self._cells, *values], design.n),
        )
        if self._clusters is not None:
            weights = self._clusters.weights(directions) / np.sqrt(q)
            null = replace(null, weights=weights, clusters=design.clusters)
        return null.in_canonical_order()


def _axes(matrix: Array, scale: float | None = None) -> tuple[Array, Array, Array]:
    """The singular value decomposition, without what is only rounding beside ``scale``."""
    left, sizes, right = np.linalg.svd(matrix, full_matrices=False)
    kept = sizes > 1e-6 * (sizes.max(initial=0) if scale is None else scale)
    return left[:, kept], sizes[kept], right[kept]


def _contrasts(
    labels: list[Any], factors: list[list[Any]], codes: Array, levels: Array
) -> Contrasts:
    """Pairs of cells where those can be estimated, and otherwise differences of differences."""
    axes = np.linalg.qr(levels)[0]
    hidden = np.eye(len(levels)) - axes @ axes.T

    def estimable(found: Contrasts) -> Contrasts:
        corners = hidden[found.cells[:, :, None], found.cells[:, None, :]]
        return found.take(corners @ found.signs @ found.signs < 1e-9)

    found = estimable(pairs_of(labels))
    if not len(found) and len(factors) > 1:
        found = estimable(differences_of_differences(factors, codes))
    if not len(found):
        raise CurvecheckError(
            f"No two of the cells {names(labels, 4)} can be compared, given the other terms. "
            "Merge sparse levels, or drop a term."
        )
    return found
