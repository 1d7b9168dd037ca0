"""Lining up two inputs: columns by name and rows by label, or both by position."""

from collections.abc import Collection

import pandas as pd

from curvecheck.core.errors import TableError
from curvecheck.core.types import Array, Name
from curvecheck.core.words import names
from curvecheck.tables.labels import storable


def check_same_names(
    first: Collection[Name], second: Collection[Name], arguments: tuple[str, str], what: str
) -> None:
    """Raise an error that lists what only one side has."""
    sides = zip(arguments, (first, second), (set(second), set(first)), strict=True)
    alone = {side: [name for name in own if name not in other] for side, own, other in sides}
    listed = [f"only {side} has {names(own)}" for side, own in alone.items() if own]
    if listed:
        raise TableError(
            f"The {what} of {arguments[0]} and {arguments[1]} differ: {'; '.join(listed)}. "
            "Rename or drop them so that both agree.",
            column=next(name for own in alone.values() for name in own)
            if what == "columns"
            else None,
        )


def match_rows(wanted: pd.Index, given: pd.Index, first: str, second: str) -> Array | slice:
    """Positions in ``given`` of each label of ``wanted``."""
    if wanted.equals(given):
        return slice(None)
    wanted, given = storable(wanted), storable(given)  # as curves and maps hold them
    if wanted.equals(given):
        return slice(None)
    check_same_names(wanted.unique(), given.unique(), (first, second), "row labels")
    for argument, labels in ((first, wanted), (second, given)):
        if not labels.is_unique:
            raise TableError(
                f"Rows of {first} and {second} cannot be matched, because {argument} repeats the "
                f"labels {names(labels[labels.duplicated()].unique())}. Make the labels unique, "
                "or give both in the same order."
            )
    positions: Array = given.get_indexer(wanted)
    return positions


def check_same_length(first: tuple[str, int], second: tuple[str, int], what: str) -> None:
    if first[1] != second[1]:
        raise TableError(
            f"{first[0]} has {first[1]:,} {what} and {second[0]} has {second[1]:,}. "
            f"Unlabelled {what} are matched by position, so the counts must agree."
        )
