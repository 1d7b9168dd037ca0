"""First guesses at the shape of the bulk, from which the MCD search sets out.

After Hubert, Rousseeuw and Verdonck (2012), Journal of Computational and Graphical Statistics 21.
"""

import numpy as np
from scipy.special import ndtri

from curvecheck.core.algebra import as_divisor, squared_norms
from curvecheck.core.blocks import row_blocks
from curvecheck.core.types import Array
from curvecheck.summaries.distribution import mid_ranks
from curvecheck.summaries.medians import median

_MOST_PAIRED_COLUMNS = 60


def starting_distances(z: Array, thorough: bool) -> Array:
    """For each start, every row's squared distance from it. Columns of z are standardised."""
    shapes = _shapes(z) + (_costly_shapes(z) if thorough else [])
    axes = np.linalg.eigh(np.stack(shapes))[1]
    # Only a guess's axes are trusted; centre and scale along each are estimated afresh.
    scores = np.swapaxes(axes, 1, 2) @ z.T
    scores -= median(scores)[..., None]
    scores **= 2
    distances = (scores / np.maximum(median(scores), 1e-20)[..., None]).sum(axis=1)
    return np.asarray(distances)


def _shapes(z: Array) -> list[Array]:
    norms = squared_norms(z)
    signs = z / np.sqrt(np.maximum(norms, 1e-300))[:, None]
    inner = z[norms <= median(norms)]
    return [signs.T @ signs, inner.T @ inner]


def _costly_shapes(z: Array) -> list[Array]:
    ranks = np.empty(z.shape[::-1])
    for column, order in enumerate(np.argsort(z.T, axis=1)):  # ties share their mean rank
        ranks[column][order] = mid_ranks(z[order, column])
    shapes = list(map(_correlation, (np.tanh(z), ranks.T, ndtri(ranks.T))))
    return [*shapes, _pairwise(z)] if z.shape[1] <= _MOST_PAIRED_COLUMNS else shapes


def _correlation(values: Array) -> Array:
    deviations = values - values.mean(axis=0)
    scaled = deviations / np.maximum(np.linalg.norm(deviations, axis=0), 1e-300)
    return np.asarray(scaled.T @ scaled)


def _pairwise(z: Array) -> Array:
    """Gnanadesikan and Kettenring's covariances, from the spreads of sums and differences."""
    # Single precision is fine for a guess, and halves the cost of d²/2 pairs of medians.
    columns, shape = np.array(z.T.clip(-1e15, 1e15), np.float32, order="C"), np.eye(z.shape[1])
    first, second = np.triu_indices(z.shape[1], 1)
    for pairs in row_blocks(len(first), len(z), 2**16):
        a, b = columns[first[pairs]], columns[second[pairs]]
        together, apart = median((a + b) ** 2), median((a - b) ** 2)
        shape[second[pairs], first[pairs]] = (together - apart) / as_divisor(together + apart)
    return shape + np.tril(shape, -1).T
