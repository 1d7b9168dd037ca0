"""From a row to its curve's coefficients: scaling, then ordering."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from curvecheck.core.options import check_choice
from curvecheck.core.types import Array, Name
from curvecheck.summaries.moments import centre, standard_deviations
from curvecheck.summaries.robust import robust_centre_and_spread
from curvecheck.tables.table import Table

SCALES = (None, "standard", "robust")
ORDERS = (None, "pca", "loadings", "separation")


@dataclass(frozen=True)
class Scaling:
    """coefficients = ((row − center) / spread) @ rotation, with the row in ``columns`` order."""

    columns: tuple[Name, ...]
    scale: str | None = None
    order: str | None = None
    center: Array | None = None
    spread: Array | None = None
    rotation: Array | None = None

    def apply(self, values: Array, columns: tuple[Name, ...]) -> Array:
        """Coefficients for rows whose numbers come in the order of ``columns``."""
        if columns != self.columns:
            position = {name: place for place, name in enumerate(columns)}
            values = values[:, [position[name] for name in self.columns]]
        if self.center is not None:
            values = values - self.center
        if self.spread is not None:
            values = values / self.spread
        return values if self.rotation is None else values @ self.rotation

    def to_attrs(self) -> dict[str, Any]:
        """Text and flat arrays only, which every netCDF and Zarr backend can store."""
        arrays = {"center": self.center, "spread": self.spread, "rotation": self.rotation}
        return {
            "columns": json.dumps(self.columns, ensure_ascii=False),
            "scale": self.scale or "none",
            "order": self.order or "none",
            **{name: array.ravel() for name, array in arrays.items() if array is not None},
        }

    @classmethod
    def from_attrs(cls, attrs: Mapping[Any, Any]) -> Scaling | None:
        """What ``to_attrs`` recorded, or None for an array that came from elsewhere."""
        if not all(isinstance(attrs.get(key), str) for key in ("columns", "scale", "order")):
            return None
        columns = tuple(json.loads(attrs["columns"]))
        scale, order = (None if attrs[key] == "none" else attrs[key] for key in ("scale", "order"))
        center, spread, rotation = (
            np.atleast_1d(np.asarray(attrs[key], np.float64)) if key in attrs else None
            for key in ("center", "spread", "rotation")
        )
        if rotation is not None:
            rotation = rotation.reshape(len(columns), -1)
        return cls(columns, scale, order, center, spread, rotation)


def learn_scaling(table: Table, scale: str | None, order: str | None = None) -> Scaling:
    check_choice("scale", scale, SCALES)
    check_choice("order", order, ORDERS)
    scaling = Scaling(table.columns, scale, order)
    if scale is None and order is None:
        return scaling
    if len(table) < 2:
        raise ValueError(
            "scale= and order= are learnt from at least 2 rows. For a single row, pass "
            "reference= with a table to learn them from."
        )
    if scale is not None:
        if scale == "robust":
            center, spread = robust_centre_and_spread(table.values)
        else:
            center, deviations = centre(table.values)
            spread = standard_deviations(deviations)
        scaling = replace(scaling, center=center, spread=np.where(spread > 0, spread, 1))
    return scaling if order is None else _ordered(scaling, table)


def principal_axes(deviations: Array) -> tuple[Array, Array]:
    """Each component's share of the variance, and the axes as columns, largest first."""
    size = np.abs(deviations).max()
    scaled = deviations / size if size else deviations
    variances, axes = np.linalg.eigh(scaled.T @ scaled)
    variances, axes = np.maximum(variances[::-1], 0), axes[:, ::-1]
    # Signs are arbitrary: make the first of each axis's largest loadings positive.
    leading = (np.abs(axes) >= np.abs(axes).max(axis=0) - 1e-9).argmax(axis=0)
    signs = np.sign(axes[leading, np.arange(len(axes))])
    return variances / (variances.sum() or 1), axes * signs


def _ordered(scaling: Scaling, table: Table) -> Scaling:
    mean, deviations = centre(scaling.apply(table.values, table.columns))
    if scaling.order == "separation":
        merit = _separation(deviations, table)
    else:
        axes = principal_axes(deviations)[1]
        if scaling.order == "pca":
            if scaling.center is not None and scaling.spread is not None:
                mean = scaling.center + mean * scaling.spread
            return replace(scaling, center=mean, rotation=axes)
        merit = np.abs(axes[:, 0])
    ranking = np.argsort(-merit.round(12), kind="stable")
    return replace(
        scaling,
        columns=tuple(table.columns[position] for position in ranking),
        center=None if scaling.center is None else scaling.center[ranking],
        spread=None if scaling.spread is None else scaling.spread[ranking],
    )


def _separation(deviations: Array, table: Table) -> Array:
    """The share of each column's variance that lies between the groups."""
    if table.groups is None or len(table.groups.categories) < 2:
        raise ValueError(
            'order="separation" needs by= with at least two groups (in reference, if given).'
        )
    spread = standard_deviations(deviations)
    scaled = deviations / np.where(spread > 0, spread, 1)
    between = [scaled[rows].sum(axis=0) ** 2 / len(rows) for rows in table.group_rows().values()]
    return np.asarray(np.sum(between, axis=0) / (len(table) - 1))
