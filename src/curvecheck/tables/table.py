"""The checked form that every feature works on."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.types import Array, Name
from curvecheck.tables.groups import across_chunks
from curvecheck.tables.labels import storable


@dataclass(frozen=True)
class Layout:
    """Which columns of a table play which part. A second table or a batch follows it."""

    numbers: tuple[Name, ...]
    categories: tuple[Name, ...] = ()
    set_aside: Mapping[Name, str] = field(default_factory=dict)
    by: Name | None = None
    id: Name | None = None
    has_names: bool = True
    chosen: bool = False
    """The user picked the columns, so any others are no concern of ours."""
    index_names: tuple[Name, ...] = ()
    """The names of the row labels, which a table that follows may hold as columns."""
    known_levels: Mapping[Name, tuple[str, ...]] = field(default_factory=dict)
    """How the first table spelled its levels and groups. One that follows is matched to them."""


@dataclass(frozen=True)
class Table:
    """A float64 matrix with its row labels, groups and, for screening, its text columns."""

    values: Array
    labels: pd.Index
    layout: Layout
    has_labels: bool
    groups: pd.Categorical | None = None
    categories: Mapping[Name, pd.Categorical] = field(default_factory=dict)
    n_omitted: int = 0
    declared_groups: tuple[Any, ...] = ()
    """The levels of a categorical group column, used or not, which set the order across chunks."""
    unreadable: Mapping[Name, pd.Categorical] = field(default_factory=dict)
    """In screening, the text of the cells that are NaN because they are no number, such as ``ERR``.
    Only the columns that have such cells are here."""

    @property
    def columns(self) -> tuple[Name, ...]:
        return self.layout.numbers

    @property
    def left_out(self) -> dict[str, Any]:
        """The fields by which a result reports what was not used."""
        return {"set_aside": dict(self.layout.set_aside), "n_omitted": self.n_omitted}

    def __len__(self) -> int:
        return len(self.values)

    def take(self, rows: Array | slice) -> Table:
        return replace(
            self,
            values=self.values[rows],
            labels=self.labels[rows],
            groups=None if self.groups is None else self.groups[rows],
            categories={name: levels[rows] for name, levels in self.categories.items()},
            unreadable={name: cells[rows] for name, cells in self.unreadable.items()},
        )

    def group_rows(self) -> dict[Any, Array]:
        """Row positions of each group, in the groups' order."""
        assert self.groups is not None
        codes, levels = self.groups.codes, self.groups.categories.tolist()
        order = np.argsort(codes, kind="stable")
        edges = np.cumsum(np.bincount(codes + np.intp(1), minlength=len(levels) + 1))
        return dict(zip(levels, np.split(order, edges[:-1])[1:], strict=True))

    def row_coords(self) -> dict[str, Any]:
        """Coordinates for an xarray object with an ``obs`` dimension."""
        coords: dict[str, Any] = {"obs": storable(self.labels).rename("obs")}
        if self.groups is not None:
            coords["group"] = ("obs", np.asarray(self.groups))
        return coords


def concatenate(parts: Sequence[Table]) -> Table:
    """The rows of tables that share a layout, one after another."""
    first = parts[0]
    if len(parts) == 1:
        return first
    grouped = [part.groups for part in parts if part.groups is not None]
    declared = [part.declared_groups for part in parts]
    return replace(
        first,
        values=np.concatenate([part.values for part in parts]),
        labels=first.labels.append([part.labels for part in parts[1:]]),
        groups=across_chunks(_joined(grouped), declared) if grouped else None,
        categories={
            name: pd.Categorical(_joined([part.categories[name] for part in parts]))
            for name in first.categories
        },
        n_omitted=sum(part.n_omitted for part in parts),
        unreadable={
            name: pd.Categorical(_joined([_unreadable(part, name) for part in parts]))
            for name in first.columns
            if any(name in part.unreadable for part in parts)
        },
    )


def _unreadable(table: Table, name: Name) -> pd.Categorical:
    if name in table.unreadable:
        return table.unreadable[name]
    return pd.Categorical.from_codes(np.full(len(table), -1), pd.Index([], object))


def _joined(parts: Sequence[pd.Categorical]) -> pd.Series:
    return pd.concat([pd.Series(part) for part in parts if len(part)] or [pd.Series(parts[0])])
