"""P-values for new rows, from the scores of reference rows that were each held out of the fit."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array

_EXACT_RANKS, _THINNED_RANKS = 200, 300
_STEP = 1.01
_GROSS = 6


@dataclass(frozen=True)
class HeldOut:
    """Of ``n`` reference scores, ``at_or_above`` reach each of the ascending ``scores``.

    Past ``edge``, the largest score that is not gross, a Pareto tail takes over. It is fitted to
    the top ``k``, whose logarithms exceed that of ``threshold`` by ``log_excess`` in all.
    """

    n: int
    scores: Array
    at_or_above: Array
    edge: float
    k: int
    threshold: float
    log_excess: float

    @classmethod
    def of(cls, scores: Array, sound: Array) -> HeldOut:
        """Scores are rounded up, so that a row's cells cannot be worked out from its score."""
        scored = np.isfinite(scores)
        rounded = _STEP ** np.ceil(np.log(np.maximum(scores, 1e-9)) / np.log(_STEP))
        ascending, is_sound = np.sort(rounded[scored]), sound & scored
        n = len(ascending)
        ranks = np.append(
            np.arange(_EXACT_RANKS),
            np.geomspace(_EXACT_RANKS, max(n, _EXACT_RANKS), _THINNED_RANKS),
        )
        knots = np.unique(ascending[n - 1 - np.minimum(ranks.astype(int), n - 1)])
        sound = np.maximum(np.sort(rounded[is_sound]), 1)
        k = int(np.ceil(np.sqrt(len(sound))))
        threshold = sound[max(-k - 1, -len(sound))]
        # Tied top scores would make the tail vanish; no real tail is thinner than this.
        excess = max(np.log(sound[-k:] / threshold).sum(), 0.02 * k)
        return cls(n, knots, n - ascending.searchsorted(knots), sound[-1], k, threshold, excess)

    def pvalues(self, score: Array) -> Array:
        """The conformal p-value (Bates et al. 2023), interpolated between reference scores."""
        ranked = np.interp(score, self.scores, self.at_or_above, left=self.n + 1) / (self.n + 1)
        beyond = np.flatnonzero(score > self.edge)
        fall = (1 + np.log(score[beyond] / self.threshold) / self.log_excess) ** -self.k
        ranked[beyond] = np.minimum(ranked[beyond], (self.k + 1) / (self.n + 1) * fall)
        return np.asarray(ranked)

    def is_gross(self, score: Array) -> Array:
        """An extrapolated p-value alone is too rough to fail a batch on."""
        return np.asarray(score > _GROSS * self.edge)
