"""Whether each pair's rank correlation changed by more than the tolerance."""

from collections.abc import Iterator, Sequence

import numpy as np

from curvecheck.core.types import Array, Name
from curvecheck.core.words import column_label
from curvecheck.gates.batches.summary import Part
from curvecheck.gates.limits.quantities import Judged, Values, Words
from curvecheck.gates.settings import Settings
from curvecheck.summaries.distribution import LEAST_VALUES

# Spearman's z has variance 1.06/(n − 3) for normal data, and more when tails move together.
_RANK_VARIANCE = 1.4
_MOST_ROWS = 20_000
_WIDE = 0.15


def correlations(
    now: Part, past: Sequence[Part | None], names: list[Name], group: str | None, settings: Settings
) -> Iterator[Values]:
    """Among ``names``. Pairs with a column that is only warned about are families of their own."""
    names = [name for name in now.correlated if name in names]
    first, second = np.triu_indices(len(names), 1)
    if not len(first):
        return
    layouts: dict[tuple[Name, ...], Array] = {}
    found = [_of_pairs(part, names, first, second, layouts) for part in (*past, now)]
    values, sizes = (np.array(side) for side in zip(*found, strict=True))
    values[sizes < LEAST_VALUES] = np.nan
    is_known = ~np.isnan(values[-1]) & (~np.isnan(values[:-1])).any(axis=0)
    is_warned = np.array([name in settings.warn for name in names])
    warned = np.where(is_warned[first], first, np.where(is_warned[second], second, -1))
    for place in np.unique(warned[is_known]):
        kept = is_known & (warned == place)
        pairs = np.stack([first[kept], second[kept]])
        family = _family(names, pairs, values[:, kept], sizes[:, kept], settings)
        family.group = group
        if place >= 0:
            family.column, family.columns = names[place], None
        yield family


def _of_pairs(
    part: Part | None,
    names: list[Name],
    first: Array,
    second: Array,
    layouts: dict[tuple[Name, ...], Array],
) -> tuple[Array, Array]:
    """Each pair's correlation in one batch, and about how many rows have both columns."""
    if part is None:
        return np.full(len(first), np.nan), np.zeros(len(first))
    if part.correlated not in layouts:
        own = {name: place for place, name in enumerate(part.correlated)}
        places, d = np.array([own.get(name, -1) for name in names]), len(own)
        i, j = np.sort([places[first], places[second]], axis=0)
        layouts[part.correlated] = np.where(i < 0, -1, i * (2 * d - i - 1) // 2 + j - i - 1)
    columns = part.columns
    filled = np.array([columns[name].present if name in columns else 0 for name in names]) / part.n
    sizes = filled[first] * filled[second] * min(part.n, _MOST_ROWS)
    return np.append(part.correlation, np.nan)[layouts[part.correlated]], sizes


def _family(
    names: list[Name], pairs: Array, values: Array, sizes: Array, settings: Settings
) -> Values:
    """On Fisher's scale, where the tolerance is taken from the correlation nearer ±1."""
    z = np.arctanh(values.clip(-0.999, 0.999))
    errors = np.sqrt(_RANK_VARIANCE / np.maximum(sizes - 3, 1))
    now, then = values[-1], np.nanmean(values[:-1], axis=0)
    own = np.array([settings.tolerance_for("correlation", name) for name in names])
    step = own[pairs].max(axis=0)
    inner, outer = np.where(np.abs(now) < np.abs(then), [now, then], [then, now])
    ends = np.arctanh(np.clip([outer, outer + np.copysign(step, inner - outer)], -0.999, 0.999))
    # The column to blame is the one whose other pairs changed most too.
    change = np.abs(now - then)
    blame = np.bincount(pairs.ravel(), np.tile(change**2, 2), len(names)).round(9)

    def both(i: int) -> str:
        return " and ".join(column_label(names[place]) for place in pairs[:, i])

    def describe(i: int, judged: Judged) -> Words:
        return Words(
            f"the correlation of {both(i)} {'rose' if judged.now > judged.expected else 'fell'} "
            f"from {judged.expected:.2f} to {judged.now:.2f}",
            others=[names[place] for place in pairs[:, i]],
        )

    return Values(
        check="correlation",
        column=None,
        columns=lambda i: names[pairs[blame[pairs[:, i]].argmax(), i]],
        now=z[-1],
        error=errors[-1],
        past=z[:-1],
        past_error=errors[:-1],
        tolerance=np.abs(ends[1] - ends[0]),
        wide=_WIDE,
        shown=np.tanh,
        label=lambda i: f"correlation of {both(i)}",
        describe=describe,
    )
