"""One hypothesis about a linear model, reduced to what its test and its report need."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from curvecheck.core.algebra import as_divisor, squared_norms
from curvecheck.core.blocks import row_blocks
from curvecheck.core.types import Array, Name
from curvecheck.significance.model.contrasts import Contrasts
from curvecheck.significance.model.residual_space import ResidualSpace, residual_space
from curvecheck.significance.model.sandwich import Noise
from curvecheck.significance.resampling.null_model import NullModel

ContrastBatch = tuple[Array, Array, Noise]


@dataclass(frozen=True)
class Term:
    """Columns are divided by their ``spread`` under the null, which no resampling changes."""

    columns: tuple[Name, ...]
    spread: Array
    effects: Array
    """(q, d): the estimates of q orthonormal contrasts, all zero under the null."""
    noise: Noise
    residuals: Array
    """A root of the pooled covariance of the residuals."""
    residual_df: int
    groups: dict[Any, int]
    """The term's cells, with their numbers of rows."""
    levels: Array
    """``levels @ effects`` is the effect of each cell."""
    contrasts: Contrasts
    skewness: Array
    """Of the residuals in each stratum and column."""
    sizes: Array
    """The independent rows or clusters of each stratum."""
    null_model: Callable[[int | None], NullModel]
    """The rows, to resample the whole term or one of its contrasts."""
    n_resampled: int
    """The rows of that model."""
    is_clustered: bool = False
    slope_unit: float = 1
    """Slopes are per this much of their covariate."""
    own_rows: Callable[[Contrasts], Noise] | None = None
    """The noise of pairs from their own rows, where ``noise`` pools all groups."""

    @property
    def q(self) -> int:
        return len(self.effects)

    @property
    def is_one_way(self) -> bool:
        """Whether the model is no more than a mean for each of the term's groups."""
        return self.residual_df + len(self.groups) == sum(self.groups.values())

    @cached_property
    def pooled_variances(self) -> Array:
        return squared_norms(self.residuals.T)

    @cached_property
    def space(self) -> ResidualSpace:
        return residual_space(self.residuals, self.residual_df, self.levels @ self.effects)

    def each_contrast(self, own_rows: bool = False) -> Iterator[tuple[slice, ContrastBatch]]:
        """In batches: their places, and then as for ``some_contrasts``."""
        strata, height, d = self.noise.roots.shape
        width = max(strata, self.q, min(strata, 8) * height * d)
        for block in row_blocks(len(self.contrasts), width, 2**20):
            yield block, self.some_contrasts(block, own_rows)

    def some_contrasts(self, which: Array | slice, own_rows: bool = False) -> ContrastBatch:
        """Their lengths, their estimates at length 1, shaped (..., 1, d), and their noise."""
        some = self.contrasts.take(which)
        products = self.levels @ self.levels.T
        corners = products[some.cells[:, :, None], some.cells[:, None, :]]
        lengths = np.sqrt(corners @ some.signs @ some.signs)
        if own_rows and self.own_rows is not None:
            noise = self.own_rows(some)
        else:
            noise = self.noise.of_contrasts(self.levels, some)
        gaps = without_rounding(some.of(self.levels @ self.effects))
        return lengths, (gaps / lengths[:, None])[:, None], noise


def without_rounding(standardised: Array) -> Array:
    return np.where(np.abs(standardised) < 1e-11, 0, standardised)


def f_ratios(effects: Array, variances: Array) -> Array:
    """For each column: t² for one contrast, and F for more. Finite even without noise."""
    mean_square = np.einsum("...qj,...qj->...j", effects, effects) / effects.shape[-2]
    return np.asarray(mean_square / as_divisor(np.maximum(variances, 1e-12 * mean_square)))
