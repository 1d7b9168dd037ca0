"""The result of ``mean_test`` and ``compare``, and what it prints."""

from __future__ import annotations

from dataclasses import field
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.errors import Caution
from curvecheck.core.result import Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.types import Name
from curvecheck.core.words import count, join, names, number, p_equals, percent, quote
from curvecheck.drawing import style
from curvecheck.significance.bands.plot import draw_band
from curvecheck.significance.bands.scan import Regions, describe_regions
from curvecheck.significance.report.band import MOST_TRACED_COLUMNS, PairCurves
from curvecheck.significance.report.effect import Effect
from curvecheck.significance.report.plot import draw_columns, draw_drivers, draw_groups, draw_pair

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 8


def stated_p(pvalue: float, is_bound: bool) -> str:
    return f"p ≤ {pvalue:.3g}" if is_bound and pvalue >= 1e-300 else p_equals(pvalue)


@result_class
class MeanTestResult(Result):
    """Whether means differ, where on the curve, and through which columns.

    Unless ``pvalue`` is at most ``alpha``, no column, pair or region is named, and the band and
    every interval for a difference include zero.

    Attributes
    ----------
    statistic, pvalue, method
        The multivariate test. ``df`` are those of its F distribution, if any.
    pvalue_is_bound
        The p-value is the least that its method can show, and prints as ``p ≤``.
    groups
        Each group's label and number of rows, after rows are averaged within clusters.
        Differences are the first less the second.
    curves
        Over ``t``, with columns standardised by their spread under the null: ``statistic`` (t, or
        F for more than two groups), ``pvalue`` (pointwise), ``pvalue_adjusted`` (over the whole
        curve) and, for one or two groups or a slope, ``difference``, ``lower`` and ``upper``.
    regions
        Stretches ``(start, stop)`` of t with ``pvalue_adjusted`` ≤ alpha. One that runs through ±π
        has ``start > stop``. They depend on the columns' order; the verdict does not.
    mean_curves
        Each group's mean curve, given the other terms.
    effect
        The distance between the means, with an interval.
    drivers
        By column, strongest first. ``difference``, ``lower`` and ``upper`` are in the column's
        units (per unit of the covariate for a slope). ``pvalue`` tests the column alone, across
        all groups; ``pvalue_adjusted`` and the intervals follow ``correction``. ``standardized``
        is in within-group standard deviations. ``added`` is the share of T² lost without the
        column, with ``added_pvalue`` (by formula, unadjusted); both are NaN with too few rows.
        For more than two groups, ``first`` and ``second`` name the pair that differs most clearly.
    pairs
        For more than two groups, each pair's own test, with Holm's ``pvalue_adjusted``. For an
        interaction the pairs are of differences.
    equivalent, equivalence
        With ``margin``: whether every difference is shown to be within it, and for each column the
        difference, its 1 − 2 alpha interval, the margin and the p-value. Otherwise None.
    term, adjusted_for, n_clusters, on_ranks
        The term of ``manova``, the other predictors, the number of clusters or subjects if there
        are any, and whether ranks were compared.
    cautions
        Assumptions that the data put in doubt.
    """

    statistic: float
    pvalue: float
    pvalue_is_bound: bool
    method: str
    df: tuple[float, float] | None
    n_resamples: int
    alpha: float
    correction: str
    groups: dict[Any, int]
    paired: bool = False
    curves: xr.Dataset
    regions: Regions
    critical_value: float
    band_method: str
    mean_curves: xr.DataArray
    effect: Effect
    drivers: pd.DataFrame
    pairs: pd.DataFrame | None
    equivalent: bool | None
    equivalence: pd.DataFrame | None
    cautions: tuple[Caution, ...]
    term: str | None = None
    adjusted_for: tuple[Name, ...] = ()
    n_clusters: int | None = None
    on_ranks: bool
    _columns: tuple[Name, ...]
    _first_pair: tuple[Any, Any]
    _pair_curves: PairCurves | None = field(repr=False)
    _is_non_normal: bool
    _slope_of: str = ""
    _cluster_name: Name | None = None

    @property
    def contrast(self) -> str:
        """What a difference is the difference of."""
        first, second = self._first_pair
        per_unit = f"per unit of {self._slope_of}" if self._slope_of else ""
        if self.pairs is not None:
            return f"first − second {per_unit}".strip()
        if second is None:
            return per_unit or "sample − stated mean"
        return f"{first} − {second} {per_unit}".strip()

    @cached_property
    def pair_curves(self) -> xr.Dataset | None:
        """For up to six of the clearest ``pairs``: ``difference``, ``lower`` and ``upper`` over
        ``pair`` and ``t``. The bands hold for all pairs and all t at once."""
        return None if self._pair_curves is None else self._pair_curves.dataset()

    def _verdict(self) -> str:
        means = "ranks" if self.on_ranks else "means"
        if self.term is not None:
            claim = f"the {means} depend on {quote(self.term)}"
        elif len(self.groups) == 1:
            claim = f"the {'centre' if self.on_ranks else 'mean'} differs from the stated one"
        elif len(self.groups) == 2:
            claim = f"the {means} of {names(self.groups)} differ"
        else:
            claim = f"the {means} of the {len(self.groups)} groups differ"
        claim += f", given {names(self.adjusted_for, 4)}" if self.adjusted_for else ""
        found = self.pvalue <= self.alpha
        claim = claim[0].upper() + claim[1:] if found else f"No evidence that {claim}"
        return f"{claim} ({stated_p(self.pvalue, self.pvalue_is_bound)})."

    def _summary(self) -> Summary:
        findings = [*self.cautions, *self._size(), self._where()]
        shown, d = min(len(self.drivers), _MOST_PRINTED), len(self.drivers)
        which = "Columns" if shown == d else f"Strongest {shown} of {d:,} columns"
        if shown < d and (named := int((self.drivers["pvalue_adjusted"] <= self.alpha).sum())):
            which += f" ({named:,} differ)"
        units = "in mean rank, on a scale of 0 to 1" if self.on_ranks else "in their own units"
        tables = {f"{which}, {self.contrast}, {units}": self._driver_table()}
        if self.pairs is not None:
            title = "Pairs" if len(self.pairs) <= _MOST_PRINTED else "Clearest pairs"
            tables[title] = _pair_table(self.pairs, self.alpha)
        if self.equivalence is None:
            return Summary(self._verdict(), findings, tables, [self._method()])
        tables = {f"Margins, {self.contrast}": self._margin_table(self.equivalence), **tables}
        verdict = self._equivalence(self.equivalence)
        return Summary(verdict, [self._verdict(), *findings], tables, [self._method()])

    def _size(self) -> list[str]:
        effect = self.effect
        if not np.isfinite(effect.size):
            return []
        kind = effect.kind + (", averaged over pairs" if self.pairs is not None else "")
        per = f" for each one of {self._slope_of}" if self._slope_of else ""
        return [
            f"Size: {effect.size:.3g} standard deviations{per} ({kind}), "
            f"{percent(1 - self.alpha)} interval {effect.lower:.3g} to {effect.upper:.3g}."
        ]

    def _where(self) -> str:
        if self.regions:
            return f"The mean curves differ {describe_regions(self.regions)}."
        if self.pvalue <= self.alpha:
            return (
                "No stretch of the curve shows it: a curve sees only the directions that the "
                "columns' order sets."
            )
        if self.equivalence is not None:
            return "The intervals say how far apart the means may be."
        return "That does not show equal means: the intervals say how far apart they may be."

    def _equivalence(self, table: pd.DataFrame) -> str:
        unjudged = [name for name in self._columns if name not in table.index]
        rest = f" No margin was given for {names(unjudged, 4)}." if unjudged else ""
        stated = p_equals(table["pvalue"].max())
        if self.equivalent:
            return f"Equivalent: every difference is within its margin ({stated}).{rest}"
        doubtful = names(table.index[table["pvalue"] > self.alpha], 4)
        return f"Not shown to be equivalent: {doubtful} may be past the margin ({stated}).{rest}"

    def _method(self) -> str:
        sizes = join((f"{n:,}" for n in self.groups.values()), most=6) + " rows"
        if self.paired and len(self.groups) == 2:
            sizes = count(next(iter(self.groups.values())), "pair")
        if self.n_clusters is not None and not (self.paired and len(self.groups) == 2):
            units = count(self.n_clusters, "subject" if self.paired else "cluster")
            named = "" if self._cluster_name is None else f" by {quote(self._cluster_name)}"
            sizes = f"{units}{named}, each counting once in a group"
        columns = "as the intervals do for all columns"
        if self.correction == "fdr":
            columns = f"and the false discovery rate of the columns is {percent(self.alpha)}"
        return (
            f"Method: {self.method}; {sizes}. Band by {self.band_method}; it holds for the whole "
            f"curve at once, {columns}."
        )

    def _driver_table(self) -> pd.DataFrame:
        top = self.drivers[:_MOST_PRINTED]
        table = _with_interval(top, 1 - self.alpha)
        pvalues = top["pvalue_adjusted"].to_numpy()
        floor = self.pvalue if self.pvalue_is_bound else 1 / (self.n_resamples + 1)
        is_bound = (pvalues <= floor * (1 + 1e-9)) & bool(self.n_resamples)
        table["adjusted p"] = _printed(pvalues, is_bound)
        if top["added"].notna().any():
            table["adds, given the others"] = [f"{share:.0%} of T²" for share in top["added"]]
        return table

    def _margin_table(self, equivalence: pd.DataFrame) -> pd.DataFrame:
        top = equivalence[:_MOST_PRINTED]
        table = _with_interval(top, 1 - 2 * self.alpha)
        table["margin"] = [f"±{number(margin)}" for margin in top["margin"]]
        table["p"] = _printed(top["pvalue"].to_numpy(), False)
        return table

    def plot(self, ax: Axes | None = None) -> Axes:
        """The difference curve with its band and shaded regions, beside the columns.

        More than two groups show their mean curves, with a panel under them for each of the
        clearest pairs. Past 100 columns, each column's difference takes the place of the curve.
        """
        is_wide = len(self.drivers) > MOST_TRACED_COLUMNS
        pairs = self.pair_curves if ax is None and not is_wide else None
        below: list[Axes] = []
        if pairs is not None:
            ax, below = style.over_small_panels(pairs.sizes["pair"])
        left, right = style.two_panels(ax)
        self.draw_effect(left)
        style.title(left, self._verdict())
        draw_drivers(right, self.drivers, self.alpha, self.correction, self.on_ranks)
        for place, panel in enumerate(below):
            assert pairs is not None
            draw_pair(panel, pairs.isel(pair=place), self.alpha, is_first=place == 0)
        return left

    def draw_effect(self, ax: Axes) -> None:
        """The main panel of ``plot`` alone."""
        if len(self.drivers) > MOST_TRACED_COLUMNS:
            draw_columns(ax, self.drivers.loc[list(self._columns)], self.alpha)
        elif "difference" in self.curves:
            label = f"per sd of {self._slope_of}" if self._slope_of else ""
            label = self.contrast.replace(f"per unit of {self._slope_of}", label)
            draw_band(ax, self.curves, self.regions, self.alpha, label)
            ax.set_ylabel("slope of the curve" if self._slope_of else "difference of mean curves")
        else:
            draw_groups(ax, self.mean_curves, self.regions)


def _with_interval(rows: pd.DataFrame, level: float) -> pd.DataFrame:
    table = rows[[name for name in ("first", "second", "difference") if name in rows]].copy()
    table[f"{percent(level)} interval"] = [
        f"{number(low, high - low)} to {number(high, high - low)}"
        for low, high in zip(rows["lower"], rows["upper"], strict=True)
    ]
    return table


def _pair_table(pairs: pd.DataFrame, alpha: float) -> pd.DataFrame:
    top = pairs.sort_values(["pvalue", "effect"], ascending=[True, False])[:_MOST_PRINTED]
    adjusted = top["pvalue_adjusted"].to_numpy()
    table = top.set_index("first")[["second", "effect"]]
    is_bound = top["pvalue_is_bound"].to_numpy() & (adjusted <= alpha)
    return table.assign(**{"adjusted p": _printed(adjusted, is_bound)})


def _printed(pvalues: Any, is_bound: Any) -> list[Any]:
    """Numbers, which line up, unless some are only bounds."""
    rounded = [float(f"{p:.2g}") for p in pvalues]
    if not np.any(is_bound):
        return rounded
    return [f"{'≤ ' * bool(bound)}{p:.2g}" for p, bound in zip(rounded, is_bound, strict=True)]
