"""P-values for new rows, from the scores of reference rows that were each held out of the fit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array

_EXACT_RANKS, _THINNED_RANKS = 200, 300


@dataclass(frozen=True)
class HeldOut:
    """Of ``n`` reference scores, ``at_or_above`` reach each of the ascending ``scores``.

    Past ``edge``, the largest score that is not gross, a Pareto tail takes over. It is fitted to
    the top ``k``, whose logarithms exceed that of ``threshold`` by ``log_excess`` in all.
    """

    n: int
    scores: Array
    at_or_above: Array
    n_gross: int
    edge: float
    k: int
    threshold: float
    log_excess: float

    @classmethod
    def of(cls, scores: Array, n_gross: int) -> HeldOut:
        ascending = np.sort(scores)
        n = len(ascending)
        ranks = np.append(
            np.arange(_EXACT_RANKS),
            np.geomspace(_EXACT_RANKS, max(n, _EXACT_RANKS), _THINNED_RANKS),
        )
        knots = np.unique(ascending[n - 1 - np.minimum(ranks.astype(int), n - 1)])
        sound = np.maximum(ascending[: n - n_gross], 1)
        k = int(np.ceil(np.sqrt(len(sound))))
        threshold = sound[-k - 1]
        # Tied top scores would make the tail vanish; no real tail is thinner than this.
        excess = max(np.log(sound[-k:] / threshold).sum(), 0.02 * k)
        return cls(
            n, knots, n - ascending.searchsorted(knots), n_gross, sound[-1], k, threshold, excess
        )

    def pvalues(self, score: Array) -> Array:
        """The conformal p-value (Bates et al. 2023), interpolated between reference scores."""
        ranked = np.interp(score, self.scores, self.at_or_above, left=self.n + 1) / (self.n + 1)
        beyond = np.flatnonzero(score > self.edge)
        fall = (1 + np.log(score[beyond] / self.threshold) / self.log_excess) ** -self.k
        ranked[beyond] = np.minimum(ranked[beyond], (self.k + 1) / (self.n + 1) * fall)
        return np.asarray(ranked)
