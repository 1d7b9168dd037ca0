"""What the columns of a dask table hold, judged over all chunks in one pass."""

from collections.abc import Sequence

import pandas as pd

from curvecheck.core.optional import require
from curvecheck.core.types import Name
from curvecheck.tables.census import Census
from curvecheck.tables.column_names import hint_of
from curvecheck.tables.columns import kind_of_dtype
from curvecheck.tables.kinds import Kind, is_plainly_numbers, kind_from
from curvecheck.tables.lazy_sources import Chunked


def column_kinds(chunked: Chunked, names: Sequence[Name]) -> dict[Name, Kind]:
    """Of the columns whose dtype does not settle it."""
    found = take_census(chunked, names)
    return {name: kind_from(census, hint_of(name)) for name, census in found.items()}


def take_census(chunked: Chunked, names: Sequence[Name]) -> dict[Name, Census]:
    """Leaves out the columns that need none."""
    dask, dtypes = require("dask", "dask"), chunked.empty.cells.dtypes
    names = [name for name in names if kind_of_dtype(dtypes[name]) is None]
    if not chunked.empty.has_names:
        names = [name for name in names if dtypes[name].kind not in "iuf"]
    measured = _measured(chunked, [name for name in names if dtypes[name].kind == "f"])
    names = [name for name in names if name not in measured]
    if not names:
        return {}
    chunks = dask.compute(*map(dask.delayed(_of_chunk), chunked.only(names)))
    return {name: Census.merged([chunk[name] for chunk in chunks]) for name in names}


def _measured(chunked: Chunked, floats: list[Name]) -> set[Name]:
    """One fraction or small number shows a measurement, so the first chunk mostly suffices."""
    floats = [name for name in floats if hint_of(name) in ("none", "amount")]
    if not floats or chunked.dask_frame is None:
        return set(floats)
    return set(require("dask", "dask").delayed(_plain)(chunked.only(floats)[0]).compute())


def _plain(cells: pd.DataFrame) -> list[Name]:
    return [name for name, column in cells.items() if is_plainly_numbers(column, "none")]


def _of_chunk(cells: pd.DataFrame) -> dict[Name, Census]:
    return {name: Census.of(column) for name, column in cells.items()}
