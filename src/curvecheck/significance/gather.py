"""From the arguments of ``mean_test`` and ``compare`` to ``Samples``."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.core.words import names, quote
from curvecheck.significance.samples import (
    MOST_RESAMPLED_ROWS,
    Group,
    Samples,
    check_group_count,
    merge_groups,
    safe_unit,
    summarise,
)
from curvecheck.tables.chunks import Source, map_chunks, read_source
from curvecheck.tables.groups import as_groups
from curvecheck.tables.lazy import is_lazy
from curvecheck.tables.matching import check_same_length, match_rows
from curvecheck.tables.pairs import read_pair
from curvecheck.tables.read import read_cells, require_finite
from curvecheck.tables.table import Layout, Table


def read_two(
    a: TableLike, b: TableLike, columns: Sequence[Name] | None, id: Any, nan_policy: NanPolicy
) -> dict[Any, Source]:
    if not (is_lazy(a) or is_lazy(b)):
        pair = read_pair(a, b, columns=columns, id=id)
        return {
            name: require_finite(t, nan_policy, name) for name, t in zip("ab", pair, strict=True)
        }
    options: dict[str, Any] = {"id": id, "nan_policy": nan_policy}
    first = read_source(a, columns=columns, argument="a", **options)
    return {"a": first, "b": read_source(b, following=("a", first.layout), argument="b", **options)}


def read_differences(
    a: TableLike,
    b: TableLike,
    by: Any,
    columns: Sequence[Name] | None,
    id: Any,
    nan_policy: NanPolicy,
) -> tuple[Table, list[Any]]:
    """The differences within pairs, and the labels of the two sides."""
    if is_lazy(a) or is_lazy(b):
        raise ValueError("For paired dask tables, pass their difference to mean_test(a - b, 0).")
    if b is not None:
        labels, (first, second) = ["a", "b"], read_pair(a, b, columns=columns, id=id)
    else:
        table = read_cells(a, columns=columns, by=by, id=id)
        rows = table.group_rows()
        if len(rows) != 2 or sum(map(len, rows.values())) < len(table):
            raise ValueError(
                f"paired=True needs every row in one of two groups; got {names(rows)}."
            )
        labels, (first, second) = list(rows), (table.take(part) for part in rows.values())
    if not (first.has_labels and second.has_labels) and b is not None:
        check_same_length(("a", len(first)), ("b", len(second)), "rows")
    else:
        try:
            second = second.take(match_rows(first.labels, second.labels, *map(quote, labels)))
        except ValueError as error:
            hint = "Pairs are matched by row label: id= names a column that identifies them."
            raise ValueError(f"{error} {hint}") from None
    for label, side in zip(labels, (first, second), strict=True):
        require_finite(side, nan_policy, quote(label))
    differences = replace(first, values=first.values - second.values, groups=None)
    return require_finite(differences, nan_policy), labels


def gather(
    sources: Mapping[Any, Source], null_mean: Array | None, equal_cov: bool
) -> tuple[Samples, dict[str, Any]]:
    """The groups of all ``sources``, and the result's fields for what was left out."""
    layout: Layout = next(iter(sources.values())).layout
    d = len(layout.numbers)
    tables = [source for source in sources.values() if isinstance(source, Table)]
    in_memory = len(tables) == len(sources)
    unit = safe_unit(*(table.values for table in tables)) if in_memory else np.ones(d)
    wide = in_memory and sum(map(len, tables)) < d

    def load(keep: float) -> tuple[dict[Any, Group], int]:
        parts = []
        for label, source in sources.items():
            work: Callable[..., Any] = partial(
                _summarise, unit=unit, keep=keep, wide=wide, label=label
            )
            parts += map_chunks(source, work)
        groups = merge_groups((groups for groups, _ in parts), keep)
        if not in_memory and len(sources) == 1 and len(groups) > 1:
            # Chunks saw different groups, so their order and spelling are settled over all.
            ordered = as_groups(pd.Series(list(groups))).categories.tolist()
            groups = {label: groups[label] for label in ordered}
        return groups, sum(omitted for _, omitted in parts)

    groups, n_omitted = load(MOST_RESAMPLED_ROWS)
    check_group_count(list(groups))
    samples = Samples(layout.numbers, groups, unit, null_mean, cache(lambda: load(np.inf)[0]))
    _check_sizes(samples, equal_cov)
    return samples, {"set_aside": dict(layout.set_aside), "n_omitted": n_omitted}


def _summarise(table: Table, **options: Any) -> tuple[dict[Any, Group], int]:
    return summarise(table, **options) if len(table) else {}, table.n_omitted


def _check_sizes(samples: Samples, equal_cov: bool) -> None:
    if samples.null_mean is None and len(samples.groups) < 2:
        raise ValueError(
            f"There is only one group, {names(samples.groups)}. To test it against a stated "
            "mean, use mean_test."
        )
    single = [label for label, group in samples.groups.items() if group.n < 2]
    if samples.null_mean is not None and samples.sizes.sum() < 2:
        raise ValueError("A test of a mean needs at least 2 rows; for one row, use z_test.")
    if single and (not equal_cov or not samples.residual_df):
        raise ValueError(
            f"Each group needs at least 2 rows to show its spread, but there is only one for "
            f"{names(single)}. Leave such groups out, or assume that all groups share one "
            "covariance with equal_cov=True."
        )
