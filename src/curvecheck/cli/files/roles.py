"""The columns that options name: finding them, and typing labels, groups and categories."""

from argparse import Namespace
from collections.abc import Collection

import pandas as pd

from curvecheck.cli.files.sheet import folded
from curvecheck.core.errors import OptionError
from curvecheck.core.words import suggestion
from curvecheck.tables.census import factorized
from curvecheck.tables.levels import level_text, missing_levels
from curvecheck.tables.table import Layout

_GROUPED = "[1-9][0-9]{0,2}([, \xa0\u202f][0-9]{3})*"
_NUMBERS = (r"0|-?[1-9][0-9]{0,17}", r"-?(0|[1-9][0-9]{0,14})(\.0|\.[0-9]*[1-9])?")


def with_roles(table: pd.DataFrame, args: Namespace, layout: Layout | None) -> pd.DataFrame:
    """Also gives the names in ``args`` the table's own spelling. ``layout`` is the reference's."""
    if layout is not None:
        table = _named_as(table, layout)
    named = _respell(args, [*table.columns, *filter(None, table.index.names)])
    if stored := [name for name in table.index.names if name in named and name not in table]:
        table = table.assign(**{name: table.index.get_level_values(name) for name in stored})
    by, id = args.by or (layout and layout.by), args.id or (layout and layout.id)
    table = table.copy(deep=False)
    if id in table:
        table[id] = _as_labels(_ungrouped(table[id]))
    if isinstance(by, str) and by in table:
        known = () if layout is None else layout.known_levels.get(by, ())
        table[by] = _as_labels(table[by], None if by in args.categories else known)
    for name in args.categories:
        if name not in table:
            raise OptionError(
                f"--categories {name!r} is not a column. {suggestion(name, table.columns)}"
            )
        table[name] = table[name].astype("category")
    return table


def _named_as(table: pd.DataFrame, layout: Layout) -> pd.DataFrame:
    """A header in another case takes the reference's."""
    expected = [*layout.numbers, *layout.categories, *layout.set_aside, layout.by, layout.id]
    absent = {
        folded(name): name for name in expected if isinstance(name, str) and name not in table
    }
    strangers = [name for name in table if name not in expected]
    return table.rename(columns={name: absent.pop(folded(name), name) for name in strangers})


def _respell(args: Namespace, columns: list[str]) -> list[str]:
    """All the names that the options give, each as the one column that it matches, if any."""

    def spelled(name: str) -> str:
        matches = [column for column in columns if folded(column) == folded(name)]
        return matches[0] if len(matches) == 1 else name

    named = []
    for option in args.column_options:
        if given := getattr(args, option):
            names = list(map(spelled, [given] if isinstance(given, str) else given))
            setattr(args, option, names[0] if isinstance(given, str) else names)
            named += names
    return named


def _ungrouped(ids: pd.Series) -> pd.Series:
    """A spreadsheet may part the thousands of ids as it does those of any number."""
    if ids.dtype == "str" and ids.dropna().str.fullmatch(_GROUPED).all():
        return ids.str.replace("[^0-9]", "", regex=True)
    return ids


def _as_labels(column: pd.Series, kept: Collection[str] | None = None) -> pd.Series:
    """The same labels whatever the format: numbers if that loses nothing, and dates as text.

    Words such as ``NA`` are missing, but for those ``kept``. None keeps them all.
    """
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind in "biu":
        return column
    codes, distinct = factorized(column)
    words = pd.Series([*map(level_text, distinct), None], dtype="str")
    if kept is not None:
        words = words.mask(words.isin(missing_levels(words.dropna().tolist()).difference(kept)))
    present = words.dropna()
    if any(present.str.fullmatch(form).all() for form in _NUMBERS):
        numbers = pd.to_numeric(words, dtype_backend="numpy_nullable")
        if numbers.nunique() == present.nunique():
            words = (
                numbers.astype("Int64")
                if (numbers.dropna().map(int) == numbers.dropna()).all()
                else numbers
            )
    elif present.str.lower().isin(["true", "false"]).all():
        words = words.str.title()
    labels = words.iloc[codes].set_axis(column.index)
    return labels if labels.hasnans or labels.dtype == "str" else labels.astype(labels.dtype.type)
