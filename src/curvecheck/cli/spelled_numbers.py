"""Numbers as people spell them: decimal commas, thousands separators, currency and percent."""

import re
from collections.abc import Collection, Iterable

import pandas as pd

from curvecheck.core.errors import TableError
from curvecheck.core.words import quote
from curvecheck.tables.columns import kind_of

_SPACES = " \xa0\u202f"
_EXPONENT = r"(?:[eE][-+]?\d+)?"
# What each convention can read, by its decimal mark.
_READABLE = {
    ".": rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}}|\d+)(?:\.\d*)?|\.\d+){_EXPONENT}",
    ",": rf"[-+]?(?:(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|\d+)(?:,\d*)?|,\d+){_EXPONENT}",
}


def read_numbers(
    table: pd.DataFrame, keep_as_text: Collection[str], decimal: str | None
) -> pd.DataFrame:
    """Text columns that are mostly numbers, respelled plainly. The library's own door then reads
    them, and names any cell that is still no number."""
    spelled = {}
    for name in table.columns.difference(list(keep_as_text), sort=False):
        if table[name].dtype.kind == "O" and kind_of(table[name]) == "numbers":
            cells = table[name].dropna()
            spelled[name] = cells[[isinstance(cell, str) for cell in cells]].astype(str)
    bare = {name: _undecorated(cells) for name, cells in spelled.items()}
    decimal = decimal or _decimal_mark(bare, known_point=any(t.kind == "f" for t in table.dtypes))
    thousands = "," if decimal == "." else "."
    table = table.copy()
    for name, cells in bare.items():
        readable = cells.str.fullmatch(_READABLE[decimal])
        _check_one_spelling(name, spelled[name], cells, readable, decimal)
        plain = (
            cells[readable]
            .str.replace(thousands, "", regex=False)
            .str.replace(",", ".", regex=False)
        )
        plain = plain.mask(
            spelled[name][readable].str.contains("%", regex=False), lambda p: p + "e-2"
        )
        table.loc[plain.index, name] = plain
    return table


def evident_mark(rows: Iterable[Iterable[str]]) -> str | None:
    """The decimal mark, if some of these cells show it and none shows the other."""
    cells = {cell.strip() for row in rows for cell in row}
    point, comma = ({c for c in cells if re.fullmatch(_READABLE[mark], c)} for mark in ".,")
    return "." if point > comma else "," if comma > point else None


def _undecorated(cells: pd.Series) -> pd.Series:
    cells = cells.str.replace("−", "-", regex=False).str.replace(r"^\((.*)\)$", r"-\1", regex=True)
    # A space or apostrophe inside a number is dropped only where it parts thousands.
    for _ in range(2):  # matches cannot overlap
        cells = cells.str.replace(f"([0-9])[{_SPACES}'’]([0-9]{{3}})", r"\1\2", regex=True)
    return cells.str.replace(f"[{_SPACES}]*[$€£%][{_SPACES}]*", "", regex=True)


def _decimal_mark(columns: dict[str, pd.Series], known_point: bool) -> str:
    """The one convention that reads every cell; an error if the file does not say which."""
    votes, ambiguous = {".": int(known_point), ",": 0}, None
    for name, cells in columns.items():
        marked = cells[cells.str.contains("[.,]")]
        point, comma = (marked.str.fullmatch(_READABLE[mark]) for mark in ".,")
        votes["."] += int((point & ~comma).sum())
        votes[","] += int((comma & ~point).sum())
        if ambiguous is None and (point & comma).any():
            ambiguous = name, marked[point & comma]
    if ambiguous is not None and not any(votes.values()):
        name, cells = ambiguous
        raise TableError(
            f"{quote(cells.iloc[0])} (row {cells.index[0]}, column {quote(name)}) can be read in "
            "two ways. Pass --decimal . or --decimal , to say which is the decimal mark."
        )
    return "," if votes[","] > votes["."] else "."


def _check_one_spelling(
    name: str, spelled: pd.Series, bare: pd.Series, readable: pd.Series, decimal: str
) -> None:
    other = ~readable & bare.str.fullmatch(_READABLE["," if decimal == "." else "."])
    if other.any():
        raise TableError(
            f"the decimal mark is {decimal!r} elsewhere, but row {other.idxmax()}, column "
            f"{quote(name)} holds {quote(spelled[other].iloc[0])}. Use one mark throughout."
        )
    signs = spelled[readable].str.extract("([$€£%])", expand=False)
    if signs.nunique() > 1 or ((signs == "%").any() and signs.isna().any()):
        examples = spelled[readable].groupby(signs.fillna("")).first()
        raise TableError(
            f"column {quote(name)} mixes units, as in {' and '.join(map(quote, examples))}."
        )
