"""Group labels, in an order that does not depend on the rows' order."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.errors import Option, TableError
from curvecheck.core.words import join, names
from curvecheck.tables.frames import is_lazy
from curvecheck.tables.levels import level_text, respelled
from curvecheck.tables.matching import match_rows


def as_groups(labels: pd.Series, known: Sequence[str] | None = None) -> pd.Categorical:
    """Sorted groups, or the declared order of a categorical. Blank labels are missing.

    A group that is one of the ``known`` in another spelling takes theirs.
    """
    declared = isinstance(labels.dtype, pd.CategoricalDtype)
    try:
        groups = pd.Categorical(labels)
    except (TypeError, NotImplementedError):
        raise TableError("Group labels cannot be lists or records.", option="by") from None
    levels = groups.categories
    if not declared and levels.dtype.kind == "f" and all(v % 1 == 0 for v in levels.tolist()):
        # Whole numbers turn into floats wherever one is missing.
        groups = groups.rename_categories(list(map(int, levels)))
    if known:
        words = list(map(level_text, groups.categories.tolist()))
        if (matched := respelled(words, known)) != words and len(set(matched)) == len(matched):
            groups = groups.rename_categories(matched)
    if declared:
        groups = groups.remove_unused_categories()
    spellings: dict[str, list[Any]] = defaultdict(list)
    for level in groups.categories.tolist():
        spellings[" ".join(str(level).split()).casefold()].append(level)
    if blank := spellings.pop("", None):
        groups = groups.remove_categories(blank)
    alike = [levels for levels in spellings.values() if len(levels) > 1]
    # Declaring a categorical is how to say that "A" and "a" differ; stray spaces never do.
    if declared:
        alike = [same for same in alike if len({str(level).strip() for level in same}) < len(same)]
    if alike:
        raise TableError(
            f"Group labels differ only in case or spaces: {join(map(names, alike), most=4)}. "
            "Give each group one spelling. If case tells groups apart, pass the column ",
            Option("categories", words="as a categorical"),
            ".",
            option="by",
        )
    return groups


def declared_levels(labels: pd.Series | None) -> tuple[Any, ...]:
    if labels is None or not isinstance(labels.dtype, pd.CategoricalDtype):
        return ()
    return tuple(labels.cat.categories)


def across_chunks(labels: Any, declared: Iterable[Sequence[Any]]) -> pd.Categorical:
    """``as_groups`` of labels from several chunks, each with the levels that it declared."""
    levels = list(dict.fromkeys(level for chunk in declared for level in chunk))
    groups = pd.Categorical(labels)
    if levels and groups.categories.isin(levels).all():
        return as_groups(pd.Series(groups.set_categories(levels)))
    return as_groups(pd.Series(np.asarray(groups)))


def per_row(given: Any, index: pd.Index, has_labels: bool, argument: str) -> pd.Series:
    """One value for each row. A Series is matched by row label, anything else by position."""
    if is_lazy(given):
        given = given.compute()
    if isinstance(given, pd.Series):
        values = given
    elif isinstance(given, pd.Categorical | pd.Index | list | tuple):
        values = pd.Series(given)
    elif np.ndim(array := np.asarray(given)) == 1:
        values = pd.Series(array)
    else:
        raise TableError(f"{argument} must be a column name or one label for each row.")
    if has_labels and isinstance(given, pd.Series):
        return values.iloc[match_rows(index, given.index.to_flat_index(), "data", argument)]
    if len(values) != len(index):
        raise TableError(
            f"{argument} has {len(values):,} labels for {len(index):,} rows. "
            "Give one column name, or one label for each row."
        )
    return values
