"""P-values adjusted for their number.

These agree with statsmodels' ``multipletests``, whose import alone takes longer than most calls.
"""

import numpy as np

from curvecheck.core.types import Array


def holm(pvalues: Array, n_tests: int | None = None) -> Array:
    """Controls the chance of any false finding. Tests not listed have larger p-values."""
    order = np.argsort(pvalues)
    remaining = (n_tests or len(pvalues)) - np.arange(len(pvalues))
    return _unsorted(np.maximum.accumulate(pvalues[order] * remaining), order)


def benjamini_hochberg(pvalues: Array, n_tests: int | None = None) -> Array:
    """Controls the expected share of false findings. Tests not listed have larger p-values."""
    order = np.argsort(pvalues)
    scaled = pvalues[order] * (n_tests or len(pvalues)) / np.arange(1, len(pvalues) + 1)
    return _unsorted(np.minimum.accumulate(scaled[::-1])[::-1], order)


def _unsorted(adjusted: Array, order: Array) -> Array:
    restored = np.empty(len(order))
    restored[order] = np.minimum(adjusted, 1)
    return restored
