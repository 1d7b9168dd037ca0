"""UMAP's fuzzy graph of the data, and a map's cross-entropy against it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import xlogy

from curvecheck.core.types import Array
from curvecheck.neighbours.ranks import Block, Pairs, padded

# Map weights are 1/(1 + a·distance^2b), with umap-learn's values for its default min_dist of 0.1.
_A, _B = 1.5769434603, 0.8950608779
_LEAST_ODDS = 1e-6


@dataclass(frozen=True)
class FuzzyGraph:
    """Row i gives weight exp(−(distance − rho)/sigma) to rows within its squared ``radius``.

    Rows within ``slack`` of the radius tie, and each has ``share`` of that weight.
    """

    rho: Array
    sigma: Array
    radius: Array
    slack: Array
    share: Array

    @classmethod
    def fit(cls, block: Block, k: int) -> FuzzyGraph:
        """As in umap-learn, a row counts as the first of its own k neighbours."""
        others = max(1, k - 1)
        pairs = block.nearest(others)
        values = block.squared[pairs]
        near = np.sort(padded(values, np.bincount(pairs.row)), axis=1)[:, :others]
        radius = near[:, -1]
        slack = block.space.tolerance(block.rows, radius)
        inside = (near < (radius - slack)[:, None]).sum(axis=1)
        reached = np.bincount(pairs.row, values <= (radius + slack)[pairs.row])
        share = (others - inside) / (reached - inside)
        positive = near > block.space.tolerance(block.rows, np.zeros(len(near)))[:, None]
        distances = np.sqrt(np.where(positive, near, 0))
        rho = distances[np.arange(len(near)), positive.argmax(axis=1)]
        gaps = np.maximum(distances - rho[:, None], 0)
        floor = np.maximum(1e-3 * distances.mean(axis=1), 1e-150)
        low, high = np.log(floor), np.log(floor) + 20
        for _ in range(40):
            middle = (low + high) / 2
            too_wide = np.exp(-gaps / np.exp(middle)[:, None]).sum(axis=1) > np.log2(others + 1)
            low, high = np.where(too_wide, low, middle), np.where(too_wide, middle, high)
        return cls(rho, np.where(rho > 0, np.exp(high), np.inf), radius, slack, share)

    def edges(self, block: Block) -> tuple[Pairs, Array]:
        """The block's cells with weight in B = A + A' − A∘A', and those weights."""
        reach = self.radius + self.slack
        linked = (block.squared <= reach[block.rows, None]) | (block.squared <= reach)
        pairs = Pairs(*np.divmod(np.flatnonzero(linked), len(reach)))
        squared = np.maximum(block.squared[pairs], 0)

        def weight(i: Array) -> Array:
            member = np.where(
                squared < self.radius[i] - self.slack[i], 1, self.share[i] * (squared <= reach[i])
            )
            return np.asarray(
                member * np.exp(-np.maximum(np.sqrt(squared) - self.rho[i], 0) / self.sigma[i])
            )

        out, back = weight(block.rows[pairs.row]), weight(pairs.column)
        return pairs, np.minimum(out + back - out * back, 1)


def entropy_terms(pairs: Pairs, weights: Array, squared: Array) -> Array:
    """For each row: its cross-entropy, then the sums that give the chance level.

    ``squared`` has zeros for the rows themselves.
    """
    b = len(squared)
    log_odds = np.log(np.maximum(squared, (_LEAST_ODDS / _A) ** (1 / _B)))
    log_odds *= _B
    log_odds += np.log(_A)
    apart = np.log1p(np.exp(-log_odds)).sum(axis=1) - np.log1p(1 / _LEAST_ODDS)
    own = np.bincount(pairs.row, xlogy(weights, weights) + xlogy(1 - weights, 1 - weights), b)
    entropy = own + apart + np.bincount(pairs.row, weights * log_odds[pairs], b)
    odds = log_odds.sum(axis=1) - np.log(_LEAST_ODDS)
    return np.column_stack([entropy, own + apart, np.bincount(pairs.row, weights, b), odds])


def cross_entropy(terms: Array, n: int) -> tuple[Array, float]:
    entropy, unlinked, weight, odds = terms.T
    return np.maximum(entropy, 0), float(unlinked.mean() + weight.mean() * odds.mean() / (n - 1))
