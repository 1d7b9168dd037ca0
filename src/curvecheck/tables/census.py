"""A bounded account of one column's values, the same whatever the rows' order or chunks."""

from __future__ import annotations

import datetime
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from curvecheck.core.types import Array

MISSING_WORDS = frozenset(
    [
        *[
            "",
            "na",
            "n/a",
            "<na>",
            "nan",
            "nat",
            "null",
            "none",
            r"\n",
            "-",
            "--",
            "–",
            "—",
            "?",
            ".",
        ],
        *["#n/a", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!"],
    ]
)
NESTED = "<list or record>"
"""The word for a cell that holds a list, a record or bytes."""
_MOST_DISTINCT = 5000


@dataclass(frozen=True)
class Census:
    """``counts`` has the rows for each distinct value: of all values, or else of those with the
    least hashes, which are a fair sample that each chunk can draw alone."""

    counts: pd.Series
    n_present: int
    n_missing: int
    least: float = np.inf
    most: float = -np.inf
    is_whole: bool = True
    is_float: bool = False

    @property
    def holds_words(self) -> bool:
        return bool(self.counts.index.dtype.kind == "O")

    @property
    def distinct_share(self) -> float:
        return float(len(self.counts) / self.counts.sum())

    @classmethod
    def of(cls, column: pd.Series) -> Census:
        if column.dtype.kind in "iuf":
            return cls.of_numbers(column.dropna().to_numpy(), len(column))
        codes, words = distinct_words(column)
        counts = np.bincount(codes + 1, minlength=len(words) + 1)
        tally = pd.Series(counts[1:], pd.Index(words, object))
        return cls(_bounded(tally[tally > 0]), int(counts[1:].sum()), int(counts[0]))

    @classmethod
    def of_numbers(cls, present: Array, n_rows: int) -> Census:
        values, counts = np.unique(present, return_counts=True)
        if not len(values):
            return cls(pd.Series(counts, values), 0, n_rows)
        is_float = values.dtype.kind == "f"
        return cls(
            _bounded(pd.Series(counts, values.astype(np.float64) if is_float else values)),
            len(present),
            n_rows - len(present),
            values[0].item(),
            values[-1].item(),
            is_whole=not is_float or bool((values == np.floor(values)).all()),
            is_float=is_float,
        )

    @classmethod
    def merged(cls, parts: Sequence[Census]) -> Census:
        filled = [part for part in parts if part.n_present] or parts[:1]
        counts = pd.concat([part.counts for part in filled])
        if len({part.holds_words for part in filled}) > 1:
            counts.index = counts.index.map(str).astype(object)
        return cls(
            _bounded(counts),
            sum(part.n_present for part in parts),
            sum(part.n_missing for part in parts),
            min(part.least for part in parts),
            max(part.most for part in parts),
            all(part.is_whole for part in parts),
            any(part.is_float for part in parts),
        )


def _bounded(counts: pd.Series) -> pd.Series:
    if not counts.index.is_unique:
        counts = counts.groupby(level=0, sort=False).sum()
    if len(counts) <= _MOST_DISTINCT:
        return counts
    values = counts.index.to_numpy()
    if values.dtype.kind != "O":
        values = values.astype(np.float64)
    hashes = pd.util.hash_array(values, categorize=False)
    return counts.iloc[np.argpartition(hashes, _MOST_DISTINCT)[:_MOST_DISTINCT]]


def factorized(column: pd.Series) -> tuple[Array, list[object]]:
    """Each row's code, or -1 if it is missing, and the distinct values."""
    try:
        codes, distinct = column.array.factorize()
    except (TypeError, NotImplementedError):  # lists or records in the cells
        cells = [cell if pd.api.types.is_scalar(cell) else NESTED for cell in column.tolist()]
        codes, distinct = pd.factorize(np.array(cells, object))
    return codes, np.asarray(distinct, object).tolist()


def distinct_words(column: pd.Series) -> tuple[Array, list[str]]:
    """Each row's code, and the distinct values as stripped text; missing words get code -1."""
    if isinstance(column.dtype, pd.StringDtype):  # no loop in Python
        codes, strings = column.factorize()
        strings = strings.str.strip()
        words = strings.to_numpy(object).tolist()
        missing = np.flatnonzero(strings.str.lower().isin(MISSING_WORDS)).tolist()
    else:
        codes, distinct = factorized(column)
        words = list(map(_word, distinct))
        missing = [code for code, word in enumerate(words) if word.lower() in MISSING_WORDS]
    return np.where(np.isin(codes, missing), -1, codes) if missing else codes, words


def _word(value: object) -> str:
    if isinstance(value, datetime.timedelta):
        return str(pd.Timedelta(value))
    return NESTED if isinstance(value, tuple | bytes) else str(value).strip()
