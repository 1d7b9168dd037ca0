"""The path that a curve's standardised direction traces on a sphere as t runs over [−π, π]."""

from dataclasses import dataclass

import numpy as np

from curvecheck.core.algebra import as_divisor
from curvecheck.core.types import Array
from curvecheck.core.whitening import Whitening
from curvecheck.curves.basis import basis_matrix, grid

_LARGEST_STEP = 0.35
_MOST_HALVINGS = 50


@dataclass(frozen=True)
class Path:
    """A grid on which the direction turns only a little at each step, and the path's length."""

    t: Array
    length: float
    rank: int
    """The dimension of the space that the path lies in."""
    closeness: float
    """The norm of the mean direction: 1 for a path that stays put, 0 for one that circles."""
    directions: Array | None = None
    """The unit vector at each t, as columns, for a path in three or more dimensions."""


def covariance_root(cov: Array) -> Array:
    """R with R'R = cov, accurate whatever the columns' scales and the rank."""
    return np.asarray(Whitening.of(cov).root * (np.diag(cov) > 0))


def trace_path(root: Array) -> Path:
    """Follow the unit vector along R b(t), adding points of t wherever it turns fast.

    When one column dwarfs the rest, the vector swings through half a turn within a sliver of t,
    which a fixed grid or a quadrature misses.
    """
    t = grid(root.shape[1])
    if len(root) < 2:
        return Path(t, length=0, rank=1, closeness=1)
    directions = _directions(root, t)
    for _ in range(_MOST_HALVINGS):
        chords = np.linalg.norm(np.diff(directions, axis=1), axis=0)
        steps = 2 * np.arcsin(np.minimum(chords / 2, 1))
        wide = np.flatnonzero((steps > _LARGEST_STEP) & (np.diff(t) > 1e-14))
        if not len(wide):
            break
        middles = (t[wide] + t[wide + 1]) / 2
        t = np.insert(t, wide + 1, middles)
        directions = np.insert(directions, wide + 1, _directions(root, middles), axis=1)
    if len(root) == 2:
        # On a circle the path retraces itself, so only the arc that it covers counts.
        arc = np.ptp(np.unwrap(np.arctan2(*directions)))
        return Path(t, float(min(arc, np.pi)), rank=2, closeness=1)
    mean = directions[:, 1:] @ np.diff(t) / (2 * np.pi)
    return Path(t, float(steps.sum()), len(root), float(np.linalg.norm(mean)), directions)


def _directions(root: Array, t: Array) -> Array:
    vectors = root @ basis_matrix(t, root.shape[1])
    norms = np.linalg.norm(vectors, axis=0)
    return np.asarray(vectors / as_divisor(norms))
