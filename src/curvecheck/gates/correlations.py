"""Tests of whether each pair's rank correlation changed by more than the tolerance."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import special

from curvecheck.core.types import Name
from curvecheck.core.words import column_label
from curvecheck.gates.evidence import LEAST_ROWS, Finding, Tests
from curvecheck.summaries.distribution import Distribution

# Spearman's z has variance 1.06/(n − 3) for normal data, and more when tails move together.
_RANK_VARIANCE = 1.4


def correlation_tests(
    group: Any,
    columns: Sequence[Name],
    batch: Distribution,
    reference: Distribution,
    tolerance: float,
) -> Tests:
    """Fisher's z, with the gap first narrowed by the tolerance."""
    places, sides = np.array(reference.correlated, int), (batch, reference)
    first, second = np.triu_indices(len(places), 1)
    sizes = np.array([s.present[places[first]] * s.present[places[second]] / s.n for s in sides])
    kept = sizes.min(axis=0) >= LEAST_ROWS
    first, second, sizes = first[kept], second[kept], sizes[:, kept]
    now, then = (
        side.correlation.reshape(len(places), len(places))[first, second].clip(-1, 1)
        for side in sides
    )
    error = np.sqrt((_RANK_VARIANCE / (sizes - 3)).sum(axis=0))
    # The step goes to the correlation nearer ±1, where it counts for most.
    inner, outer = np.where(np.abs(now) < np.abs(then), [now, then], [then, now])
    outer = outer + np.clip(inner - outer, -tolerance, tolerance)
    z_now, z_inner, z_outer = np.arctanh(np.clip([now, inner, outer], -0.999, 0.999))

    def describe(i: int, level: float) -> Finding:
        lower, upper = np.tanh(z_now[i] + np.array([1, -1]) * special.ndtri(level / 2) * error[i])
        a, b = columns[places[first[i]]], columns[places[second[i]]]
        message = (
            f"the correlation of {column_label(a)} and {column_label(b)} "
            f"{'rose' if now[i] > then[i] else 'fell'} from {then[i]:.2f} to {now[i]:.2f} "
            f"(interval {lower:.2f} to {upper:.2f}); the limit is ±{tolerance:g}"
        )
        return Finding(a, message, now[i] - then[i], lower - then[i], upper - then[i], tolerance)

    pvalues = 2 * special.ndtr(-np.abs(z_outer - z_inner) / error)
    return Tests("correlation", group, pvalues, describe)
