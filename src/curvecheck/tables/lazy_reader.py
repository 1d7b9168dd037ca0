"""From the cells of one dask chunk to a ``Table``."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import pandas as pd

from curvecheck.core.types import Name, NanPolicy
from curvecheck.tables.frames import Frame, as_frame
from curvecheck.tables.matching import check_same_names
from curvecheck.tables.read import extract, require_finite
from curvecheck.tables.row_order import Pin, as_pinned, pin_of
from curvecheck.tables.table import Layout, Table

GIVEN = {"by": "__curvecheck_by__", "id": "__curvecheck_id__"}
"""The columns that carry roles given as dask Series."""


@dataclass(frozen=True)
class ChunkReader:
    empty: Frame
    layout: Layout
    align: Callable[[Frame], tuple[Frame, Layout]] | None
    attached: Sequence[str]
    nan_policy: NanPolicy | None
    argument: str
    is_bare: bool = False
    """Read only the labels and groups."""

    def template(self) -> Table:
        frame = self.empty if self.align is None else self.align(self.empty)[0]
        return extract(frame, self.layout, argument=self.argument)

    def pin(self, cells: pd.DataFrame) -> Pin:
        return pin_of(self._frame(cells).cells, self._used())

    def read(self, cells: pd.DataFrame, pin: Pin | None, **roles: Any) -> Table:
        frame = self._frame(cells)
        if pin is not None:
            frame = replace(frame, cells=as_pinned(frame.cells, self._used(), pin))
        roles |= {role: frame.cells[GIVEN[role]].array for role in self.attached}
        table = self._extract(frame, roles)
        if self.nan_policy is None:
            return table
        return require_finite(table, self.nan_policy, self.argument, is_chunk=True)

    def of_labels(self, labels: pd.Index, **roles: Any) -> Table:
        return self._extract(replace(self.empty, cells=pd.DataFrame(index=labels)), roles)

    def _extract(self, frame: Frame, roles: dict[str, Any]) -> Table:
        layout = replace(self.layout, numbers=(), categories=()) if self.is_bare else self.layout
        lenient = self.nan_policy is None
        return extract(frame, layout, argument=self.argument, lenient=lenient, **roles)

    def _used(self) -> list[Name]:
        layout = self.layout
        roles = [layout.by, layout.id, *(GIVEN[role] for role in self.attached)]
        return [*layout.numbers, *layout.categories, *(name for name in roles if name is not None)]

    def _frame(self, cells: pd.DataFrame) -> Frame:
        """Under the layout's names. Partitions need not have their columns in one order."""
        own, expected = as_frame(cells, self.argument), self.empty.cells.columns
        given = {name: own.cells[name].array for name in GIVEN.values() if name in own.cells}
        if not own.cells.columns.equals(expected):
            held = [name for name in own.cells.columns.tolist() if name not in given]
            partitions = f"the first partition of {self.argument}", "a later one"
            check_same_names(expected.tolist(), held, partitions, "columns")
            own = replace(own, cells=own.cells[expected])
        frame = replace(self.empty, cells=own.cells, named_labels=own.named_labels)
        if self.align is not None:
            frame = self.align(frame)[0]
        return replace(frame, cells=frame.cells.assign(**given)) if given else frame
