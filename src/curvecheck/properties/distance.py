"""The distance law, checked without an n × n matrix."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from curvecheck.core.algebra import EPSILON, as_divisor, squared_norms
from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.properties.result import PropertyCheck, excess, judge
from curvecheck.properties.subject import Subject, read_subject
from curvecheck.summaries.moments import centre, root_sum_of_squares

_ALL_PAIRS_UP_TO = 1000


def check_distance_preservation(
    data: TableLike,
    curves: Any = None,
    *,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> PropertyCheck:
    """Check that ∫ (f_x − f_y)² dt = π‖x − y‖² for pairs of rows x and y.

    Up to 1,000 rows every pair is compared. Beyond that, every row is compared with d + 1 anchor
    rows that span the table. A point is fixed by its distances to such anchors, so this covers all
    pairs in time and memory linear in n.

    Parameters
    ----------
    data, curves, columns, id, nan_policy
        As for ``check_mean_identity``.

    Returns
    -------
    PropertyCheck
        Truthy if the error is within what rounding explains. It says where the error is largest.

    References
    ----------
    Andrews (1972), Biometrics 28, 125-136.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> cc.check_distance_preservation(iris).passed
    True
    >>> cc.check_distance_preservation(iris, 1.000001 * cc.andrews_curves(iris)).passed
    False
    """
    subject = read_subject(data, curves, columns, id, nan_policy, least_rows=2)
    error, tolerance, partner = _worst_pairs(subject)
    labels = subject.table.row_coords()["obs"]
    errors = xr.Dataset(
        {
            "error": ("obs", error),
            "tolerance": ("obs", tolerance),
            "other": ("obs", np.asarray(labels[partner])),
        },
        {"obs": labels},
    )
    return PropertyCheck(
        name="Distance law",
        statement="squared distances between curves should be π times those between rows",
        **judge(subject, errors),
    )


def _worst_pairs(subject: Subject) -> tuple[Array, Array, Array]:
    """For each row: the error, tolerance and position of the anchor that it fits worst."""
    n, d = subject.coefficients.shape
    roots = np.sqrt(subject.supplied.integration_weights(d))
    mean, rows = centre(subject.coefficients)
    anchors = np.arange(n) if n <= _ALL_PAIRS_UP_TO else _spanning_rows(rows)
    rows *= np.sqrt(np.pi)
    mean_curve, slack = mean @ subject.basis, np.sqrt(2 * np.pi) * subject.rounding

    def placed(which: Array | slice) -> Array:
        return np.asarray((subject.curves[which] - mean_curve) * roots)

    anchor_curves, anchor_rows = placed(anchors), rows[anchors]

    def worst(block: slice) -> tuple[Array, Array, Array]:
        with np.errstate(invalid="ignore", over="ignore"):
            expected, norms = _squared_distances(rows[block], anchor_rows)
            error = np.abs(_squared_distances(placed(block), anchor_curves)[0] - expected)
        arithmetic = 2 * EPSILON * (len(roots) + d) * norms
        moved = slack[block, None] + slack[anchors]
        tolerance = moved * (2 * np.sqrt(np.abs(expected) + arithmetic) + moved) + arithmetic
        ratio = excess(error, tolerance)
        is_itself = np.arange(block.start, block.stop)[:, None] == anchors
        ratio[is_itself] = -1
        pick = np.arange(len(error)), ratio.argmax(axis=1)
        return error[pick], tolerance[pick], anchors[pick[1]]

    blocks = row_blocks(n, len(roots) + len(anchors))
    error, tolerance, partner = map(np.concatenate, zip(*map_blocks(worst, blocks), strict=True))
    return error, tolerance, partner


def _squared_distances(first: Array, second: Array) -> tuple[Array, Array]:
    """The distances, and the sums of squared norms that set their rounding error."""
    norms = squared_norms(first)[:, None] + squared_norms(second)
    return norms - first @ (2 * second).T, norms


def _spanning_rows(deviations: Array) -> Array:
    """Up to d + 1 rows, each as far as can be from the affine span of those before it."""
    from scipy.linalg import qr

    spread = root_sum_of_squares(deviations) / np.sqrt(len(deviations))
    points = np.vstack([(deviations / as_divisor(spread)).T, np.ones(len(deviations))])
    return np.asarray(qr(points, mode="raw", pivoting=True, overwrite_a=True)[2][: len(points)])
