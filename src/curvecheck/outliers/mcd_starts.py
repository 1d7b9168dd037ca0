"""First guesses at the shape of the bulk, from which the MCD search sets out.

After Hubert, Rousseeuw and Verdonck (2012), Journal of Computational and Graphical Statistics 21.
"""

import numpy as np
from scipy.special import ndtri

from curvecheck.core.algebra import squared_norms
from curvecheck.core.blocks import row_blocks
from curvecheck.core.types import Array
from curvecheck.summaries.distribution import mid_ranks
from curvecheck.summaries.robust import median

_MOST_PAIRED_COLUMNS = 60


def starting_distances(z: Array) -> Array:
    """For each start, every row's squared distance from it. Columns of z are standardised."""
    axes = np.linalg.eigh(np.stack(_shapes(z)))[1]
    # Only a guess's axes are trusted; centre and scale along each are estimated afresh.
    scores = np.swapaxes(axes, 1, 2) @ z.T
    scores -= median(scores)[..., None]
    scores **= 2
    distances = (scores / np.maximum(median(scores), 1e-20)[..., None]).sum(axis=1)
    return np.asarray(distances)


def _shapes(z: Array) -> list[Array]:
    n, d = z.shape
    order = np.argsort(z.T, axis=1)
    ordered = np.take_along_axis(z.T, order, axis=1)
    ranks = np.empty((d, n))
    for column, values in enumerate(ordered):  # ties share their mean rank
        ranks[column, order[column]] = mid_ranks(values)
    shares = ranks.T
    norms = squared_norms(z)
    signs = z / np.sqrt(np.maximum(norms, 1e-300))[:, None]
    inner = z[norms <= median(norms)]
    shapes = [
        *map(_correlation, (np.tanh(z), shares, ndtri(shares))),
        signs.T @ signs,
        inner.T @ inner,
    ]
    return [*shapes, _pairwise(z)] if d <= _MOST_PAIRED_COLUMNS else shapes


def _correlation(values: Array) -> Array:
    deviations = values - values.mean(axis=0)
    scaled = deviations / np.maximum(np.linalg.norm(deviations, axis=0), 1e-300)
    return np.asarray(scaled.T @ scaled)


def _pairwise(z: Array) -> Array:
    """Gnanadesikan and Kettenring's covariances, from the spreads of sums and differences."""
    columns, shape = np.ascontiguousarray(z.T), np.eye(z.shape[1])
    first, second = np.triu_indices(z.shape[1], 1)
    for pairs in row_blocks(len(first), len(z), 2**16):
        a, b = columns[first[pairs]], columns[second[pairs]]
        together, apart = median((a + b) ** 2), median((a - b) ** 2)
        shape[second[pairs], first[pairs]] = (together - apart) / np.maximum(
            together + apart, 1e-300
        )
    return shape + np.tril(shape, -1).T
