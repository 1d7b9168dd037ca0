"""The result of ``mean_test`` and ``compare``, and what it prints."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from curvecheck.core.errors import Caution
from curvecheck.core.result import Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.words import count, join, names, number, p_equals, percent
from curvecheck.drawing import style
from curvecheck.significance.bands.plot import draw_band
from curvecheck.significance.bands.scan import Regions, describe_regions
from curvecheck.significance.report.effect import Effect
from curvecheck.significance.report.plot import draw_drivers, draw_groups

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 8


@result_class
class MeanTestResult(Result):
    """Whether means differ, where on the curve, and through which columns.

    Attributes
    ----------
    statistic, pvalue, method
        The multivariate test, which alone decides. ``df`` are those of its F distribution, if any.
    groups
        Each group's label and number of rows. Differences are the first less the second.
    curves
        Over ``t``, with columns standardised over all rows (for one sample or pairs, by their
        spread about the stated mean): ``statistic`` (t, or F for more than two groups), ``pvalue``
        (pointwise), ``pvalue_adjusted`` (over the whole curve) and, for one or two groups,
        ``difference``, ``lower`` and ``upper``.
    regions
        Stretches ``(start, stop)`` of t with ``pvalue_adjusted`` ≤ alpha. One that runs through ±π
        has ``start > stop``. They depend on the columns' order; the verdict does not.
    mean_curves
        Each group's mean curve.
    effect
        The distance between the means, with an interval.
    drivers
        By column, strongest first. ``difference``, ``lower`` and ``upper`` are in the column's
        units, and the intervals and ``pvalue_adjusted`` hold for all columns at once.
        ``standardized`` is in within-group standard deviations. ``added`` is the share of T² lost
        without the column, with ``added_pvalue`` (unadjusted); both are NaN with too few rows.
        For more than two groups, ``first`` and ``second`` name the pair that differs most clearly.
    pairs
        For more than two groups, each pair's own test, with Holm's ``pvalue_adjusted``.
    cautions
        Assumptions that the data put in doubt.
    """

    statistic: float
    pvalue: float
    method: str
    df: tuple[float, float] | None
    n_resamples: int
    alpha: float
    groups: dict[Any, int]
    paired: bool
    curves: xr.Dataset
    regions: Regions
    critical_value: float
    band_method: str
    mean_curves: xr.DataArray
    effect: Effect
    drivers: pd.DataFrame
    pairs: pd.DataFrame | None
    cautions: tuple[Caution, ...]

    @property
    def contrast(self) -> str:
        """What a difference is the difference of."""
        if len(self.groups) == 1:
            return "sample − stated mean"
        return " − ".join(map(str, self.groups)) if len(self.groups) == 2 else "first − second"

    def _verdict(self) -> str:
        found = self.pvalue <= self.alpha
        if len(self.groups) == 1:
            claim = "the mean differs from the stated one"
        elif len(self.groups) == 2:
            claim = f"the means of {names(self.groups)} differ"
        else:
            claim = f"the means of the {len(self.groups)} groups differ"
        claim = claim[0].upper() + claim[1:] if found else f"No evidence that {claim}"
        return f"{claim} ({p_equals(self.pvalue)})."

    def _summary(self) -> Summary:
        level, effect = percent(1 - self.alpha), self.effect
        findings = [self._where(), *self.cautions]
        if effect.size < float("inf"):
            average = ", averaged over pairs" if len(self.groups) > 2 else ""
            findings.insert(
                0,
                f"Size: {effect.size:.3g} standard deviations ({effect.kind}{average}), "
                f"{level} interval {effect.lower:.3g} to {effect.upper:.3g}.",
            )
        shown = min(len(self.drivers), _MOST_PRINTED)
        which = (
            "Columns"
            if shown == len(self.drivers)
            else f"Strongest {shown} of {len(self.drivers):,} columns"
        )
        tables = {f"{which}, {self.contrast}, in their own units": self._driver_table()}
        if self.pairs is not None:
            strongest = self.pairs.sort_values(["pvalue", "effect"], ascending=[True, False])
            title = "Pairs" if len(self.pairs) <= _MOST_PRINTED else "Clearest pairs"
            tables[title] = strongest.set_index("first")[["second", "effect", "pvalue_adjusted"]][
                :_MOST_PRINTED
            ]
        sizes = join((f"{n:,}" for n in self.groups.values()), most=6) + " rows"
        sizes = count(next(iter(self.groups.values())), "pair") if self.paired else sizes
        method = (
            f"Method: {self.method}; {sizes}. Band by {self.band_method}; it holds for the whole "
            "curve at once, as the intervals do for all columns."
        )
        return Summary(self._verdict(), findings, tables, [method])

    def _where(self) -> str:
        decides = "The p-value decides: a curve shows only the directions that column order sets."
        if self.regions:
            where = f"The mean curves differ {describe_regions(self.regions)}."
            return (
                where
                if self.pvalue <= self.alpha
                else f"{where} That disagrees with the verdict. {decides}"
            )
        if self.pvalue <= self.alpha:
            return f"No stretch of the curve shows it, which disagrees with the verdict. {decides}"
        return "That does not show equal means: the intervals say how far apart they may be."

    def _driver_table(self) -> pd.DataFrame:
        top = self.drivers[:_MOST_PRINTED]
        table = top[[name for name in ("first", "second", "difference") if name in top]].copy()
        table[f"{percent(1 - self.alpha)} interval"] = [
            f"{number(low, high - low)} to {number(high, high - low)}"
            for low, high in zip(top["lower"], top["upper"], strict=True)
        ]
        table["adjusted p"] = [float(f"{p:.2g}") for p in top["pvalue_adjusted"]]
        if top["added"].notna().any():
            table["adds, given the others"] = [f"{share:.0%} of T²" for share in top["added"]]
        return table

    def plot(self, ax: Axes | None = None) -> Axes:
        """The difference curve with its band and shaded regions, beside the columns."""
        left, right = style.two_panels(ax)
        if "difference" in self.curves:
            draw_band(left, self.curves, self.regions, self.alpha, self.contrast)
            left.set_ylabel("difference of mean curves")
        else:
            draw_groups(left, self.mean_curves, self.regions)
        style.title(left, self._verdict())
        draw_drivers(right, self.drivers, self.alpha)
        return left
