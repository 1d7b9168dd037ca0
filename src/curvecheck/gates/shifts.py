"""Tests of each numeric column's location and spread.

Each asks whether the change exceeds the tolerance, so that a large batch cannot fail on nothing.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from curvecheck.core.types import Array
from curvecheck.core.words import column_label, number, numbers
from curvecheck.gates.evidence import LEAST_ROWS, WORST_ROWS, Finding, Tests
from curvecheck.summaries.distribution import SLICES, Distribution
from curvecheck.summaries.medians import median
from curvecheck.tables.table import Table

_TRIM = 0.05


class Shifts:
    """How the columns at ``tested`` moved. Paired arrays hold the batch, then the reference."""

    def __init__(
        self,
        rows: Table,
        batch: Distribution,
        reference: Distribution,
        tested: Sequence[int],
        tolerance: float,
    ) -> None:
        sizes = np.stack([batch.present, reference.present])
        self.rows, self.places = rows, [p for p in tested if sizes[:, p].min() >= LEAST_ROWS]
        self.names, sizes = [rows.columns[p] for p in self.places], sizes[:, self.places]
        slices = np.stack(
            [side.slices.reshape(-1, SLICES)[self.places] for side in (batch, reference)]
        )
        origin = median(slices[1])
        self.unit = np.maximum(np.abs(slices - origin[:, None]).max(axis=(0, 2)), 1e-300)
        slices = (slices - origin[:, None]) / self.unit[:, None]

        self.sd = _trimmed(slices[1], 0.005, 0.005)[2]
        middle, errors, _ = _trimmed(slices, _TRIM, _TRIM)
        self.middle = origin + middle * self.unit
        self.location = _Shift(middle[0] - middle[1], errors, sizes, tolerance * self.sd)
        width, errors, _ = _trimmed(np.sort(np.abs(slices - median(slices)[..., None])), 0, _TRIM)
        self.width = width
        self.spread = _Shift(width[0] - width[1], errors, sizes, tolerance * width[1])

    def tests(self, group: Any) -> list[Tests]:
        return [
            Tests("location", group, self.location.pvalues(), self._moved),
            Tests("spread", group, self.spread.pvalues(), self._stretched),
        ]

    def changes(self, group: Any) -> pd.DataFrame:
        with np.errstate(divide="ignore", invalid="ignore"):
            changes = {
                "group": group,
                "reference": self.middle[1],
                "batch": self.middle[0],
                "shift": self.location.change / self.sd,
                "shift_error": self.location.error / self.sd,
                "spread_ratio": self.width[0] / self.width[1],
            }
        return pd.DataFrame(changes, pd.Index(self.names, name="column"))

    def _moved(self, i: int, level: float) -> Finding:
        change, lower, upper, limit = self.location.interval(i, level) * self.unit[i]
        side, (now, then), (width, old_width) = np.sign(change), self.middle[:, i], self.width[:, i]
        low, high = sorted([side * lower, side * upper])
        message = (
            f"{column_label(self.names[i])} is {'higher' if side > 0 else 'lower'} by "
            f"{number(abs(change))} (interval {number(low)} to {number(high)}), at "
            f"{number(now, change)} against {number(then, change)}; the limit is ±{number(limit)}"
        )
        ratio = now / then if abs(then) > self.sd[i] * self.unit[i] and old_width > 0 else 1
        if ratio > 0 and abs(np.log(ratio)) > 0.3 and abs(width / old_width / ratio - 1) < 0.25:
            message += f". Its spread changed alike: a change of unit by a factor of {ratio:.3g}?"
        rows = self._top_rows(side * self.rows.values[:, self.places[i]])
        return Finding(self.names[i], message, change, lower, upper, limit, rows)

    def _stretched(self, i: int, level: float) -> Finding:
        old_width = self.width[1, i]
        as_sd = self.unit[i] * (self.sd[i] / old_width if old_width > 0 else 1)
        change, lower, upper, limit = self.spread.interval(i, level) * as_sd
        before = old_width * as_sd
        steps = np.array([change, lower, upper, 0, np.copysign(limit, change)])
        now, low, high, then, edge = numbers(np.maximum(before + steps, 0))
        times = f", {1 + change / before:.3g} times the reference's" if before else " against"
        message = (
            f"{column_label(self.names[i])} has a {'wider' if change > 0 else 'narrower'} spread: "
            f"standard deviation {now} (interval {low} to {high}){times} {then}; the limit is "
            f"{edge}"
        )
        cells = self.rows.values[:, self.places[i]]
        rows = (
            self._top_rows(np.abs(cells - median(cells[np.isfinite(cells)]))) if change > 0 else ()
        )
        return Finding(self.names[i], message, change, lower, upper, limit, rows)

    def _top_rows(self, sizes: Array) -> list[Any]:
        return list(self.rows.labels[np.argsort(-sizes, kind="stable")[:WORST_ROWS]].tolist())


def _trimmed(ordered: Array, below: float, above: float) -> tuple[Array, Array, Array]:
    """The trimmed mean, its standard error for one row (Yuen 1974), and the winsorised sd."""
    n = ordered.shape[-1]
    inner = ordered[..., round(below * n) : n - round(above * n)]
    sd = ordered.clip(inner[..., :1], inner[..., -1:]).std(axis=-1)
    return inner.mean(axis=-1), sd / (1 - below - above), sd


class _Shift:
    def __init__(self, change: Array, errors: Array, sizes: Array, limit: Array) -> None:
        # A skewed sample that lacks large values understates its error, so the larger one serves.
        self.error = np.maximum(errors.max(axis=0) * np.sqrt((1 / sizes).sum(axis=0)), 1e-12)
        self.change, self.limit, self.df = change, limit, 0.9 * sizes.min(axis=0) - 1

    def pvalues(self) -> Array:
        beyond = (np.abs(self.change) - self.limit) / self.error
        return np.asarray(np.minimum(1, 2 * special.stdtr(self.df, -beyond)))

    def interval(self, i: int, level: float) -> Array:
        """The change, its bounds and the limit."""
        margin = -special.stdtrit(self.df[i], level / 2) * self.error[i]
        return np.append(self.change[i] + np.array([0, -margin, margin]), self.limit[i])
