"""From tables, in memory or in chunks, to the ``Groups`` of their groups."""

from collections.abc import Mapping, Sequence
from functools import partial
from numbers import Real
from typing import Any

import numpy as np

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.errors import CurvecheckError, Option, TooLargeError
from curvecheck.core.types import Array
from curvecheck.core.words import count, names
from curvecheck.significance.model.groups import Groups
from curvecheck.summaries.grouped import merge_groups, summarise_groups
from curvecheck.summaries.moments import safe_unit
from curvecheck.summaries.shape import Shape
from curvecheck.tables.chunks import Source, first_rows, map_chunks
from curvecheck.tables.table import Layout, Table

_MOST_GROUPS = 200
_MANY_VALUES = 7


def gather(sources: Mapping[Any, Source], null_mean: Array | None) -> tuple[Groups, dict[str, Any]]:
    """The groups of all ``sources``, and the result's fields for what was left out."""
    layout: Layout = list(sources.values())[-1].layout
    d = len(layout.numbers)
    openings = [first_rows(source) for source in sources.values()]
    for label, opening in zip(sources, openings, strict=True):
        if not len(opening):
            raise CurvecheckError(f"{label if len(sources) > 1 else 'data'} has no complete rows.")
    unit = safe_unit(*(opening.values for opening in openings))
    k = sum(1 if part.groups is None else len(part.groups.categories) for part in openings)
    # Rows are counted only if the first chunks leave it open whether columns outnumber them.
    wide = sum(map(len, openings)) < k * d
    wide = wide and sum(sum(map_chunks(source, len)) for source in sources.values()) < k * d

    work = partial(_summarise, unit=unit, wide=wide)
    parts = [summarise_groups(s, partial(work, label=label)) for label, s in sources.items()]
    shapes = merge_groups(part.summaries for part in parts)
    check_group_count(list(shapes))
    samples = Groups(layout.numbers, shapes, unit, null_mean, sources)
    n_omitted = sum(part.n_omitted for part in parts)
    return samples, {"set_aside": dict(layout.set_aside), "n_omitted": n_omitted}


def check_sizes(sizes: Mapping[Any, int], equal_cov: bool, unit: str = "row") -> None:
    """That there are groups to compare, and that each can show its spread."""
    check_group_count(list(sizes))
    if len(sizes) < 2:
        raise CurvecheckError(
            f"There is only one group, {names(sizes)}. To test it against a stated "
            "mean, use mean_test."
        )
    single = [label for label, size in sizes.items() if size < 2]
    if single and (not equal_cov or len(single) == len(sizes)):
        raise CurvecheckError(
            f"Each group needs at least 2 {unit}s to show its spread, but there is only one for "
            f"{names(single)}. {slope_advice(list(sizes))}Leave such groups out, or assume that "
            "all groups share one covariance with ",
            Option("equal_cov", True),
            ".",
        )


def slope_advice(labels: Sequence[Any], column: Any = "its column") -> str:
    """A sentence and a space, if the groups look like the values of a measurement."""
    if len(labels) < _MANY_VALUES or not all(isinstance(label, Real) for label in labels):
        return ""
    return (
        f"Each of {len(labels):,} numbers is taken as a group of its own. If they measure "
        f'something, as an age does, test its slope with manova(data, "{column}"). '
    )


def _summarise(table: Table, unit: Array, wide: bool, label: Any = None) -> dict[Any, Shape]:
    """Each group of a table or chunk; an ungrouped one is the single group ``label``."""
    values = table.values if (unit == 1).all() else table.values / unit
    if table.groups is None:
        labels, codes = [label], None
    else:
        labels, codes = table.groups.categories.tolist(), table.groups.codes
        check_group_count(labels)

    def of_block(block: slice) -> dict[Any, Shape]:
        if codes is None:
            parts = {label: values[block]}
        else:
            present = np.flatnonzero(np.bincount(codes[block]))
            parts = {
                labels[code]: _compress(values[block], codes[block] == code) for code in present
            }
        return {key: Shape.of(rows, wide) for key, rows in parts.items()}

    d = values.shape[1]
    blocks = row_blocks(
        len(values), d, cells=max(2**17, 2**12 * len(labels), 0 if wide else 8 * d * d)
    )
    merged = merge_groups(map_blocks(of_block, blocks))
    return {key: merged[key] for key in labels if key in merged}


def _compress(values: Array, chosen: Array) -> Array:
    """``values[chosen]`` in the memory order of ``values``, which is several times faster."""
    if values.strides[0] < values.strides[1]:
        return np.asarray(values.T[:, np.flatnonzero(chosen)].T)
    return values.compress(chosen, axis=0)


def check_group_count(labels: Sequence[Any]) -> None:
    if len(labels) > _MOST_GROUPS:
        raise TooLargeError(
            Option("by"),
            f" gives {count(len(labels), 'group')} ({names(labels, 3)}); at most "
            f"{_MOST_GROUPS} can be compared. "
            + (slope_advice(labels).strip() or "Is it an identifier?"),
        )
