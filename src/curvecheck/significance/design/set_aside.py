"""Columns that a test does not use, kept as levels in case they turn out to matter."""

from collections.abc import Sequence

import pandas as pd

from curvecheck.core.types import Name
from curvecheck.tables.frames import Frame
from curvecheck.tables.table import Layout

_MOST_COLUMNS = 30


def spare_names(frames: Sequence[Frame], layout: Layout) -> tuple[Name, ...]:
    """Those of every frame that could hold a factor or an identifier."""
    first, used = frames[0], {*layout.numbers, layout.by, layout.id}
    if not first.has_names or len(used - {None}) == len(first.cells.columns):
        return ()
    spare = [
        name
        for name, dtype in first.cells.dtypes.items()
        if name not in used
        and all(name in frame.cells.columns for frame in frames)
        and (name in layout.set_aside or dtype.kind not in "fc")
        and layout.set_aside.get(name) not in ("row counter", "empty", "unsupported type")
    ]
    spare.sort(key=lambda name: (first.cells.dtypes[name].kind in "iuf", str(name)))
    return tuple(spare[:_MOST_COLUMNS])


def spare_columns(frames: Sequence[Frame], layout: Layout) -> dict[Name, pd.Categorical]:
    """Of the frames' rows, one frame after another."""
    columns = {}
    for name in spare_names(frames, layout):
        cells = pd.concat([frame.cells[name] for frame in frames], ignore_index=True)
        try:
            codes, levels = cells.array.factorize()
        except (TypeError, NotImplementedError):  # lists or dicts in the cells
            continue
        columns[name] = pd.Categorical.from_codes(codes, pd.Index(levels, object), validate=False)
    return columns
