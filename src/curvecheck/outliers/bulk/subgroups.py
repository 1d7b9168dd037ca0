"""Far clusters, as against a curve, a trend or clusters that touch."""

from __future__ import annotations

import itertools
from collections.abc import Iterator

import numpy as np

from curvecheck.core.algebra import as_divisor, squared_norms
from curvecheck.core.types import Array
from curvecheck.outliers.bulk.distance import Distance
from curvecheck.outliers.columns.plan import Plan, least_company

_CONE = 0.7
"""Seen from the bulk, a cluster's rows lie within an angle of this cosine."""

_WIDTH, _STRAYS = 0.3, 0.01
"""A valley's width beside its distance out, and the share of a cluster that may lie in it."""
_LEAST_DISTANCE = 3
_NARROWEST, _APART = 0.04, 6
"""A gap within the bulk spans this share of it, and this many of its clusters' deviations."""
_MOST_TRIED, _MOST_SEEDS, _MOST_SCANNED = 8, 300, 2000


def populations(
    distance: Distance, plan: Plan, values: Array, sampled: Array, accompanied: Array
) -> Array:
    """For each row, 0 or the number of a cluster that is far from the rows marked 0.

    The ``distance`` was fitted to the rows at ``sampled``, of which some may be ``accompanied``.
    """
    owner = np.zeros(len(values), int)
    if accompanied.any():
        points = distance.whitened(plan, values)
        for place, (direction, start) in enumerate(_far_clusters(points[sampled], accompanied), 1):
            along = points @ direction
            owner[
                (along > start) & (along**2 > _CONE**2 * squared_norms(points)) & (owner == 0)
            ] = place
    if owner.any():
        return owner
    scanned = distance.deviations(plan, values[sampled[:_MOST_SCANNED]])
    if found := _gaps_within(scanned, distance.correlations):
        direction, cuts = found
        owner = cuts.searchsorted(distance.deviations(plan, values) @ direction)
    return owner


def _gaps_within(z: Array, correlations: Array) -> tuple[Array, Array] | None:
    """Clusters in a line can pass for one wide bulk: look along each column and the main axis."""
    directions = np.column_stack([np.eye(z.shape[1]), np.linalg.eigh(correlations)[1][:, -1]])
    ordered = np.sort(np.vstack([z.T, z @ directions[:, -1]]))
    least, step = least_company(len(z)), 2 + len(z) // 500
    inner = ordered[:, least - 1 : len(z) - least + 1]
    if inner.shape[1] <= step:
        return None
    wide = inner[:, step:] - inner[:, :-step] > _NARROWEST * (inner[:, -1:] - inner[:, :1])
    for place in np.flatnonzero(wide.any(axis=1)):
        starts = least - 1 + np.flatnonzero(wide[place] & ~np.append(False, wide[place, :-1]))
        if len(cuts := _clear_cuts(ordered[place], starts + step, step, least)):
            return directions[:, place], cuts
    return None


def _clear_cuts(ordered: Array, ends: Array, step: int, least: int) -> Array:
    """The middles of the gaps before ``ends`` that are much wider than the clusters beside them."""
    clusters = [run[step:-step] for run in np.split(ordered, ends) if len(run) >= least]
    cuts = [
        (low[-1] + high[0]) / 2
        for low, high in itertools.pairwise(filter(len, clusters))
        if _is_measured(low)
        and _is_measured(high)
        and high[0] - low[-1] > _APART * max(low.std(), high.std())
        and np.count_nonzero((ordered > low[-1]) & (ordered < high[0])) <= 3 * step
    ]
    return np.array(cuts)


def _is_measured(ordered: Array) -> bool:
    """A few codes or price points have gaps between them too, and are no populations."""
    counts = np.unique(ordered.astype(np.float32), return_counts=True)[1]
    return bool(counts.max() <= len(ordered) / 5)


def _far_clusters(points: Array, accompanied: Array) -> Iterator[tuple[Array, float]]:
    """Among whitened rows, each cluster's direction, and the valley that parts it from the bulk."""
    least, left = least_company(len(points)), np.flatnonzero(accompanied)
    directions = points / as_divisor(np.linalg.norm(points, axis=1, keepdims=True))
    for _ in range(_MOST_TRIED):
        if len(left) < least:
            break
        seeds = directions[left[:_MOST_SEEDS]]
        direction = seeds[(seeds @ seeds.T > _CONE).sum(axis=1).argmax()]
        for _ in range(2):
            direction = directions[left][directions[left] @ direction > _CONE].sum(axis=0)
            direction /= np.linalg.norm(direction) or 1
        in_cone = directions[left] @ direction > _CONE
        members, left, along = left[in_cone], left[~in_cone], points @ direction
        if len(members) >= least and (valley := _valley(np.sort(along), along[members])):
            yield direction, valley


def _valley(ordered: Array, members: Array) -> float | None:
    """The middle of the last wide stretch before the members that holds next to no rows."""
    edge, low, high = np.quantile(members, [0.1, 0.25, 0.75])
    between, step = ordered[(ordered > 0) & (ordered <= edge)], 1 + int(_STRAYS * len(members))
    starts, ends = between[:-step], between[step:]
    wide = (ends - starts > _WIDTH * np.maximum(ends, high - low)) & (ends > _LEAST_DISTANCE)
    return float((starts + ends)[wide][-1] / 2) if wide.any() else None
