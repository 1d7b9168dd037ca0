"""Far clusters, as against a curve, a trend or clusters that touch."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.algebra import as_divisor, squared_norms
from curvecheck.core.types import Array
from curvecheck.outliers.columns.plan import least_company

_CONE = 0.7
"""Seen from the bulk, a cluster's rows lie within an angle of this cosine."""

_WIDTH, _STRAYS = 0.3, 0.01
"""A valley's width beside its distance out, and the share of a cluster that may lie in it."""
_LEAST_DISTANCE = 3
_MOST_TRIED, _MOST_SEEDS = 8, 300


@dataclass(frozen=True)
class FarCluster:
    """The rows that lie about along ``direction`` from the bulk, and past ``start``."""

    direction: Array
    start: float

    def holds(self, points: Array) -> Array:
        along = points @ self.direction
        return np.asarray((along > self.start) & (along**2 > _CONE**2 * squared_norms(points)))


def far_clusters(points: Array, accompanied: Array) -> list[FarCluster]:
    """Among whitened rows, the clusters that a nearly empty valley parts from the bulk."""
    least, clusters = least_company(len(points)), []
    directions = points / as_divisor(np.linalg.norm(points, axis=1, keepdims=True))
    left = np.flatnonzero(accompanied)
    for _ in range(_MOST_TRIED):
        if len(left) < least:
            break
        seeds = directions[left[:_MOST_SEEDS]]
        direction = seeds[(seeds @ seeds.T > _CONE).sum(axis=1).argmax()]
        for _ in range(2):
            direction = directions[left][directions[left] @ direction > _CONE].sum(axis=0)
            direction /= np.linalg.norm(direction) or 1
        in_cone = directions[left] @ direction > _CONE
        members, left = left[in_cone], left[~in_cone]
        along = points @ direction
        if len(members) >= least and (valley := _valley(np.sort(along), along[members])):
            clusters.append(FarCluster(direction, valley))
    return clusters


def _valley(ordered: Array, members: Array) -> float | None:
    """The middle of the last wide stretch before the members that holds next to no rows."""
    edge, low, high = np.quantile(members, [0.1, 0.25, 0.75])
    between, step = ordered[(ordered > 0) & (ordered <= edge)], 1 + int(_STRAYS * len(members))
    starts, ends = between[:-step], between[step:]
    wide = (ends - starts > _WIDTH * np.maximum(ends, high - low)) & (ends > _LEAST_DISTANCE)
    return float((starts + ends)[wide][-1] / 2) if wide.any() else None
