"""A bounded sample of each group, the same whatever the rows' order, chunks or units."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any
from zlib import crc32

import numpy as np
import pandas as pd

from curvecheck.core.types import Array
from curvecheck.summaries.grouped import summarise_groups
from curvecheck.summaries.profile import Profile
from curvecheck.tables.chunks import Source, map_chunks, take_rows
from curvecheck.tables.columns import level_text
from curvecheck.tables.keys import canonical_order, evenly_spaced, projection
from curvecheck.tables.table import Table

UNGROUPED = ""
"""The name of the one group of a table without ``by``. No real group has a blank name."""


@dataclass(frozen=True)
class GroupSample:
    """``rows`` stand at ``positions`` in the whole table."""

    profile: Profile
    rows: Table
    positions: Array

    def shuffled(self) -> "GroupSample":
        """In a pseudo-random order that does not depend on how the rows came."""
        order = _canonical(self.rows)
        return GroupSample(self.profile, self.rows.take(order), self.positions[order])


def named_groups(table: Table) -> Iterator[tuple[str, Array | slice]]:
    """Each group that has rows, by the text of its label, with its rows' positions."""
    if table.groups is None:
        yield from [(UNGROUPED, slice(None))] if len(table) else []
    else:
        yield from (
            (level_text(label), rows) for label, rows in table.group_rows().items() if len(rows)
        )


def profile_groups(source: Source) -> tuple[dict[str, Profile], list[int]]:
    """Each group's profile, and each chunk's number of rows."""
    found = summarise_groups(source, _profiles)
    named = {level_text(label): profile for label, profile in found.summaries.items()}
    return dict(sorted(named.items())), found.chunk_sizes


def sample_groups(
    source: Source, profiles: dict[str, Profile], chunk_sizes: list[int], size: int
) -> dict[str, GroupSample]:
    """At most ``size`` rows of each group, spread evenly along a fixed direction."""
    keyed = map_chunks(source, partial(_keys, profiles=profiles, size=size))
    starts = np.cumsum([0, *chunk_sizes])
    chosen = {}
    for name, profile in profiles.items():
        parts = [
            (start, *chunk[name])
            for start, chunk in zip(starts[:-1], keyed, strict=True)
            if name in chunk
        ]
        picks = np.arange(profile.n)
        if profile.n > size:
            picks = np.sort(evenly_spaced(np.concatenate([keys for *_, keys in parts]), size))
        edges = np.cumsum([0, *(len(keys) for *_, keys in parts)])
        local = np.split(picks, np.searchsorted(picks, edges[1:-1]))
        chosen[name] = np.concatenate(
            [
                start + (within - edge if isinstance(rows, slice) else rows[within - edge])
                for (start, rows, _), within, edge in zip(parts, local, edges[:-1], strict=True)
            ]
        )
    every = np.sort(np.concatenate(list(chosen.values())))
    taken = take_rows(source, every, chunk_sizes)
    return {
        name: GroupSample(profiles[name], taken.take(every.searchsorted(positions)), positions)
        for name, positions in chosen.items()
    }


def _profiles(table: Table) -> dict[Any, Profile]:
    if table.groups is None:
        return {UNGROUPED: Profile.of(table)}
    groups = table.group_rows().items()
    return {label: Profile.of(table.take(rows)) for label, rows in groups if len(rows)}


def _keys(
    table: Table, profiles: dict[str, Profile], size: int
) -> dict[str, tuple[Array | slice, Array]]:
    keyed = {}
    for name, rows in named_groups(table):
        if name not in profiles:
            continue
        part, profile = table.take(rows), profiles[name]
        keys = np.zeros(len(part), np.int8)
        if profile.n > size:
            least, most = (
                np.where(profile.present > 0, end, 0) for end in (profile.least, profile.most)
            )
            keys = projection(
                part.values, least / 2 + most / 2, most / 2 - least / 2, profile.traits
            )
            for levels in part.categories.values():
                keys += _level_numbers(levels)
        keyed[name] = rows, keys
    return keyed


def _level_numbers(levels: pd.Categorical) -> Array:
    numbers = [crc32(level.encode(errors="replace")) / 2**32 for level in levels.categories]
    return np.asarray(np.append(numbers, 0)[levels.codes])


def _canonical(table: Table) -> Array:
    """Text only breaks ties, so that a column of remarks does not disturb the numbers' model."""
    order = np.arange(len(table))
    levels = [_level_numbers(column) for column in table.categories.values()]
    for cells in (np.transpose(levels), table.values):
        if cells.size:
            order = order[canonical_order(cells[order])]
    return order
