"""From a row to its curve's coefficients: scaling, then ordering."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np

from curvecheck.core.types import Array, Name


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
