"""The minimum covariance determinant: the h rows whose covariance is the tightest."""

import functools

import numpy as np

from curvecheck.core.algebra import as_divisor, column_max, squared_norms
from curvecheck.core.blocks import map_blocks, row_blocks, single_threaded_blas
from curvecheck.core.types import Array
from curvecheck.core.whitening import full_whitener
from curvecheck.robust.mcd_starts import starting_distances
from curvecheck.summaries.moments import Moments
from curvecheck.tables.keys import canonical_order, evenly_spaced, projection

LEAST_VARIANCE = 1e-12
"""Added to standardised variances, so that an exact fit can still be inverted."""
_SEARCHED_ROWS = 1500
_MOST_STEPS = 200
_SMALL_TABLE_CELLS = 1500
_ELEMENTAL_STARTS, _FINALISTS = 60, 8
_CONVERGED, _HOPELESS = 1e-6, 30
_FARTHEST = 1e100


def half_size(n: int, d: int) -> int:
    """The h that tolerates the most outliers."""
    return (n + d + 1) // 2


def mcd_support(z: Array, h: int, sample: Array | None = None) -> Array:
    """Which h rows form the MCD, whatever their order. Columns of z are robustly standardised.

    The search sets out from among the rows at ``sample``, if the caller has drawn one.
    """
    n, d = z.shape
    size = searched_size(d)
    whole = n <= size
    if whole:
        taken = np.arange(n)
    elif sample is not None and len(sample) > size:
        taken = sample[spread_rows(z[sample], size)]
    else:
        taken = spread_rows(z, size)
    taken = taken[canonical_order(z[taken])]
    with single_threaded_blas():
        best = taken[search(z[taken], h if whole else -(-h * size // n))]
        if not whole:
            return _concentrate_all(z, h, best)
    support = np.zeros(n, bool)
    support[best] = True
    return support


def spread_rows(values: Array, size: int) -> Array:
    """A sample that is the same whatever the rows' order, the columns' order or their units."""
    moments = Moments.of(values, diagonal=True)
    spread = as_divisor(np.sqrt(moments.squares / moments.n))
    traits = np.nan_to_num((column_max(values) - moments.mean) / spread, posinf=0)
    return evenly_spaced(projection(values, moments.mean, spread, traits), size)


def searched_size(d: int) -> int:
    return max(_SEARCHED_ROWS, 10 * d)


def search(z: Array, h: int, thorough: bool = True) -> Array:
    """Concentration steps from every start at once; the positions of the best end point's rows.

    Rows must be in canonical order. Few starts are enough to find an exact fit.
    """
    n, d = z.shape
    z = np.ascontiguousarray(z.clip(-_FARTHEST, _FARTHEST))
    subsets = _nearest(starting_distances(z, thorough), h)
    if thorough and z.size <= _SMALL_TABLE_CELLS and d > 1:
        # Small tables have many local minima, and random starts cost next to nothing there.
        elemental = _random_subsets(n, d + 1)
        for _ in range(3):
            logdets, distances = _step(z, elemental)
            elemental = _nearest(distances, h)
        subsets = np.concatenate([subsets, elemental[np.argsort(logdets)[:_FINALISTS]]])
    best, least, previous = subsets[0], np.inf, np.full(len(subsets), np.inf)
    for _ in range(_MOST_STEPS):
        logdets, distances = _step(z, subsets)
        if logdets.min() < least - 1e-9:
            best, least = subsets[logdets.argmin()], logdets.min()
        # Steps shrink, so a start that trails by many times its last step will not catch up.
        gains = previous - logdets
        improving = (gains > 1e-9) & (logdets - _HOPELESS * gains < least)
        if not improving.any():
            break
        subsets, previous = _nearest(distances[improving], h), logdets[improving]
    return np.sort(best)


@functools.lru_cache(maxsize=16)
def _random_subsets(n: int, size: int) -> Array:
    return np.random.default_rng(0).random((_ELEMENTAL_STARTS, n)).argsort(axis=1)[:, :size]


def _nearest(distances: Array, h: int) -> Array:
    # Rounded, so that the last bit of a distance does not decide between tied rows.
    return np.argpartition(np.minimum(distances, 1e38).astype(np.float32), h - 1, axis=-1)[..., :h]


def _step(z: Array, subsets: Array) -> tuple[Array, Array]:
    """Each subset's log-determinant, and every row's squared distance under it."""
    rows = z.take(subsets, axis=0)
    means = (np.ones(subsets.shape[1]) @ rows)[:, None] / subsets.shape[1]
    rows -= means
    logdets, whiteners = _ridged_whitener(np.swapaxes(rows, 1, 2) @ rows / (subsets.shape[1] - 1))
    # One product for all subsets, with the rows along the last axis, where NumPy is fastest.
    axes = np.swapaxes(whiteners, 1, 2)
    scores = (axes.reshape(-1, z.shape[1]) @ z.T).reshape(*axes.shape[:2], -1)
    scores -= axes @ np.swapaxes(means, 1, 2)
    return logdets, np.einsum("sji,sji->si", scores, scores)


def _ridged_whitener(covariances: Array) -> tuple[Array, Array]:
    """``full_whitener`` of standardised covariances, which may be singular."""
    d = covariances.shape[-1]
    return full_whitener(covariances + np.eye(d) * (1e-13 * d * covariances + LEAST_VARIANCE))


def squared_distances(z: Array, center: Array, whitener: Array) -> Array:
    def of_block(rows: slice) -> Array:
        scores = (z[rows] - center) @ whitener
        return squared_norms(scores)

    return np.concatenate(list(map_blocks(of_block, row_blocks(len(z), z.shape[1], 2**17))))


class _Subset:
    """The sums of a set of rows, updated only for those that enter or leave."""

    def __init__(self, d: int) -> None:
        self.n, self.sums, self.products = 0, np.zeros(d), np.zeros((d, d))

    def change(self, z: Array, rows: Array, sign: int) -> None:
        for block in row_blocks(len(rows), z.shape[1]):
            part = z[rows[block]]
            self.n += sign * len(part)
            self.sums += sign * (np.ones(len(part)) @ part)
            self.products += sign * (part.T @ part)

    def distances(self, z: Array) -> tuple[float, Array]:
        mean = self.sums / self.n
        scatter = self.products - self.n * np.outer(mean, mean)
        logdet, whitener = _ridged_whitener(scatter / (self.n - 1))
        return float(logdet), squared_distances(z, mean, whitener)

    def keep_nearest(self, z: Array, members: Array, distances: Array, size: int) -> Array:
        inside = np.zeros(len(z), bool)
        inside[np.argpartition(distances, size - 1)[:size]] = True
        self.change(z, np.flatnonzero(inside & ~members), 1)
        self.change(z, np.flatnonzero(members & ~inside), -1)
        return inside


def _concentrate_all(z: Array, h: int, start: Array) -> Array:
    """Steps on all rows. Between full passes only the rows near the boundary are looked at."""
    n = len(z)
    subset, members = _Subset(z.shape[1]), np.zeros(n, bool)
    members[start] = True
    subset.change(z, start, 1)
    previous = np.inf
    for full_pass in range(_MOST_STEPS):
        logdet, distances = subset.distances(z)
        members = subset.keep_nearest(z, members, distances, h)
        if previous - logdet < 100 * _CONVERGED:
            break
        if not full_pass:  # that log-determinant was the sample's
            continue
        previous = logdet
        ranks = [max(0, h - n // 16), min(n - 1, h + n // 16)]
        low, high = np.partition(distances, ranks)[ranks]
        near = np.flatnonzero((distances >= low) & (distances <= high))
        edge, inside, last = z[near], members[near], np.inf
        for _ in range(_MOST_STEPS):
            logdet, distances = subset.distances(edge)
            if last - logdet < _CONVERGED:
                break
            inside, last = subset.keep_nearest(edge, inside, distances, int(inside.sum())), logdet
        members[near], previous = inside, logdet
    return members
