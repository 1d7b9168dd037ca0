"""t-SNE's gradient with the repulsion summed over all pairs, as an objective for openTSNE.

A compiled loop over every pair beats the Barnes-Hut tree until there are many thousands of rows.
"""

from functools import cache
from itertools import pairwise
from typing import Any

import numpy as np
from scipy.special import xlogy

from curvecheck.core.algebra import squared_norms
from curvecheck.core.blocks import map_blocks
from curvecheck.core.optional import require
from curvecheck.core.types import Array

_ZERO, _ONE = np.float32(0), np.float32(1)


def exact_gradient(
    z: Array, affinities: Any, *, n_jobs: int, should_eval_error: bool, **_: Any
) -> tuple[float, Array]:
    """The KL, if asked for, and a quarter of its gradient, for two components and ``dof=1``.

    Each row's sums are its own, so the result is the same for any number of jobs.
    """
    z, n = np.asarray(z), len(z)
    x, y = np.ascontiguousarray(z.T, np.float32)
    # Unsigned, so that the compiled loop need not allow for negative positions.
    starts, partners = affinities.indptr.astype(np.uint64), affinities.indices
    edges = starts, partners.view(f"u{partners.itemsize}"), affinities.data
    pull, push, totals = out = np.empty((n, 2)), np.empty((n, 2)), np.empty(n)
    parts = list(pairwise(n * part // n_jobs for part in range(n_jobs + 1)))
    forces = _compiled_forces()
    list(map_blocks(lambda rows: forces(x, y, edges, *rows, out), parts))
    total = totals.sum() - n
    error = _divergence(z, affinities, total) if should_eval_error else np.nan
    return error, pull - push / total


def _forces(x: Array, y: Array, edges: Any, start: int, stop: int, out: Any) -> None:
    """With w = 1/(1 + ‖Δ‖²), each row's pull Σp·w·Δ, its push Σw²·Δ, and Σw."""
    (starts, partners, affinities), (pull, push, totals) = edges, out
    for i in range(start, stop):
        pull_x = pull_y = push_x = push_y = total = _ZERO
        for edge in range(starts[i], starts[i + 1]):
            dx, dy = x[i] - x[partners[edge]], y[i] - y[partners[edge]]
            strength = affinities[edge] / (_ONE + dx * dx + dy * dy)
            pull_x += strength * dx
            pull_y += strength * dy
        for j in range(len(x)):
            dx, dy = x[i] - x[j], y[i] - y[j]
            weight = _ONE / (_ONE + dx * dx + dy * dy)
            total += weight
            push_x += weight * weight * dx
            push_y += weight * weight * dy
        pull[i, 0], pull[i, 1] = pull_x, pull_y
        push[i, 0], push[i, 1] = push_x, push_y
        totals[i] = total


@cache
def _compiled_forces() -> Any:
    return require("numba", "embed").njit(_forces, nogil=True, fastmath=True, error_model="numpy")


def _divergence(z: Array, affinities: Any, total: float) -> float:
    steps = z.repeat(np.diff(affinities.indptr), axis=0) - z[affinities.indices]
    p = affinities.data
    return float(xlogy(p, p * total * (1 + squared_norms(steps))).sum())
