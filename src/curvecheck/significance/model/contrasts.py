"""The comparisons that a term is made of: pairs of groups, or differences of differences."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import reduce
from typing import Any

import numpy as np

from curvecheck.core.errors import TooLargeError
from curvecheck.core.types import Array

_MOST_CONTRASTS = 200_000


@dataclass(frozen=True)
class Contrasts:
    """Contrast i is ``signs @ effects[cells[i]]``, and reads as ``first[i]`` less ``second[i]``."""

    cells: Array
    signs: Array
    first: Array
    second: Array

    def __len__(self) -> int:
        return len(self.cells)

    def take(self, which: Array | slice) -> "Contrasts":
        kept = {name: getattr(self, name)[which] for name in ("cells", "first", "second")}
        return replace(self, **kept)

    def of(self, effects: Array) -> Array:
        terms = (
            sign * effects[cells] for sign, cells in zip(self.signs, self.cells.T, strict=True)
        )
        return np.asarray(reduce(np.add, terms))

    def against(self, control: int) -> "Contrasts":
        """The pairs with the cell ``control``, which comes second."""
        kept = self.take((self.cells == control).any(axis=1))
        turned = kept.cells[:, 0] == control
        return Contrasts(
            np.where(turned[:, None], kept.cells[:, ::-1], kept.cells),
            kept.signs,
            np.where(turned, kept.second, kept.first),
            np.where(turned, kept.first, kept.second),
        )


def as_objects(labels: Sequence[Any]) -> Array:
    return np.fromiter(labels, object, len(labels))


def pairs_of(labels: Sequence[Any]) -> Contrasts:
    """Every pair; or the one cell itself, for a slope or a single mean."""
    names = as_objects(labels)
    if len(labels) == 1:
        return Contrasts(np.zeros((1, 1), np.intp), np.ones(1), names, as_objects([None]))
    first, second = np.triu_indices(len(labels), 1)
    cells = np.column_stack([first, second])
    return Contrasts(cells, np.array([1.0, -1.0]), names[first], names[second])


def differences_of_differences(levels: Sequence[Sequence[Any]], codes: Array) -> Contrasts:
    """One pair of levels from each factor. ``codes`` has a row for each cell that occurs."""
    pairs = [list(itertools.combinations(range(len(own)), 2)) for own in levels]
    if (total := np.prod([float(len(own)) for own in pairs])) > _MOST_CONTRASTS:
        raise TooLargeError(
            f"An interaction has {total:,.0f} comparisons, and at most {_MOST_CONTRASTS:,} can be "
            "reported. Merge some levels, or leave the interaction out of the formula."
        )
    places = {tuple(cell): place for place, cell in enumerate(codes.tolist())}
    cells, first, second = [], [], []
    for lead, *rest in itertools.product(*pairs):
        corners = [places.get(corner) for corner in itertools.product(lead, *rest)]
        if None not in corners:
            others = zip(levels[1:], rest, strict=True)
            inner = " × ".join(f"({own[a]} − {own[b]})" for own, (a, b) in others)
            cells.append(corners)
            first.append(f"{levels[0][lead[0]]} {inner}")
            second.append(f"{levels[0][lead[1]]} {inner}")
    signs = reduce(np.kron, [np.array([1.0, -1.0])] * len(levels))
    places_of = np.array(cells, np.intp).reshape(-1, len(signs))
    return Contrasts(places_of, signs, as_objects(first), as_objects(second))
