"""P-values for sizes far beyond the others of their kind, such as a cell's gap from its median."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.privacy import LEAST_ROWS
from curvecheck.core.types import Array

_LEAST_EXCESS = 0.1


@dataclass(frozen=True)
class LognormalTail:
    """For each kind of size, a ``share`` lie above ``threshold``, by ``log_excess`` on average on a
    log scale, as judged from ``weight`` rows."""

    threshold: Array
    share: Array
    log_excess: Array
    weight: Array

    @classmethod
    def fit(cls, kinds: Sequence[Array]) -> LognormalTail:
        """From the top √n of each kind, in descending order, of which ``can_fit`` holds."""
        threshold, share, log_excess, k = np.array(list(map(_fit_one, kinds))).T
        # No kind is taken to be thinner-tailed than the typical one, which steadies the fits.
        typical = max(_LEAST_EXCESS, np.median(log_excess))
        weight = k * (max(2, np.sqrt(len(kinds)) / 4) if len(kinds) > 2 else 1)
        return cls(threshold, share, np.maximum(log_excess, typical), weight)

    @staticmethod
    def can_fit(sizes: Array) -> bool:
        return bool(np.count_nonzero(sizes) >= LEAST_ROWS)

    @property
    def reach(self) -> Array:
        """Smaller sizes are not worth a p-value."""
        return np.asarray(self.threshold * np.exp(np.minimum(4 * self.log_excess, 100)))

    def pvalues(self, sizes: Array) -> Array:
        """Of sizes with a column for each kind. Student's t allows for the error of the fit."""
        start = -special.ndtri(self.share)
        normal_excess = np.exp(-(start**2) / 2) / np.sqrt(2 * np.pi) / self.share - start
        excess = np.log(np.fmax(sizes / self.threshold, 1)) * normal_excess / self.log_excess
        return np.asarray(special.stdtr(self.weight, -start - excess))


def _fit_one(descending: Array) -> tuple[float, float, float, int]:
    k = min(int(np.ceil(np.sqrt(len(descending)))), int(np.count_nonzero(descending)) - 1)
    # The very largest may be the wild ones, so they only count as being large.
    censored = 1 + k // 10
    excess = np.log(np.minimum(descending[:k], descending[censored]) / descending[k]).sum()
    # The threshold may be saved, so it must be no one row's size.
    around = descending[k - 2 : k + 3]
    threshold = np.exp(np.log(around[around > 0]).mean())
    return threshold, (k + 1) / len(descending), excess / (k - censored), k
