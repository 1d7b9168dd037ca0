"""P-values when the batch and the reference are samples of one source."""

import numpy as np
from scipy import special

from curvecheck.core.types import Array
from curvecheck.gates.limits.quantities import BOTH, DOWN, UP


def t_pvalues(change: Array, tolerance: Array, error: Array, df: Array, side: Array) -> Array:
    """For a change of at most the tolerance."""
    size = np.where(side == BOTH, np.abs(change), side * change)
    tail = special.stdtr(df, (tolerance - size) / np.maximum(error, 1e-300))
    return np.asarray(np.minimum(1, np.where(side == BOTH, 2, 1) * tail))


def tolerated_shares(share: Array, tolerance: Array) -> tuple[Array, Array]:
    """The least and the most. A share of none, or of all, has no tolerance."""
    angle = np.arcsin(np.sqrt(share))
    step = np.where((share > 0) & (share < 1), tolerance / 2, 0)
    low, high = (np.sin((angle + side * step).clip(0, np.pi / 2)) ** 2 for side in (-1, 1))
    return low, high


def share_pvalues(
    count: Array, size: Array, before: Array, size_before: Array, tolerance: Array, side: Array
) -> Array:
    low, high = tolerated_shares(before / size_before, tolerance)
    more = _excess_pvalue(count, size, high * size_before, size_before)
    fewer = _excess_pvalue(size - count, size, (1 - low) * size_before, size_before)
    either = np.minimum(1, 2 * np.minimum(more, fewer))
    return np.select([side == UP, side == DOWN], [more, fewer], either)


def _excess_pvalue(count: Array, size: Array, before: Array, size_before: Array) -> Array:
    """Fisher's one-sided test, in which the reference's share is uncertain too.

    By the signed root of the likelihood ratio with a continuity correction, which takes
    fractional counts.
    """
    count, before = np.maximum(count - 0.5, 0), np.minimum(before + 0.5, size_before)
    pooled = (count + before) / (size + size_before)
    cells = (
        (count, size * pooled),
        (size - count, size * (1 - pooled)),
        (before, size_before * pooled),
        (size_before - before, size_before * (1 - pooled)),
    )
    deviance = 2 * np.sum([special.rel_entr(*cell) for cell in cells], axis=0)
    higher = count / size > before / size_before
    return np.where(higher, special.ndtr(-np.sqrt(np.maximum(deviance, 0))), 1)
