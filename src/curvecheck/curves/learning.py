"""Learning a ``Scaling`` from a table, a chunk at a time."""

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from curvecheck.core.algebra import as_divisor
from curvecheck.core.blocks import row_blocks
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.options import check_choice
from curvecheck.core.types import Array
from curvecheck.curves.scaling import Scaling
from curvecheck.summaries.grouped import summarise_groups
from curvecheck.summaries.medians import robust_centre_and_spread
from curvecheck.summaries.moments import centre, root_sum_of_squares
from curvecheck.tables.chunks import Source, map_chunks
from curvecheck.tables.table import Table

SCALES = (None, "standard", "robust")
ORDERS = (None, "pca", "loadings", "separation")
_CELLS_AT_ONCE = 2**25


def learn_scaling(source: Source, scale: str | None, order: str | None = None) -> Scaling:
    check_choice("scale", scale, SCALES)
    check_choice("order", order, ORDERS)
    scaling = Scaling(source.layout.numbers, scale, order)
    if scale is None and order is None:
        return scaling
    n, mean, sd = _mean_and_sd(source)
    standard = replace(scaling, center=mean, spread=as_divisor(sd))
    if scale == "standard":
        scaling = standard
    elif scale == "robust":
        center, spread = _median_and_mad(source, n)
        scaling = replace(scaling, center=center, spread=as_divisor(spread))
    if order is None:
        return scaling
    if order == "separation":
        return _ranked(scaling, _separation(source, standard) / (n - 1))
    # From correlations and relative sizes, because the scatter itself could overflow.
    sizes = sd if scaling.spread is None else sd / scaling.spread
    sizes = sizes / as_divisor(sizes.max())
    scatter = np.sum(map_chunks(source, partial(_scatter, standard=standard)), axis=0)
    axes = principal_axes(scatter * np.outer(sizes, sizes))
    if order == "pca":
        return replace(scaling, center=mean, rotation=axes)
    return _ranked(scaling, np.abs(axes[:, 0]))


def principal_axes(scatter: Array) -> Array:
    """As columns, from the largest variance down."""
    axes = np.linalg.eigh(scatter)[1][:, ::-1]
    # Signs are arbitrary: make the first of each axis's largest loadings positive.
    leading = (np.abs(axes) >= np.abs(axes).max(axis=0) - 1e-9).argmax(axis=0)
    return np.asarray(axes * np.sign(axes[leading, np.arange(len(axes))]))


def _mean_and_sd(source: Source) -> tuple[int, Array, Array]:
    """Without forming a square, so that any magnitude is safe."""
    parts = [part for part in map_chunks(source, _size_mean_and_root) if part is not None]
    if (n := sum(size for size, _, _ in parts)) < 2:
        raise CurvecheckError(
            "scale= and order= are learnt from at least 2 rows. For a single row, pass "
            "reference= with a table to learn them from."
        )
    sizes, means, roots = map(np.array, zip(*parts, strict=True))
    mean = means[0] + sizes / n @ (means - means[0])
    between = np.sqrt(sizes)[:, None] * (means - mean)
    return n, mean, root_sum_of_squares(np.vstack([roots, between])) / np.sqrt(n - 1)


def _size_mean_and_root(table: Table) -> tuple[int, Array, Array] | None:
    if not len(table):
        return None
    mean, deviations = centre(table.values)
    return len(table), mean, root_sum_of_squares(deviations)


def _median_and_mad(source: Source, n: int) -> Array:
    """Exact, from as many whole columns at a time as are safe to hold."""
    fits = [
        robust_centre_and_spread(np.concatenate(map_chunks(source, partial(_cells, which=which))))
        for which in row_blocks(len(source.layout.numbers), n, _CELLS_AT_ONCE)
    ]
    return np.concatenate(fits, axis=1)


def _cells(table: Table, which: slice) -> Array:
    return table.values[:, which].copy(order="K")  # a view would keep its whole chunk alive


def _scatter(table: Table, standard: Scaling) -> Array:
    z = standard.apply(table.values, table.columns)
    return np.asarray(z.T @ z)


def _separation(source: Source, standard: Scaling) -> Array:
    """Each standardised column's sum of squares between the groups."""
    totals = summarise_groups(source, partial(_group_totals, standard=standard)).summaries
    if len(totals) < 2:
        raise CurvecheckError(
            'order="separation" needs by= with at least two groups (in reference, if given).'
        )
    return np.asarray(sum(total[1:] ** 2 / total[0] for total in totals.values()))


def _group_totals(table: Table, standard: Scaling) -> dict[Any, Array]:
    """For each group, its number of rows followed by their sum."""
    z = standard.apply(table.values, table.columns)
    groups = {} if table.groups is None else table.group_rows()
    return {label: np.append(len(rows), z[rows].sum(axis=0)) for label, rows in groups.items()}


def _ranked(scaling: Scaling, merit: Array) -> Scaling:
    ranking = np.argsort(-merit.round(12), kind="stable")
    return replace(
        scaling,
        columns=tuple(scaling.columns[position] for position in ranking),
        center=None if scaling.center is None else scaling.center[ranking],
        spread=None if scaling.spread is None else scaling.spread[ranking],
    )
