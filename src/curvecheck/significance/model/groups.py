"""The model with one factor, from the moments of its groups: one pass, in memory or in chunks."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.algebra import as_divisor
from curvecheck.core.types import Array, Name
from curvecheck.significance.design.design import Design
from curvecheck.significance.model.contrasts import Contrasts, pairs_of
from curvecheck.significance.model.linear_model import LinearModel
from curvecheck.significance.model.sandwich import Noise, root_of, shortened, stacked
from curvecheck.significance.model.term import Term, without_rounding
from curvecheck.significance.resampling.null_model import MOST_RESAMPLED_ROWS, NullModel
from curvecheck.summaries.moments import Moments, centre
from curvecheck.summaries.shape import Shape
from curvecheck.tables.chunks import Source, map_chunks
from curvecheck.tables.keys import evenly_spaced
from curvecheck.tables.table import Table


@dataclass(frozen=True)
class Groups:
    """One group tested against ``null_mean``, or several against each other.

    Columns are standardised over all rows together, with the null hypothesis at zero.
    """

    columns: tuple[Name, ...]
    shapes: dict[Any, Shape]
    unit: Array
    """What each column was divided by, to keep cubes within floating-point range."""
    null_mean: Array | None
    sources: Mapping[Any, Source]

    @cached_property
    def sizes(self) -> Array:
        return np.array([shape.moments.n for shape in self.shapes.values()])

    @property
    def counts(self) -> dict[Any, int]:
        return dict(zip(self.shapes, self.sizes.tolist(), strict=True))

    @property
    def residual_df(self) -> int:
        return int(self.sizes.sum()) - len(self.sizes)

    @cached_property
    def _standardisation(self) -> tuple[Array, Array]:
        """The null mean, and the spread about it.

        That spread is unmoved by shuffling or flipping the rows, so it does not bias the band.
        The spread about one sample's own mean would.
        """
        first, *others = (shape.moments for shape in self.shapes.values())
        total: Moments = sum(others, first)
        origin = total.mean if self.null_mean is None else self.null_mean / self.unit
        is_rounding = np.abs(total.mean - origin) <= 1e-12 * np.abs(origin)
        origin = np.where((total.squares == 0) & is_rounding, total.mean, origin)
        root = np.hypot(np.sqrt(total.squares), np.sqrt(total.n) * (total.mean - origin))
        return origin, as_divisor(root / np.sqrt(total.n - (self.null_mean is None)))

    @property
    def spread(self) -> Array:
        """One standardised unit of each column, in the user's units."""
        return np.asarray(self._standardisation[1] * self.unit)

    @property
    def standardiser(self) -> Callable[[Array], Array]:
        """Small enough to be sent to every chunk."""
        return partial(_standardised, self.unit, *self._standardisation)

    @cached_property
    def means(self) -> Array:
        means = np.array([shape.moments.mean for shape in self.shapes.values()])
        return self.standardiser(means * self.unit)

    @cached_property
    def roots(self) -> Array:
        """Of each group's sums of products. Few rows are their own root."""
        scatter = np.array([shape.moments.scatter for shape in self.shapes.values()])
        if scatter.ndim == 2:
            return stacked([shortened(centre(rows)[1]) for rows in self.rows])
        return np.asarray(root_of(scatter) / self._standardisation[1])

    @cached_property
    def pooled_root(self) -> Array:
        rows = self.roots.reshape(-1, len(self.columns))
        return np.asarray(shortened(rows) / np.sqrt(self.residual_df))

    def covariances(self, view: Array) -> Array:
        """Of ``rows @ view``, in each group."""
        roots = self.roots @ view
        return np.asarray(np.swapaxes(roots, 1, 2) @ roots / (self.sizes - 1)[:, None, None])

    @cached_property
    def rows(self) -> list[Array]:
        """Each group's standardised rows. This loads a table that is in chunks."""
        parts: dict[Any, list[Array]] = {label: [] for label in self.shapes}
        for label, source in self.sources.items():
            for chunk in map_chunks(source, partial(_split, label=label)):
                for key, rows in chunk.items():
                    parts[key].append(rows)
        return [self.standardiser(np.concatenate(pieces)) for pieces in parts.values()]

    def term(self, equal_cov: bool, control: int | None = None, thin: bool = True) -> Term:
        """``thin`` lets a sample stand in for a large group when rows are resampled."""
        sizes, k = self.sizes, len(self.sizes)
        root = np.sqrt(sizes)[:, None]
        basis = np.linalg.qr(root, mode="complete")[0][:, 1:] if k > 1 else np.ones((1, 1))
        q, contrasts = basis.shape[1], pairs_of(list(self.shapes))
        contrasts = contrasts if control is None else contrasts.against(control)
        if equal_cov:
            noise = Noise(self.pooled_root[None], np.array([self.residual_df]), np.ones(1), q)
        else:
            shares = (basis**2).sum(axis=1) / q
            roots = self.roots * np.sqrt(shares / (sizes - 1))[:, None, None]
            noise = Noise(roots, sizes - 1.0, shares, q, basis[:, None])
        return Term(
            columns=self.columns,
            spread=self.spread,
            effects=basis.T @ (root * without_rounding(self.means)),
            noise=noise,
            residuals=self.pooled_root,
            residual_df=self.residual_df,
            groups=self.counts,
            levels=basis / root,
            contrasts=contrasts,
            skewness=np.array([shape.skewness for shape in self.shapes.values()]),
            sizes=sizes,
            null_model=partial(self._null_model, contrasts, equal_cov, thin),
            n_resampled=int(np.minimum(sizes, MOST_RESAMPLED_ROWS).sum()),
            own_rows=self._pooled_within_pairs if equal_cov else None,
        )

    def _pooled_within_pairs(self, pairs: Contrasts) -> Noise:
        df = (self.sizes[pairs.cells] - 1.0).sum(axis=1, keepdims=True)
        roots = self.roots[pairs.cells].reshape(len(pairs), 1, -1, len(self.columns))
        df = np.maximum(df, 1)
        return Noise(roots / np.sqrt(df)[..., None, None], df, np.ones_like(df))

    def _null_model(
        self, contrasts: Contrasts, equal_cov: bool, thin: bool, contrast: int | None
    ) -> NullModel:
        """Of all groups, or of a pair's own rows."""
        chosen = range(len(self.sizes)) if contrast is None else contrasts.cells[contrast]
        groups = [_thinned(self.rows[g]) if thin else self.rows[g] for g in chosen]
        codes = np.repeat(np.arange(len(groups)), list(map(len, groups)))
        design = Design(len(codes), ((),))
        if len(groups) > 1:
            design = replace(design, terms=((0,),), factors={0: pd.Categorical(codes)})
        model = LinearModel(np.concatenate(groups), self.columns, design)
        return model.null_model(model.hypothesis(design.terms[0])[0], equal_cov)


def _standardised(unit: Array, origin: Array, spread: Array, values: Array) -> Array:
    return np.asarray((values / unit - origin) / spread)


def _split(table: Table, label: Any) -> dict[Any, Array]:
    if table.groups is None:
        return {label: table.values} if len(table) else {}
    return {key: table.values[rows] for key, rows in table.group_rows().items() if len(rows)}


def _thinned(rows: Array) -> Array:
    """A sample with the same mean, spread evenly from the central rows to the outlying ones."""
    if len(rows) <= MOST_RESAMPLED_ROWS:
        return rows
    mean, deviations = centre(rows)
    sample = deviations[evenly_spaced((deviations**2).sum(axis=1), MOST_RESAMPLED_ROWS)]
    return np.asarray(mean + centre(sample)[1])
