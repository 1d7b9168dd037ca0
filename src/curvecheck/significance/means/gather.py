"""From tables, in memory or in chunks, to the ``Groups`` of their groups."""

from collections.abc import Mapping, Sequence
from functools import cache, partial
from typing import Any

import numpy as np

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.errors import CurvecheckError, Option, TooLargeError
from curvecheck.core.types import Array
from curvecheck.core.words import count, names
from curvecheck.significance.means.groups import MOST_RESAMPLED_ROWS, Group, Groups
from curvecheck.summaries.grouped import merge_groups, summarise_groups
from curvecheck.summaries.moments import safe_unit
from curvecheck.summaries.shape import Shape
from curvecheck.tables.chunks import Source, first_rows, map_chunks
from curvecheck.tables.table import Layout, Table

_MOST_GROUPS = 200


def gather(
    sources: Mapping[Any, Source], null_mean: Array | None, equal_cov: bool
) -> tuple[Groups, dict[str, Any]]:
    """The groups of all ``sources``, and the result's fields for what was left out."""
    layout: Layout = next(iter(sources.values())).layout
    d = len(layout.numbers)
    openings = [first_rows(source) for source in sources.values()]
    for label, opening in zip(sources, openings, strict=True):
        if not len(opening):
            raise CurvecheckError(f"{label if len(sources) > 1 else 'data'} has no complete rows.")
    unit = safe_unit(*(opening.values for opening in openings))
    # Rows are counted only if the first chunks leave it open whether columns outnumber them.
    wide = (
        sum(map(len, openings)) < d and sum(sum(map_chunks(s, len)) for s in sources.values()) < d
    )

    def load(keep: float) -> tuple[dict[Any, Group], int]:
        work = partial(_summarise, unit=unit, keep=keep, wide=wide)
        parts = [summarise_groups(s, partial(work, label=label)) for label, s in sources.items()]
        return merge_groups(p.summaries for p in parts), sum(p.n_omitted for p in parts)

    groups, n_omitted = load(MOST_RESAMPLED_ROWS)
    _check_group_count(list(groups))
    samples = Groups(layout.numbers, groups, unit, null_mean, cache(lambda: load(np.inf)[0]))
    _check_sizes(samples, equal_cov)
    return samples, {"set_aside": dict(layout.set_aside), "n_omitted": n_omitted}


def _check_sizes(samples: Groups, equal_cov: bool) -> None:
    if samples.null_mean is None and len(samples.groups) < 2:
        raise CurvecheckError(
            f"There is only one group, {names(samples.groups)}. To test it against a stated "
            "mean, use mean_test."
        )
    single = [label for label, group in samples.groups.items() if group.n < 2]
    if samples.null_mean is not None and samples.sizes.sum() < 2:
        raise CurvecheckError("A test of a mean needs at least 2 rows; for one row, use z_test.")
    if single and (not equal_cov or not samples.residual_df):
        raise CurvecheckError(
            f"Each group needs at least 2 rows to show its spread, but there is only one for "
            f"{names(single)}. Leave such groups out, or assume that all groups share one "
            "covariance with ",
            Option("equal_cov", True),
            ".",
        )


def _summarise(
    table: Table, unit: Array, keep: float, wide: bool, label: Any = None
) -> dict[Any, Group]:
    """Each group of a table or chunk; an ungrouped one is the single group ``label``.

    Rows are kept for groups of up to ``keep``.
    """
    values = table.values if (unit == 1).all() else table.values / unit
    if table.groups is None:
        labels, codes = [label], None
    else:
        labels, codes = table.groups.categories.tolist(), table.groups.codes
        _check_group_count(labels)

    def of_block(block: slice) -> dict[Any, Group]:
        if codes is None:
            parts = {label: values[block]}
        else:
            present = np.flatnonzero(np.bincount(codes[block]))
            parts = {
                labels[code]: _compress(values[block], codes[block] == code) for code in present
            }
        return {
            key: Group(Shape.of(rows, wide), (rows,) if wanted[key] else (), keep)
            for key, rows in parts.items()
        }

    sizes = [len(values)] if codes is None else np.bincount(codes, minlength=len(labels))
    wanted = {key: size <= keep for key, size in zip(labels, sizes, strict=True)}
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


def _check_group_count(labels: Sequence[Any]) -> None:
    if len(labels) > _MOST_GROUPS:
        raise TooLargeError(
            Option("by"),
            f" gives {count(len(labels), 'group')} ({names(labels, 3)}); at most "
            f"{_MOST_GROUPS} can be compared. Is it a measurement or an identifier?",
        )
