"""Tests of each numeric column's location and spread, and of each pair's correlation.

Each asks whether the change exceeds the tolerance, so that a large batch cannot fail on nothing.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from curvecheck.core.types import Array, Name
from curvecheck.core.words import number, numbers
from curvecheck.gates.evidence import Finding, Tests
from curvecheck.outliers.reasons import label
from curvecheck.summaries.distribution import Distribution

LEAST_ROWS = 10
_TRIM = 0.05
# Spearman's z has variance 1.06/(n − 3) for normal data, and more when tails move together.
_RANK_VARIANCE = 1.4


@dataclass(frozen=True)
class Comparison:
    """``farthest(column, side)`` gives the labels of the batch's highest (1), lowest (−1) or
    most distant (0) rows."""

    group: Any
    columns: Sequence[Name]
    tested: Sequence[int]
    batch: Distribution
    reference: Distribution
    tolerance: float
    farthest: Callable[[int, int], Sequence[Any]]

    def of_columns(self) -> tuple[Tests, Tests, pd.DataFrame]:
        """Location tests, spread tests, and every column's change."""
        sizes = np.stack([self.batch.present, self.reference.present])
        places = [p for p in self.tested if sizes[:, p].min() >= LEAST_ROWS]
        slices = np.stack([self.batch.slices[places], self.reference.slices[places]])
        origin = np.median(slices[1], axis=-1)
        unit = np.maximum(np.abs(slices - origin[:, None]).max(axis=(0, 2)), 1e-300)
        slices, sizes = (slices - origin[:, None]) / unit[:, None], sizes[:, places]
        sd = _trimmed(slices[1], 0.005, 0.005)[2]
        middle, middle_error, _ = _trimmed(slices, _TRIM, _TRIM)
        gaps = np.sort(np.abs(slices - np.median(slices, axis=-1, keepdims=True)))
        width, width_error, _ = _trimmed(gaps, 0, _TRIM)
        location = _Shift(middle[0] - middle[1], middle_error, sizes, self.tolerance * sd)
        spread = _Shift(width[0] - width[1], width_error, sizes, self.tolerance * width[1])
        now, then = origin + middle * unit
        sd_per_width = np.where(width[1] > 0, sd / np.maximum(width[1], 1e-300), 1) * unit

        def moved(i: int, level: float) -> Finding:
            change, lower, upper, limit = location.interval(i, level) * unit[i]
            side, name = int(np.sign(change)), self.columns[places[i]]
            low, high = sorted([side * lower, side * upper])
            message = (
                f"{label(name)} is {'higher' if side > 0 else 'lower'} by {number(abs(change))} "
                "(interval "
                f"{number(low)} to {number(high)}), at {number(now[i], change)} against "
                f"{number(then[i], change)}; the limit is ±{number(limit)}"
            )
            ratio = now[i] / then[i] if abs(then[i]) > sd[i] * unit[i] and width[1, i] > 0 else 1
            if (
                ratio > 0
                and abs(np.log(ratio)) > 0.3
                and abs(width[0, i] / width[1, i] / ratio - 1) < 0.25
            ):
                message += (
                    f". Its spread changed alike: a change of unit by a factor of {ratio:.3g}?"
                )
            return Finding(
                name, message, change, lower, upper, limit, self.farthest(places[i], side)
            )

        def stretched(i: int, level: float) -> Finding:
            change, lower, upper, limit = spread.interval(i, level) * sd_per_width[i]
            before, name = width[1, i] * sd_per_width[i], self.columns[places[i]]
            shown = numbers(
                np.maximum(
                    before + np.array([change, lower, upper, 0, np.copysign(limit, change)]), 0
                )
            )
            times = f", {1 + change / before:.3g} times the reference's" if before else " against"
            message = (
                f"{label(name)} has a {'wider' if change > 0 else 'narrower'} spread: standard "
                "deviation "
                f"{shown[0]} (interval {shown[1]} to {shown[2]}){times} {shown[3]}; the limit is "
                f"{shown[4]}"
            )
            return Finding(
                name,
                message,
                change,
                lower,
                upper,
                limit,
                self.farthest(places[i], 0) if change > 0 else (),
            )

        with np.errstate(divide="ignore", invalid="ignore"):
            changes = {
                "group": self.group,
                "reference": then,
                "batch": now,
                "shift": location.change / sd,
                "shift_error": location.error / sd,
                "spread_ratio": width[0] / width[1],
            }
        return (
            Tests("location", self.group, location.pvalues(), moved),
            Tests("spread", self.group, spread.pvalues(), stretched),
            pd.DataFrame(changes, pd.Index([self.columns[p] for p in places], name="column")),
        )

    def of_pairs(self) -> Tests:
        """Fisher's z of rank correlations, with the gap first narrowed by the tolerance."""
        places = np.array(self.reference.correlated, int)
        first, second = np.triu_indices(len(places), 1)
        sides = self.batch, self.reference
        sizes = np.array(
            [s.present[places[first]] * s.present[places[second]] / s.n for s in sides]
        )
        kept = sizes.min(axis=0) >= LEAST_ROWS
        first, second, sizes = first[kept], second[kept], sizes[:, kept]
        now, then = (
            side.correlation.reshape(len(places), len(places))[first, second].clip(-1, 1)
            for side in sides
        )
        error = np.sqrt((_RANK_VARIANCE / (sizes - 3)).sum(axis=0))
        # The step goes to the correlation nearer ±1, where it counts for most.
        inner, outer = np.where(np.abs(now) < np.abs(then), [now, then], [then, now])
        outer = outer + np.clip(inner - outer, -self.tolerance, self.tolerance)
        z_now, z_inner, z_outer = np.arctanh(np.clip([now, inner, outer], -0.999, 0.999))

        def describe(i: int, level: float) -> Finding:
            lower, upper = np.tanh(
                z_now[i] + np.array([1, -1]) * special.ndtri(level / 2) * error[i]
            )
            a, b = self.columns[places[first[i]]], self.columns[places[second[i]]]
            message = (
                f"the correlation of {label(a)} and {label(b)} "
                f"{'rose' if now[i] > then[i] else 'fell'} from "
                f"{then[i]:.2f} to {now[i]:.2f} (interval {lower:.2f} to {upper:.2f}); the limit "
                f"is ±{self.tolerance:g}"
            )
            return Finding(
                a, message, now[i] - then[i], lower - then[i], upper - then[i], self.tolerance
            )

        return Tests(
            "correlation",
            self.group,
            2 * special.ndtr(-np.abs(z_outer - z_inner) / error),
            describe,
        )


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
