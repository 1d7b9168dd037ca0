"""What the columns of a dask DataFrame hold, judged over all partitions in one pass."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.blocks import row_blocks
from curvecheck.core.optional import require
from curvecheck.core.types import Name
from curvecheck.tables.columns import LEAST_COUNTER_ROWS, Kind, kind_of
from curvecheck.tables.keys import scramble

_SAMPLED_ROWS = 200_000


def column_kinds(data: Any, names: Sequence[Name]) -> dict[Name, Kind]:
    """Only whole numbers and text need a look at the cells; other dtypes speak for themselves."""
    whole = [name for name in names if data.dtypes[name].kind in "iu"]
    text = [name for name in names if data.dtypes[name].kind in "OU"]
    text = [name for name in text if not isinstance(data.dtypes[name], pd.CategoricalDtype)]
    if not whole and not text:
        return {}
    dask = require("dask", "dask")
    parts = data[[*whole, *text]].to_delayed()
    quota = max(1000, _SAMPLED_ROWS // len(parts))
    looks = dask.compute(*(dask.delayed(_look)(part, whole, text, quota) for part in parts))
    sample = pd.concat([sample for _, sample in looks])
    kinds = {name: kind_of(sample[name]) for name in text}
    for name in whole:
        spans = [spans[name] for spans, sample in looks if len(sample)]
        kinds[name] = "row counter" if _is_counter(spans) else "numbers"
    return kinds


def _look(cells: pd.DataFrame, whole: list[Name], text: list[Name], quota: int) -> Any:
    spans = {}
    for name in whole:
        if len(cells) and not cells[name].hasnans:
            values = cells[name].to_numpy(np.int64)
            spans[name] = len(values), int(values.min()), int(values.max()), _checksum(values)
        else:
            spans[name] = 0, 0, -1, 0
    return spans, cells[text].iloc[:: len(cells) // quota + 1]


def _is_counter(spans: list[tuple[int, int, int, int]]) -> bool:
    if not spans:
        return False
    counts, least, most, checksums = zip(*spans, strict=True)
    n, start = sum(counts), min(least)
    if not all(counts) or n < LEAST_COUNTER_ROWS or max(most) - start != n - 1:
        return False
    expected = (_checksum(start + np.arange(rows.start, rows.stop)) for rows in row_blocks(n, 1))
    return (sum(expected) - sum(checksums)) % 2**64 == 0


def _checksum(values: Any) -> int:
    return int(scramble(values).sum())
