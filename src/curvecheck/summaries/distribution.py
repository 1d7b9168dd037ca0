"""What one column looks like, in a size that does not grow with its rows and gives none away."""

from __future__ import annotations

import math
from dataclasses import dataclass, field

import numpy as np

from curvecheck.core.privacy import LEAST_ROWS, rounded_outwards
from curvecheck.core.types import Array

LEAST_VALUES = 10
"""Fewer values than this have no location or spread."""
_TRIM, _CLIP = 0.05, 0.005
_SLICES, _MOST_RANKS = 20, 20_000
_BOUNDS_PER_DOUBLING = 16
_DIGITS, DIGIT_ROWS = 6, 200


@dataclass(frozen=True)
class Shape:
    """The location and spread of ``n`` values. Each error is a standard error times √n.

    ``middle`` is the 5% trimmed mean. ``width`` is the mean distance from the median, without the
    largest 5%. ``sd`` is the standard deviation with 0.5% clipped at each end.
    """

    n: int
    middle: float
    middle_error: float
    width: float
    width_error: float
    sd: float

    @classmethod
    def of(cls, ordered: Array) -> Shape:
        n = len(ordered)
        if n > _MOST_RANKS:  # evenly spaced ranks give the same figures, sooner
            ordered = ordered[((np.arange(_MOST_RANKS) + 0.5) * n / _MOST_RANKS).astype(int)]
        origin = ordered[(len(ordered) - 1) // 2] / 2 + ordered[len(ordered) // 2] / 2
        clipped = _clipped(ordered, _CLIP, _CLIP)
        # In these units no square overflows.
        unit = max(origin - clipped[0], clipped[-1] - origin) or 1.0
        scaled = (clipped - origin) / unit
        middle, middle_error = _trimmed(scaled, _TRIM, _TRIM)
        width, width_error = _trimmed(np.sort(np.abs(scaled)), 0, _TRIM)
        in_units = unit * np.array([middle_error, width, width_error, _sd(scaled)])
        return cls(n, float(origin + middle * unit), *in_units.tolist())


@dataclass(frozen=True)
class Distribution:
    """A column of one batch. What could not be worked out, or does not apply, is None.

    Attributes
    ----------
    present
        How many rows have a value.
    values, counts
        The commonest values or levels, commonest first. No other has more rows than ``ceiling``.
    spectrum
        How many values occur once, twice and so on, in the bins of ``spectrum_of``.
    low, high
        Bounds on the values: exact where five rows share the extreme, or else rounded outwards.
        For dates, the means of the five oldest and the five newest.
    others
        Of the log distance from the commonest value, where that fills much of the column.
    finest, roundness
        The shares of values that are multiples of 10 to the power ``finest``, and to each above.
    slices
        The means of equal slices of the sorted values, for pictures.
    """

    present: int
    values: Array = field(default_factory=lambda: np.empty(0))
    counts: Array = field(default_factory=lambda: np.empty(0))
    ceiling: int = 0
    spectrum: Array | None = None
    shape: Shape | None = None
    low: float | None = None
    high: float | None = None
    zeros: int | None = None
    negatives: int | None = None
    others: Shape | None = None
    finest: int | None = None
    roundness: Array | None = None
    slices: Array | None = None

    def share_round(self, power: int) -> float:
        """The share of multiples of 10 to that power. Digits too fine to look at count as zeros."""
        if self.finest is None or self.roundness is None:
            return math.nan
        if power < self.finest:
            return 1.0
        place = power - self.finest
        return float(self.roundness[place]) if place < len(self.roundness) else 0.0


@dataclass(frozen=True)
class Tally:
    """A column's distinct values, ascending, with the rows that hold each."""

    values: Array
    counts: Array

    @classmethod
    def of(cls, ordered: Array) -> Tally:
        edges = np.flatnonzero(np.concatenate([[True], ordered[1:] != ordered[:-1], [True]]))
        if not len(ordered):
            edges = edges[:1]
        return cls(ordered[edges[:-1]], edges[1:] - edges[:-1])

    def commonest(self, most: int, least_rows: int) -> tuple[Array, int]:
        """The places of the commonest values, and the most rows that any other has."""
        places = np.flatnonzero(self.counts >= least_rows)
        places = places[np.argsort(-self.counts[places], kind="stable")][:most]
        others = self.counts.copy()
        others[places] = 0
        return places, int(others.max(initial=0))


def of_numbers(ordered: Array, tally: Tally, most_listed: int) -> Distribution:
    """``ordered`` holds the finite cells, ascending."""
    n = len(ordered)
    places, ceiling = tally.commonest(most_listed, max(LEAST_ROWS, n // 1000))
    negatives = int(ordered.searchsorted(0))
    counted = {
        "present": n,
        "values": tally.values[places] + 0.0,
        "counts": tally.counts[places],
        "ceiling": ceiling,
        "spectrum": spectrum_of(tally.counts),
        "zeros": int(ordered.searchsorted(0, "right")) - negatives,
        "negatives": negatives,
    }
    if n < LEAST_VALUES:
        return Distribution(**counted)  # type: ignore[arg-type]
    mode = tally.values[tally.counts.argmax()]
    rest = ordered[ordered != mode] if tally.counts.max() >= 0.3 * n else ordered
    # Any mean of a constant and a few strays would give the strays away.
    shown = np.full(n, mode) if len(rest) < LEAST_ROWS else ordered
    shape = Shape.of(shown)
    has_others = LEAST_VALUES <= len(rest) < n
    finest, roundness = _roundness(shown[shown != 0] if counted["zeros"] else shown)
    edges = np.linspace(0, n, min(_SLICES, n // LEAST_ROWS) + 1).astype(int)
    return Distribution(
        **counted,  # type: ignore[arg-type]
        shape=shape,
        low=_bound(tally, 0, shape),
        high=_bound(tally, -1, shape),
        others=Shape.of(np.sort(np.log(np.abs(rest - mode)))) if has_others else None,
        finest=finest,
        roundness=roundness,
        slices=np.add.reduceat(shown / n, edges[:-1]) * (n / np.diff(edges)),
    )


def spectrum_of(counts: Array) -> Array:
    """How many values occur each number of times, in bins that start at 1, 2, 3, 4, 6, 8, 12..."""
    repeated = counts[counts > 1]
    spectrum = np.bincount((2 * np.log2(repeated) - 1 + 1e-9).astype(int), minlength=1)
    spectrum[0] = len(counts) - len(repeated)
    return spectrum


def mid_ranks(ordered: Array) -> Array:
    """For sorted values, the share below each, with ties counting half."""
    n, changes = len(ordered), ordered[1:] != ordered[:-1]
    if changes.all():
        return np.asarray((np.arange(n) + 0.5) / n)
    edges = np.concatenate([[0], np.flatnonzero(changes) + 1, [n]])
    return np.repeat((edges[:-1] + edges[1:]) / (2 * n), edges[1:] - edges[:-1])


def _bound(tally: Tally, end: int, shape: Shape) -> float:
    """The grid is in standard deviations from the middle, so that units change nothing."""
    extreme = float(tally.values[end])
    if tally.counts[end] >= LEAST_ROWS:
        return extreme + 0.0
    distance = abs(extreme - shape.middle)
    if not shape.sd or not 0 < distance / shape.sd < 1e100:
        return rounded_outwards(float(tally.values[0]), float(tally.values[-1]))[end]
    steps = math.floor(_BOUNDS_PER_DOUBLING * math.log2(distance / shape.sd) + 1e-6) + 1
    return shape.middle + (1 if end else -1) * shape.sd * 2 ** (steps / _BOUNDS_PER_DOUBLING)


def _roundness(ordered: Array) -> tuple[int | None, Array | None]:
    """Only the leading digits are looked at, which single precision holds too."""
    cells = np.abs(ordered[:: 1 + len(ordered) // DIGIT_ROWS])
    size = np.sort(cells)[int(0.9 * len(cells))] if len(cells) >= LEAST_VALUES else 0
    if not 1e-200 < size < 1e200:
        return None, None
    finest = math.floor(math.log10(size) + 1e-9) - _DIGITS + 1
    scaled = np.minimum(cells, 1e9 * size) / 10.0 ** np.arange(finest, finest + _DIGITS)[:, None]
    is_round = np.abs(scaled - scaled.round()) <= 1.2e-7 * scaled
    return finest, is_round.mean(axis=1).round(3)


def _trimmed(ordered: Array, below: float, above: float) -> tuple[float, float]:
    """The trimmed mean, with fractions of a row at the cuts, and its error (Yuen 1974)."""
    n = len(ordered)
    first, last = below * n, above * n
    inner = ordered[int(first) : n - int(last)]
    total = inner.sum() - first % 1 * inner[0] - last % 1 * inner[-1]
    kept = 1 - below - above
    return total / (kept * n), _sd(_clipped(ordered, below, above)) / kept


def _clipped(ordered: Array, below: float, above: float) -> Array:
    n = len(ordered)
    least, most = ordered[int(below * n)], ordered[-1 - int(above * n)]
    return np.asarray(np.minimum(np.maximum(ordered, least), most))


def _sd(values: Array) -> float:
    centred = values - values.sum() / len(values)
    return math.sqrt(centred @ centred / len(values))
