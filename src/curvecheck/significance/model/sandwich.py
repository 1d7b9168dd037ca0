"""The covariance of a term's estimates when rows do not share one, and its degrees of freedom.

A term has q orthonormal contrasts. H sums the outer products of their estimates, and G estimates
the mean of H/q under the null. Each is taken as a Wishart matrix with the same total variance.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from curvecheck.core.algebra import as_divisor, squared_norms
from curvecheck.core.types import Array
from curvecheck.significance.model.contrasts import Contrasts


@dataclass(frozen=True)
class Noise:
    """G as a sum over strata of ``roots.T @ roots``. Leading axes hold a batch of terms."""

    roots: Array
    """Shaped (..., strata, any, columns)."""
    df: Array
    """Of each stratum."""
    shares: Array
    """Of G, for each stratum, if all rows had one covariance."""
    q: int = 1
    loadings: Array | None = None
    """(strata, any, q): a root of each stratum's part in the contrasts, if strata differ."""
    scores: Array | None = None
    """(any, q, columns): a root of the covariance of all contrasts, from clusters."""
    n_clusters: float = np.inf
    """Their effective number, less what the fit uses up."""

    def seen_through(self, view: Callable[[Array], Array]) -> Noise:
        """The noise of linear combinations of the columns."""
        scores = None if self.scores is None else view(self.scores)
        seen = replace(self, roots=view(self.roots), scores=scores)
        vars(seen)["_overlap"] = self._overlap
        return seen

    @property
    def design_df(self) -> Array:
        """Those of G if all rows had one covariance."""
        return np.asarray(1 / (self.shares**2 / self.df).sum(axis=-1))

    @cached_property
    def _variance_parts(self) -> Array:
        return np.asarray(np.einsum("...rj,...rj->...j", self.roots, self.roots))

    @property
    def variances(self) -> Array:
        return np.asarray(self._variance_parts.sum(axis=-2))

    @cached_property
    def parts(self) -> Array:
        return np.asarray(np.swapaxes(self.roots, -1, -2) @ self.roots)

    @cached_property
    def _overlap(self) -> Array | None:
        """tr(Mₛ Mₜ) for strata s and t, whose parts M in the contrasts are scaled to trace 1."""
        if self.loadings is None or self.q == 1:
            return None
        unit = self.loadings / np.sqrt(self.q * as_divisor(self.shares))[:, None, None]
        if unit.shape[1] == 1:
            return np.asarray((unit[:, 0] @ unit[:, 0].T) ** 2)
        flat = (np.swapaxes(unit, 1, 2) @ unit).reshape(len(unit), -1)
        return np.asarray(flat @ flat.T)

    def column_df(self) -> tuple[Array, Array]:
        """Of H and of G, for each column alone: Welch's, and Brown and Forsythe's as Mehrotra
        (1997) corrected them."""
        total = self.variances[..., None, :]
        parts = np.where(
            total > 0, self._variance_parts / as_divisor(total), self.shares[..., None]
        )
        error_df = 1 / (parts**2 / self.df[..., None]).sum(axis=-2)
        if self.scores is not None:
            scaled = self.scores / np.sqrt(self.q * as_divisor(total))
            return self._of_clusters(scaled.transpose(2, 0, 1)[..., None], error_df)
        if self._overlap is None:
            return np.full(error_df.shape, float(self.q)), error_df
        return 1 / (parts * (self._overlap @ parts)).sum(axis=0), error_df

    def joint_df(self, whiten: Array, rank: Array) -> tuple[Array, Array]:
        """Of H and of G for all columns together, where ``whiten`` turns G into the identity.

        For two groups the second is Krishnamoorthy and Yu's (2004).
        """
        white = np.swapaxes(whiten, -1, -2)[..., None, :, :] @ self.parts @ whiten[..., None, :, :]
        traces, flat = np.einsum("...ii->...", white), white.reshape(*white.shape[:-2], -1)
        wishart = np.maximum(rank * (rank + 1), 1)
        spread = (((flat**2).sum(axis=-1) + traces**2) / self.df).sum(axis=-1)
        error_df = np.where(rank > 0, wishart / as_divisor(spread), self.design_df)
        if self.scores is not None:
            return self._of_clusters(self.scores @ whiten / np.sqrt(self.q), error_df)
        if self._overlap is None or not rank:
            return np.full(error_df.shape, float(self.q)), error_df
        pairs = flat @ flat.T + np.outer(traces, traces)
        return np.asarray(wishart / (self._overlap * pairs).sum()), error_df

    def _of_clusters(self, white: Array, error_df: Array) -> tuple[Array, Array]:
        """Box's ε for correlated contrasts, less its bias as in Huynh and Feldt (1976)."""
        *batch, rows, q, d = white.shape
        flat = white.reshape(*batch, rows, q * d)
        blocks = (np.swapaxes(flat, -1, -2) @ flat).reshape(*batch, q, d, q, d)
        traces = np.einsum("...jaka->...jk", blocks)
        spread = np.einsum("...jakb,...jbka->...", blocks, blocks) + (traces**2).sum(axis=(-2, -1))
        plain, df = d * (d + 1) / as_divisor(spread), self.n_clusters * (d + 1) / 2
        corrected = ((df + 1) * plain - 2) / np.maximum(df - plain, 1e-9)
        contrast_df = np.clip(corrected, np.clip(plain, 1, q), q)
        return contrast_df, error_df * contrast_df / q

    def of_contrasts(self, levels: Array, contrasts: Contrasts) -> Noise:
        """A batch with one term for each of the contrasts of ``levels``, scaled to length 1."""
        if self.loadings is not None:
            loads = contrasts.of(np.moveaxis(self.loadings @ levels.T, -1, 0))
            return self._reweighted(squared_norms(loads))
        roots = np.broadcast_to(self.roots, (len(contrasts), *self.roots.shape))
        df = np.full((len(contrasts), 1), float(self.df[0]))
        if self.scores is not None:
            directions = contrasts.of(levels)
            directions /= np.linalg.norm(directions, axis=1, keepdims=True)
            roots = np.tensordot(directions, self.scores, (1, 1))[:, None]
            df = np.full_like(df, max(1, self.df[0] / self.q))
        return Noise(roots, df, np.ones_like(df))

    def _reweighted(self, shares: Array) -> Noise:
        """Only the strata that matter to a contrast are kept, which for a pair of groups is two."""
        shares = shares * (self.shares > 0)
        most = int((shares > 1e-4 * shares.max(axis=1, keepdims=True)).sum(axis=1).max(initial=1))
        strata = np.argpartition(-shares, most - 1, axis=1)[:, :most]
        kept = np.take_along_axis(shares, strata, axis=1)
        kept /= as_divisor(kept.sum(axis=1, keepdims=True))
        scale = np.sqrt(kept / as_divisor(self.shares)[strata])
        return Noise(self.roots[strata] * scale[..., None, None], self.df[strata], kept)


def root_of(scatter: Array) -> Array:
    """R with R'R = ``scatter``, for a stack too. A column without variance is exactly zero."""
    spread = np.sqrt(np.einsum("...ii->...i", scatter))[..., None, :]
    divisor = as_divisor(spread)
    variances, axes = np.linalg.eigh(scatter / divisor / np.swapaxes(divisor, -1, -2))
    scaled = axes * np.sqrt(variances.clip(0))[..., None, :]
    return np.asarray(np.swapaxes(scaled, -1, -2) * spread)


def shortened(rows: Array) -> Array:
    """At most as many rows as columns, with the same sums of products."""
    return rows if len(rows) <= rows.shape[1] else root_of(rows.T @ rows)


def stacked(roots: Sequence[Array]) -> Array:
    """Padded to one height with rows of zeros."""
    stack = np.zeros((len(roots), max(map(len, roots)), roots[0].shape[1]))
    for place, root in enumerate(roots):
        stack[place, : len(root)] = root
    return stack
