"""Rows in company: they stand out together, so they are a part of the table and no outliers."""

import numpy as np

from curvecheck.core.algebra import squared_norms
from curvecheck.core.types import Array
from curvecheck.neighbours.nearest import nearest
from curvecheck.outliers.columns.plan import COMPANY_SHARE, LEAST_COMPANY, least_company

_SURPRISE_SHARE, _MOST_SURPRISING = 1 / 3, 1e-9
_SCATTERED = 1 / 3
_PROBES = 100


def in_company(points: Array, pvalue: Array, suspects: Array) -> Array:
    """Which of the ``suspects`` have company; none, unless enough have. Rows are in random order.

    A row has if half of its neighbours are at least a third as surprising, in log p, and they are
    not just scattered over the same empty space.
    """
    rows, anchors = np.flatnonzero(suspects), points[: int(LEAST_COMPANY / COMPANY_SHARE)]
    near = nearest(points[rows], anchors, LEAST_COMPANY)
    limit = np.maximum(pvalue[rows], _MOST_SURPRISING) ** _SURPRISE_SHARE
    alike = pvalue[near] <= limit[:, None]
    # Close by is within a part of the row's own distance out, or within the table's usual width.
    reach = np.maximum(
        _SCATTERED**2 * squared_norms(points[rows]), 4 * np.median(squared_norms(anchors))
    )
    close = np.array([squared_norms(points[rows] - anchors[each]) <= reach for each in near.T]).T
    accompanied = np.zeros(len(points), bool)
    accompanied[rows] = (alike.mean(axis=1) >= 0.5) & (close.mean(axis=1) >= 0.5)
    if accompanied.sum() >= least_company(len(points)) / 4:
        return accompanied
    return np.asarray(suspects & _blend_in(points, suspects))


def _blend_in(points: Array, suspects: Array) -> bool:
    """Whether the suspects have rows as near as most others do, so that they only break a
    relation that mostly holds."""

    def spacings(marked: Array) -> Array:
        probes = points[np.flatnonzero(marked)[:_PROBES]]
        return np.asarray(
            squared_norms(probes[:, None] - points[nearest(probes, points, 2)]).max(axis=1)
        )

    return not suspects.all() and bool(
        np.median(spacings(suspects)) <= np.quantile(spacings(~suspects), 2 / 3)
    )
