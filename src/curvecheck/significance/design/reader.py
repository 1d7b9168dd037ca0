"""From tables and the names of their design columns to a ``Study``."""

from __future__ import annotations

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.errors import Option, OptionError, TableError
from curvecheck.core.options import check_choice
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.core.words import count, quote, suggestion
from curvecheck.significance.design.design import (
    Design,
    TermNames,
)
from curvecheck.significance.design.set_aside import spare_columns
from curvecheck.significance.design.study import Study
from curvecheck.tables.columns import as_numbers, kind_of
from curvecheck.tables.frames import Frame, as_frame, column_name, is_lazy_frame
from curvecheck.tables.groups import as_groups, per_row
from curvecheck.tables.read import coordinate, read_cells, require_finite
from curvecheck.tables.read_pair import read_pair
from curvecheck.tables.table import Table, concatenate


class Reader:
    """One table, or two stacked. Columns asked for as predictors are no longer responses."""

    def __init__(self, *tables: TableLike) -> None:
        self.tables = [table.compute() if is_lazy_frame(table) else table for table in tables]
        self.arguments = ["data"] if len(tables) == 1 else ["a", "b"]
        self.frames = list(map(as_frame, self.tables, self.arguments))
        self.used: set[Name] = set()

    @property
    def names(self) -> list[Name]:
        """Of the columns, and of an index or coordinates that can stand for one."""
        table = self.tables[0]
        others = table.index.names if isinstance(table, pd.DataFrame) else []
        others = [*others, *(table.coords if hasattr(type(table), "coords") else [])]
        own = self.frames[0].cells.columns.tolist()
        return [*own, *(name for name in others if isinstance(name, str) and name not in own)]

    def column(self, given: Any, option: str) -> pd.Series:
        """By name, or from one label for each row."""
        if len(self.tables) > 1 and not np.isscalar(given):
            raise OptionError(
                "With two tables, ", Option(option), " must name a column.", option=option
            )
        parts = []
        for table, frame in zip(self.tables, self.frames, strict=True):
            found = coordinate(table, given)
            cells = frame.with_columns([found]).cells
            if not np.isscalar(found):
                parts.append(per_row(found, cells.index, frame.has_labels, option))
            elif (name := column_name(found)) in cells.columns:
                self.used.update({name} & set(frame.cells.columns))
                parts.append(cells[name])
            else:
                hint = f" is not a column. {suggestion(name, cells.columns)}"
                raise TableError(Option(option, name), hint, column=name, option=option)
        whole = parts[0] if len(parts) == 1 else pd.concat(parts)
        return whole.rename(given if np.isscalar(given) else option)

    def clusters(self, cluster: Any, id: Any) -> pd.Series | None:
        """An ``id`` that repeats names clusters, unless ``cluster`` does."""
        ids = None if id is None else self.column(id, "id")
        if cluster is not None:
            return self.column(cluster, "cluster")
        return ids if ids is not None and ids.dropna().duplicated().any() else None

    def responses(self, columns: Sequence[Name] | None, ranks: bool) -> Table:
        """With ``ranks``, an ordered categorical is a response too."""
        if columns is not None:
            listed = [columns] if np.isscalar(columns) else columns
            columns = [name for name in map(column_name, listed) if name not in self.used]
        frames = [
            replace(frame, cells=frame.cells.drop(columns=list(self.used))) for frame in self.frames
        ]
        frames = _with_ordinals(frames) if ranks else frames
        if len(frames) == 1:
            table = read_cells(frames[0], columns=columns)
        else:
            first, second = read_pair(*frames, columns=columns)
            table = replace(concatenate([first, second]), layout=second.layout)
        return replace(table, categories=spare_columns(frames, table.layout))

    def study(
        self,
        terms: Sequence[TermNames],
        predictors: Mapping[Name, pd.Series],
        *,
        as_factors: Collection[Name],
        clusters: pd.Series | None,
        subjects: pd.Series | None = None,
        columns: Sequence[Name] | None,
        nan_policy: NanPolicy,
        ranks: bool,
    ) -> Study:
        """The complete rows. Numeric predictors are slopes, unless among ``as_factors``."""
        check_choice("nan_policy", nan_policy, ("raise", "omit"))
        table = self.responses(columns, ranks)
        factors, covariates, gaps = {}, {}, {}
        for name, cells in predictors.items():
            if name in as_factors or not _holds_numbers(cells):
                factors[name] = as_groups(cells)
                gaps[name] = factors[name].codes < 0
            else:
                covariates[name] = as_numbers(cells, table.labels, "data")
                gaps[name] = ~np.isfinite(covariates[name])
        units = {}
        for role, given in (("clusters", clusters), ("subjects", subjects)):
            if given is not None:
                units[role] = pd.factorize(given)[0]
                gaps[given.name] = units[role] < 0
        if subjects is not None:
            table = replace(table, labels=pd.Index(subjects.array))
        design = Design(len(table), tuple(terms), factors, covariates, **units)
        return _complete(Study(table, design), gaps, nan_policy)


def _holds_numbers(cells: pd.Series) -> bool:
    if cells.dtype.kind == "b":
        return False
    is_numeric = cells.dtype.kind in "iuf"
    return is_numeric or kind_of(cells.rename("x")) in ("numbers", "row counter")


def _with_ordinals(frames: Sequence[Frame]) -> list[Frame]:
    """Ordered categoricals as their places, in the order that the first table declares."""
    dtypes = frames[0].cells.dtypes.items()
    ordinals = {name: dtype for name, dtype in dtypes if getattr(dtype, "ordered", False)}
    coded = []
    for frame in frames:
        cells = frame.cells.copy(deep=False)
        for name in ordinals.keys() & set(cells.columns):
            places = ordinals[name].categories.get_indexer(cells[name])
            cells[name] = np.where(places < 0, np.nan, places)
        coded.append(replace(frame, cells=cells))
    return coded


def _complete(study: Study, gaps: Mapping[Name, Array], nan_policy: NanPolicy) -> Study:
    table, lacking = study.table, np.zeros(len(study.table), bool)
    for name, gap in gaps.items():
        if gap.any() and (nan_policy == "raise" or (lacking | gap).all()):
            raise TableError(
                f"{quote(name)} is missing in {count(int(gap.sum()), 'row')}, first at row "
                f"{quote(table.labels[gap.argmax()])}. Fill it in, or pass ",
                Option("nan_policy", "omit"),
                " to leave such rows out.",
                column=name,
            )
        lacking |= gap
    checked = require_finite(table.take(~lacking) if lacking.any() else table, nan_policy)
    if len(checked) == len(table):
        return study
    kept = study.take(np.flatnonzero(~lacking & ~np.isnan(table.values).any(axis=1)))
    return replace(kept, table=replace(kept.table, n_omitted=len(table) - len(checked)))
