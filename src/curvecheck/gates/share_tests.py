"""Tests of whether some kind of row is more, or less, common in the batch than in the reference."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import special

from curvecheck.core.types import Array, Name
from curvecheck.core.words import percent
from curvecheck.gates.evidence import Finding, Tests


@dataclass(frozen=True)
class Share:
    """``count`` of ``size`` batch rows, against ``before`` of ``size_before`` in the reference."""

    column: Name | None
    what: str
    count: float
    size: int
    before: float
    size_before: int
    rows: Callable[[], Sequence[Any]] = tuple


def share_tests(
    check: str, group: Any, shares: Sequence[Share], tolerance: float, two_sided: bool = False
) -> Tests:
    """The tolerance is in standard deviations of a 0/1 column: Cohen's h."""
    shares = [share for share in shares if share.size and share.size_before]
    if not shares:
        return Tests(check, group, np.empty(0), lambda *_: Finding(None, ""))
    counts = [(s.count, s.size, s.before, s.size_before) for s in shares]
    count, size, before, size_before = np.array(counts, float).T
    angle = np.arcsin(np.sqrt(before / size_before))
    low, high = (np.sin((angle + side * tolerance / 2).clip(0, np.pi / 2)) ** 2 for side in (-1, 1))
    pvalues = _excess_pvalue(count, size, high * size_before, size_before)
    if two_sided:
        fewer = _excess_pvalue(size - count, size, (1 - low) * size_before, size_before)
        pvalues = np.minimum(1, 2 * np.minimum(pvalues, fewer))

    def describe(i: int, level: float) -> Finding:
        now, then, x, m = count[i] / size[i], before[i] / size_before[i], count[i], size[i]
        lower = special.betaincinv(x, m - x + 1, level / 2) if x else 0.0
        upper = special.betaincinv(x + 1, m - x, 1 - level / 2) if x < m else 1.0
        limit = high[i] if now > then else low[i]
        shown = [percent(float(f"{share:.3g}")) for share in (now, lower, upper, then, limit)]
        message = (
            f"{shares[i].what} in {shown[0]} of rows (interval {shown[1]} to {shown[2]}), "
            f"{'up' if now > then else 'down'} from {shown[3]}; the limit is {shown[4]}"
        )
        rows = shares[i].rows() if now > then else ()
        return Finding(
            shares[i].column, message, now - then, lower - then, upper - then, limit - then, rows
        )

    return Tests(check, group, pvalues, describe)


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
