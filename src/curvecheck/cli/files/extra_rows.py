"""Rows under the header that are no data: totals, rules, footnotes and the header again."""

import re

import numpy as np
import pandas as pd

from curvecheck.core.types import Array
from curvecheck.tables.spelled_numbers import is_number
from curvecheck.tables.totals import totals_row

_SUM = r"(?:sub|grand)?-?(?:total[es]?|totaal|summe|suma?)|(?:ins)?gesamt[a-z]*|all|合計|合计|総計"
_SUMMARY = rf"(?i)(?:^| )(?:{_SUM}|overall|average|avg|mean|median)(?:$|[ :.])"
_RULE = r"[-=_*+`~ ]{3,}"
_REMARK = re.compile(r"[#*(].*|.*:.*[^\d:]{2}.*|\S+( \S+){3,}|\d+ (rows|records)\b.*", re.DOTALL)
_ROUNDING = 0.005
_MOST_FOOTNOTES = 20
_MOST_SUMMARIES = 500


def layout_rows(table: pd.DataFrame, names: list[str]) -> dict[int, str]:
    """By position, what each row is that only lays the table out. ``names`` are the header's."""
    found: dict[int, str] = {}
    text = [name for name, dtype in table.dtypes.items() if dtype.kind == "O"]
    if not text or table.shape[1] < 2:
        return found
    words, n_filled = table[text[0]].astype("str"), table.notna().sum(axis=1).to_numpy()
    for row in np.flatnonzero(words.isin(names) | words.str.fullmatch(_RULE, na=False)).tolist():
        cells = table.iloc[row].dropna().astype(str).tolist()
        if len(cells) > 1 and cells == names[-len(cells) :]:
            found[row] = "the header again"
        elif all(re.fullmatch(_RULE, cell) for cell in cells):
            found[row] = "a rule"
    is_lone = (n_filled == 1) & words.notna().to_numpy()
    n_trailing = int(np.cumprod(is_lone[::-1][:_MOST_FOOTNOTES]).sum())
    for row in np.flatnonzero(is_lone).tolist():
        word = words.iloc[row]
        is_footnote = row >= len(table) - n_trailing and _REMARK.fullmatch(word)
        if word.startswith("# ") or (is_footnote and not is_number(word)):
            found[row] = f"the note {word[:40]!r}"
    return found


def summary_rows(table: pd.DataFrame) -> dict[int, str]:
    """By position, the rows that sum or average others. A label alone is not enough."""
    numeric = [name for name, dtype in table.dtypes.items() if dtype.kind in "iuf"]
    values = table[numeric].to_numpy(np.float64)
    labelled: dict[int, str] = {}
    for name in [name for name, dtype in table.dtypes.items() if dtype.kind == "O"][:3]:
        words = table[name].astype("str")
        for row in np.flatnonzero(words.str.contains(_SUMMARY, na=False)).tolist():
            labelled.setdefault(row, words.iloc[row])
    if len(labelled) > _MOST_SUMMARIES:  # the word is a level
        labelled = dict(sorted(labelled.items())[-1:])
    is_data = np.ones(len(table), bool)
    is_data[list(labelled)] = False
    whole, found, start = None, {}, 0
    for row in sorted(labelled):
        whole = _summaries(values[is_data]) if whole is None else whole
        block = _summaries(values[start:row]) if row - start > 1 else []
        if any(_agree(values[row], summary) for summary in [*whole, *block]):
            found[row] = f"the summary row {labelled[row]!r}"
        start = row + 1
    if not found and (unlabelled := totals_row(values)) is not None:
        found[unlabelled] = "the sum of the other rows"
    return found


def _summaries(rows: Array) -> list[Array]:
    frame = pd.DataFrame(rows)
    return [part.to_numpy() for part in (frame.sum(), frame.mean(), frame.median())]


def _agree(row: Array, summary: Array) -> bool:
    """Most cells, since a totals row may average its rates or leave them blank."""
    filled = np.isfinite(row) & (row != 0)
    close = np.isclose(row[filled], summary[filled], rtol=_ROUNDING, atol=0)
    return bool(close.sum() >= max(1, filled.sum() / 2))
