"""What the columns of a dask table hold, judged over all chunks in one pass."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.blocks import row_blocks
from curvecheck.core.optional import require
from curvecheck.core.types import Name
from curvecheck.tables.columns import LEAST_COUNTER_ROWS, Kind, kind_of
from curvecheck.tables.keys import scramble
from curvecheck.tables.lazy_sources import Chunked

_SAMPLED_ROWS = 200_000
Span = tuple[int, int, int, int]
"""The count, least, most and checksum of whole numbers."""
Spans = dict[Name, list[Span]]


def column_kinds(chunked: Chunked, names: Sequence[Name]) -> dict[Name, Kind]:
    """Only whole numbers and text need a look at the cells; other dtypes speak for themselves."""
    dtypes = chunked.empty.cells.dtypes
    whole = [name for name in names if dtypes[name].kind in "iu" and chunked.empty.has_names]
    text = [name for name in names if dtypes[name].kind in "OU"]
    text = [name for name in text if not isinstance(dtypes[name], pd.CategoricalDtype)]
    if not whole and not text:
        return {}
    spans, sample = _look(chunked, whole, text)
    counters = {name: _counter_kind(spans[name]) for name in whole}
    return {**counters, **{name: kind_of(sample[name]) for name in text}}


def joint_counters(first: Chunked, second: Chunked) -> dict[Name, Kind]:
    """A counter may show only in one table, or only when the two are put together."""
    dtypes, others = (side.empty.cells.dtypes for side in (first, second))
    whole = [n for n, t in dtypes.items() if n in others and {t.kind, others[n].kind} <= {*"iu"}]
    if not whole or not first.empty.has_names:
        return {}
    a, b = (_look(side, whole, [])[0] for side in (first, second))
    return {name: _counter_kind(a[name], b[name], a[name] + b[name]) for name in whole}


def _look(chunked: Chunked, whole: list[Name], text: list[Name]) -> tuple[Spans, pd.DataFrame]:
    """Each chunk's span of each ``whole`` column, and a sample of the ``text`` columns."""
    dask, parts = require("dask", "dask"), chunked.only([*whole, *text])
    quota = max(1000, _SAMPLED_ROWS // len(parts))
    looks = dask.compute(*(dask.delayed(_of_chunk)(part, whole, text, quota) for part in parts))
    spans = {name: [own[name] for own, sample in looks if len(sample)] for name in whole}
    return spans, pd.concat([sample for _, sample in looks])


def _counter_kind(*candidates: list[Span]) -> Kind:
    return "row counter" if any(map(_is_counter, candidates)) else "numbers"


def _of_chunk(cells: pd.DataFrame, whole: list[Name], text: list[Name], quota: int) -> Any:
    spans = {}
    for name in whole:
        if len(cells) and not cells[name].hasnans:
            values = cells[name].to_numpy(np.int64)
            spans[name] = len(values), int(values.min()), int(values.max()), _checksum(values)
        else:
            spans[name] = 0, 0, -1, 0
    return spans, cells[text].iloc[:: len(cells) // quota + 1]


def _is_counter(spans: list[Span]) -> bool:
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
