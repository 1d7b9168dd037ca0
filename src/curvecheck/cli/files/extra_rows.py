"""Rows under the header that are no data: totals, rules, footnotes and the header again."""

import itertools
import re

import numpy as np
import pandas as pd

from curvecheck.core.types import Array
from curvecheck.tables.spelled_numbers import is_number
from curvecheck.tables.totals import totals_row

_SUM = (
    r"(?i)(?:^| )(?:(?:sub|grand)?-?(?:total[es]?|totaal|summe|suma?)|(?:ins)?gesamt[a-z]*|all|"
    r"overall|合計|合计|総計)(?:$|[ :.])"
)
_AVERAGE = r"(?i)^(?:average|avg\.?|mean|median|mittelwert):?$"
_RULE = r"[-=_*+`~ ]{3,}"
_REMARK = re.compile(r"[#*(].*|.*:.*[^\d:]{2}.*|\S+( \S+){3,}|\d+ (rows|records)\b.*", re.DOTALL)
_ROUNDING = 0.005
_MOST_FOOTNOTES = 20
_LAST_ROWS = 5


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
    """By position, the rows that sum or average others. A label alone is not enough, and one that
    any row bears wrongly is a level like another."""
    values = table.select_dtypes("number").to_numpy(np.float64)
    sums, averages = _labelled(table, _SUM), _labelled(table, _AVERAGE)
    found = {}
    if sums or averages:
        data = pd.DataFrame(np.delete(values, [*sums, *averages], axis=0))
        total, centres = data.sum().to_numpy(), [data.mean().to_numpy(), data.median().to_numpy()]
        agrees = {}
        for before, row in itertools.pairwise([-1, *sums]):
            block = values[before + 1 : row]
            candidates = [total, np.nansum(block, axis=0)] if len(block) > 1 else [total]
            # Half of the cells suffice, since a totals row may average its rates.
            agrees[row] = any(_share_close(values[row], own) >= 0.5 for own in candidates)
        for row in averages:
            is_last = row >= len(table) - _LAST_ROWS
            agrees[row] = is_last and any(_share_close(values[row], c) == 1 for c in centres)
        labels = sums | averages
        levels = {labels[row] for row in labels if not agrees[row]}
        found = {
            row: f"the summary row {word!r}" for row, word in labels.items() if word not in levels
        }
    if not found and (unlabelled := totals_row(values)) is not None:
        found[unlabelled] = "the sum of the other rows"
    return found


def _labelled(table: pd.DataFrame, pattern: str) -> dict[int, str]:
    """The rows, in order, that have such a label in one of the first text columns."""
    labels: dict[int, str] = {}
    for name in [name for name, dtype in table.dtypes.items() if dtype.kind == "O"][:3]:
        words = table[name].astype("str")
        rows = np.flatnonzero(words.str.contains(pattern, na=False))
        labels |= dict(zip(rows.tolist(), words.iloc[rows].tolist(), strict=True))
    return dict(sorted(labels.items()))


def _share_close(row: Array, summary: Array) -> float:
    filled = np.isfinite(row) & (row != 0)
    close = np.abs(row - summary)[filled] <= _ROUNDING * np.abs(summary[filled])
    return float(close.mean()) if filled.any() else 0.0
