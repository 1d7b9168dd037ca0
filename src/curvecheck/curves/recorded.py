"""The settings that curves and maps record, and reading a table again under them."""

import json
from collections.abc import Mapping, Sequence
from typing import Any

from curvecheck.core.types import Name, NanPolicy, TableLike
from curvecheck.core.words import join, quote
from curvecheck.curves.scaling import Scaling
from curvecheck.tables.frames import as_frame
from curvecheck.tables.read import read_following, read_table, require_finite
from curvecheck.tables.table import Layout, Table


def record(table: Table, scaling: Scaling) -> dict[str, Any]:
    attrs, layout = scaling.to_attrs(), table.layout
    if scaling.columns != table.columns:
        attrs["table_columns"] = json.dumps(table.columns, ensure_ascii=False)
    for role, name in (("by", layout.by), ("id", layout.id)):
        if name is not None:
            attrs[role] = name
    if layout.set_aside:
        reasons = [f"{quote(name)} ({reason})" for name, reason in layout.set_aside.items()]
        attrs["set_aside"] = join(reasons, most=len(reasons))
    attrs["n_omitted"] = table.n_omitted
    return attrs


def read_as_recorded(
    data: TableLike,
    attrs: Mapping[Any, Any],
    recorder: str,
    columns: Sequence[Name] | None,
    id: Any,
    nan_policy: NanPolicy,
) -> tuple[Table, Scaling]:
    """The table and its scaling; as given, if ``attrs`` came from elsewhere and record nothing."""
    scaling = Scaling.from_attrs(attrs)
    if scaling is None:
        table = read_table(data, columns=columns, id=id, nan_policy=nan_policy)
        return table, Scaling(table.columns)
    # An array's columns come in the table's order, which order= may have changed since.
    order = tuple(json.loads(attrs.get("table_columns", attrs["columns"])))
    has_names = any(isinstance(name, str) for name in order)
    if not has_names and set(order) <= set((frame := as_frame(data)).cells.columns):
        has_names = frame.has_names
    layout = Layout(order, by=attrs.get("by"), id=attrs.get("id"), has_names=has_names, chosen=True)
    table = read_following(data, layout, (recorder, "data"), id=id)
    return require_finite(table, "omit" if attrs.get("n_omitted") else nan_policy), scaling
