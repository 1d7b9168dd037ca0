"""A p-value on the scale of a squared Mahalanobis distance."""

import functools

import numpy as np
from scipy import special

from curvecheck.core.types import Array

_NORMAL_SCORES = np.linspace(-8, 37, 451)


def as_score(pvalue: Array, dimensions: int) -> Array:
    """The χ² value with this upper tail; infinite for a p-value of zero."""
    roots = np.interp(-special.ndtri(pvalue), _NORMAL_SCORES, _cube_roots(dimensions))
    return np.where(pvalue == 0, np.inf, roots * roots * roots)


@functools.lru_cache(maxsize=64)
def _cube_roots(dimensions: int) -> Array:
    """These are nearly linear in the normal score, so a table of them is exact to four digits."""
    return np.asarray(np.cbrt(special.chdtri(dimensions, special.ndtr(-_NORMAL_SCORES))))
