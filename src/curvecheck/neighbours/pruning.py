"""Leaving out the rows that the triangle inequality puts too far away to matter."""

import numpy as np

from curvecheck.core.types import Array
from curvecheck.neighbours.distances import Euclidean, Space
from curvecheck.neighbours.ranks import Block, Pairs

_LEAST_ROWS = 2000


def can_prune(space: Space) -> bool:
    return isinstance(space, Euclidean) and space.n >= _LEAST_ROWS


def huddles(space: Space, rows: Array, size: int) -> list[Array]:
    """The rows in groups of at most ``size`` that are close to each other."""
    assert isinstance(space, Euclidean)
    pivots = np.random.default_rng(0).choice(rows, min(len(rows) // size + 1, 1000), replace=False)
    parts = np.array_split(rows, len(rows) // 1000 + 1)
    nearest = np.concatenate([space.between(part, pivots).argmin(axis=1) for part in parts])
    order = np.argsort(nearest, kind="stable")
    groups = np.split(rows[order], np.flatnonzero(np.diff(nearest[order])) + 1)
    return [part for group in groups for part in np.array_split(group, -(-len(group) // size))]


def pays(space: Space, groups: list[Array], k: int) -> bool:
    """Whether the k nearest can be found among few rows, for some of the largest huddles."""
    tried = sorted(groups, key=len)[len(groups) // 2 :][:: len(groups) // 8 + 1]
    return any(_columns(space, rows, k, []) is not None for rows in tried)


def pruned_block(space: Space, rows: Array, k: int, wanted: list[Pairs]) -> Block:
    """Holds each row's k nearest, its wanted cells, and all that are as near as one of those."""
    if not can_prune(space) or (columns := _columns(space, rows, k, wanted)) is None:
        return Block.of(space, rows)
    assert isinstance(space, Euclidean)
    squared = space.between(rows, columns)
    squared[np.arange(len(rows)), columns.searchsorted(rows)] = np.inf
    return Block(space, rows, squared, columns)


def _columns(space: Space, rows: Array, k: int, wanted: list[Pairs]) -> Array | None:
    """None if most are needed."""
    assert isinstance(space, Euclidean)
    reach = np.zeros(len(rows))
    among = space.between(rows, rows)
    if k:
        if len(rows) <= k:
            return None
        reach = np.partition(among, k, axis=1)[:, k]
    for pairs in wanted:
        squared = space.paired(rows[pairs.row], pairs.column)
        starts = np.searchsorted(pairs.row, np.arange(len(rows)))
        reach = np.maximum(reach, np.maximum.reduceat(squared, starts))

    middle = rows[[among.sum(axis=1).argmin()]]
    from_middle = space.between(middle, slice(None))[0]
    radius = (_above(space, middle, from_middle[rows]) + _above(space, rows, reach)).max()
    columns = np.flatnonzero(from_middle <= _above(space, middle, radius**2) ** 2)
    return columns if 2 * len(columns) <= space.n else None


def _above(space: Space, rows: Array, squared: Array) -> Array:
    """A distance beyond any that rounding could tie with these."""
    return np.asarray(np.sqrt(np.abs(squared) + 8 * space.tolerance(rows, squared)))
