"""The two sides of ``compare``, as separate tables or as differences within pairs."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from curvecheck.core.errors import CurvecheckError, Option, TableError
from curvecheck.core.types import Name, NanPolicy, TableLike
from curvecheck.core.words import names, quote
from curvecheck.tables.chunks import Source
from curvecheck.tables.frames import is_lazy
from curvecheck.tables.matching import check_same_length, match_rows
from curvecheck.tables.read import read_cells, require_finite
from curvecheck.tables.read_pair import read_lazy_pair, read_pair
from curvecheck.tables.table import Table


def read_two(
    a: TableLike, b: TableLike, columns: Sequence[Name] | None, id: Any, nan_policy: NanPolicy
) -> dict[Any, Source]:
    if is_lazy(a) or is_lazy(b):
        sides = read_lazy_pair(a, b, columns=columns, id=id, nan_policy=nan_policy)
        return dict(zip("ab", sides, strict=True))
    pair = zip("ab", read_pair(a, b, columns=columns, id=id), strict=True)
    return {name: require_finite(table, nan_policy, name) for name, table in pair}


def read_differences(
    a: TableLike,
    b: TableLike,
    by: Any,
    columns: Sequence[Name] | None,
    id: Any,
    nan_policy: NanPolicy,
) -> tuple[Table, list[Any]]:
    """The differences within pairs, and the labels of the two sides."""
    if b is not None:
        labels, (first, second) = ["a", "b"], read_pair(a, b, columns=columns, id=id)
    else:
        table = read_cells(a, columns=columns, by=by, id=id)
        rows = table.group_rows()
        if len(rows) != 2 or sum(map(len, rows.values())) < len(table):
            raise CurvecheckError(
                f"paired=True needs every row in one of two groups; got {names(rows)}."
            )
        labels, (first, second) = list(rows), (table.take(part) for part in rows.values())
    if not (first.has_labels and second.has_labels) and b is not None:
        check_same_length(("a", len(first)), ("b", len(second)), "rows")
    else:
        try:
            second = second.take(match_rows(first.labels, second.labels, *map(quote, labels)))
        except TableError as error:
            hint = (
                " Pairs are matched by row label: ",
                Option("id"),
                " names a column that identifies them.",
            )
            raise TableError(*error.args, *hint, option="id") from None
    for label, side in zip(labels, (first, second), strict=True):
        require_finite(side, nan_policy, quote(label))
    differences = replace(first, values=first.values - second.values, groups=None)
    return require_finite(differences, nan_policy), labels
