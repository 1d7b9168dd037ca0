"""Which cells make a row's distance large."""

from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.types import Array
from curvecheck.core.words import column_label
from curvecheck.outliers.bulk.distance import Distance
from curvecheck.outliers.bulk.gaussian import Gaussian
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.detectors.interface import Reasons, contrasts
from curvecheck.tables.table import Table

_MOST_BLAMED = 3
_ORDINARY = 0.01
_ORDINARY_ALONE = 2.5
# A rival column is as much to blame when the data favour the first by less than about 7 to 1.
_EQUAL_GAP, _EQUAL_SHARE = 4.0, 0.02


@dataclass(frozen=True)
class Blame:
    """For each row; −1 stands for no column."""

    columns: Array
    """Up to three, the worst first."""
    expected: Array
    """The row with those cells at what its other cells predict."""
    leaves_more: Array
    """Without those cells the row is still odd."""
    rival: Array
    """A correlated column that explains the row as well as the worst does."""
    is_ordinary_alone: Array
    """The worst cell is usual for its own column."""


def _find_blame(gaussian: Gaussian, z: Array) -> Blame:
    """Leave out the cell that lowers the distance most, until the rest of the row is ordinary."""
    (n, d), rest = z.shape, z.copy()
    columns, odd = np.full((n, _MOST_BLAMED), -1), np.ones(n, bool)
    limits = special.chdtri(np.maximum(np.arange(d + 1), 1), _ORDINARY) * gaussian.scale
    for step in range(min(_MOST_BLAMED, d)):
        if not len(rows := np.flatnonzero(odd)):
            break
        missing = np.isnan(rest[rows])
        whole, drops = gaussian.decompose(gaussian.completed(rest[rows]), missing)
        worst = np.where(missing, -1, drops).argmax(axis=1)
        columns[rows, step], rest[rows, worst] = worst, np.nan
        left = d - missing.sum(axis=1) - 1
        odd[rows] = (whole - drops[np.arange(len(rows)), worst] > limits[left]) & (left > 0)
        if step == 0:
            rival = _rivals(gaussian.precision, drops, worst)
    first = columns[:, 0]
    alone = (
        np.abs(z[np.arange(n), first] - gaussian.center[first]) / gaussian.variances[first] ** 0.5
    )
    expected = gaussian.center + gaussian.completed(rest)
    return Blame(columns, expected, odd, rival, alone < _ORDINARY_ALONE)


def _rivals(precision: Array, drops: Array, worst: Array) -> Array:
    each, others = np.arange(len(drops)), drops.copy()
    others[each, worst] = -np.inf
    drop, rival = drops[each, worst], others.argmax(axis=1)
    close = (drop - others[each, rival] < _EQUAL_GAP + _EQUAL_SHARE * drop) & (
        drop > 2 * _EQUAL_GAP
    )
    linked = precision[worst, rival] ** 2 > 0.25 * precision[worst, worst] * precision[rival, rival]
    return np.where(close & linked, rival, -1)


def blame_reasons(distance: Distance, plan: Plan, table: Table) -> Reasons:
    blame = _find_blame(distance.gaussian, distance.standardise(plan, table.values))
    names = np.array([table.columns[position] for position in plan.measured], object)
    labels, listed = list(map(column_label, names)), blame.columns >= 0
    seen, due = (
        np.take_along_axis(cells, blame.columns, axis=1)
        for cells in (table.values[:, plan.measured], distance.standardiser.restore(blame.expected))
    )
    gaps = zip(blame.columns[listed].tolist(), contrasts(seen[listed], due[listed]), strict=True)
    parts = np.full(listed.shape, "", object)
    parts[listed] = [f"; {labels[column]} {gap}" for column, gap in gaps]

    single = ~blame.leaves_more & ~listed[:, 1]
    shared = single & (blame.rival >= 0)
    endings = np.full(len(table), "", object)
    endings[blame.leaves_more] = "; other columns are off too"
    endings[shared | single & blame.is_ordinary_alone] = " from the other columns"
    rivals = [f"; {labels[column]} is equally to blame" for column in blame.rival[shared]]
    endings[shared] += np.array(rivals, object)
    kinds = np.where(single & (endings == ""), "cell", "combination")
    texts = [text[2:] for text in parts.sum(axis=1) + endings]
    return Reasons(kinds, names[blame.columns[:, 0]], seen[:, 0], due[:, 0], texts)
