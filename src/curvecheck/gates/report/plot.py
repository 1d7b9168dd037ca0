"""The pictures of a batch against its past."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from curvecheck.drawing import style
from curvecheck.gates.evidence import Trace
from curvecheck.gates.report.pictures import Bars, Picture, Quantiles

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DRAWN = 15


def draw_shifts(ax: Axes, changes: pd.DataFrame, findings: pd.DataFrame, tolerance: float) -> None:
    changes = changes[np.isfinite(changes["shift"])]
    top = changes.iloc[np.argsort(-changes["shift"].abs().to_numpy(), kind="stable")[:_MOST_DRAWN]]
    moved = findings[findings["check"] == "location"]
    failed = set(zip(moved["column"], moved["group"], strict=True))
    allowed = -tolerance, tolerance
    entries: dict[str, Any] = {
        "tolerance": ax.axvspan(*allowed, color=style.BLUE, alpha=0.15, linewidth=0)
    }
    labels = []
    for y, (column, row) in enumerate(top.iterrows()):
        group = row["group"]
        fails = (column, group) in failed
        shade, meaning = (style.RED, "fails") if fails else (style.GREY, "within chance, ± 2 s.e.")
        bar = ax.errorbar(row["shift"], y, xerr=2 * row["shift_error"], fmt="o", color=shade)
        entries[meaning] = bar[0]
        labels.append(style.literal(column if group is None else f"{column} ({group})", 30))
    ax.set_yticks(np.arange(len(top)), labels, fontsize="small")
    ax.set(ylim=(len(top) - 0.4, -0.6), xlabel="shift, in standard deviations")
    if top["shift"].abs().max() > 10:
        ax.set_xscale("symlog")
    style.legend(ax, [(handle, text) for text, handle in entries.items()])


def draw_evidence(ax: Axes, checks: pd.DataFrame, alpha: float) -> None:
    y = np.arange(len(checks))
    evidence = -np.log10(checks["pvalue"].to_numpy(float).clip(1e-12))
    shades = [style.RED if failed else style.GREY for failed in checks["failed"]]
    ax.barh(y, np.maximum(evidence, 0.03), 0.6, color=shades)
    ax.set_yticks(y, checks.index, fontsize="small")
    ax.set_xticks([0, 3, 6, 9, 12], ["1", "0.001", "1e-6", "1e-9", "≤ 1e-12"])
    ax.set(xlim=(0, 12.2), xlabel="adjusted p-value")
    ax.invert_yaxis()
    limit = ax.axvline(-np.log10(alpha), color=style.BLUE)
    style.legend(ax, [(limit, "fails beyond this")])
    style.title(ax, "Evidence of each check")


def draw_fault(ax: Axes | None, picture: Picture, headline: str) -> Axes:
    """The quantity through the past batches, beside the column before and after."""
    trace, distribution = picture
    if trace is not None and distribution is not None:
        left, right = style.two_panels(ax)
    else:
        left = right = style.axes(ax)
    if trace is not None:
        _draw_trace(left, trace)
    if isinstance(distribution, Quantiles):
        _draw_quantiles(right, distribution)
    elif distribution is not None:
        _draw_bars(right, distribution)
    if right is not left:
        style.title(right, "Before and after")
    style.title(left, headline)
    return left


def _draw_trace(ax: Axes, trace: Trace) -> None:
    from matplotlib.ticker import MaxNLocator

    ago = np.arange(-len(trace.past), 0)
    (past,) = ax.plot(ago, trace.past, "o-", color=style.GREY, markersize=3.5, linewidth=1)
    (now,) = ax.plot([0], [trace.now], "o", color=style.RED, markersize=8)
    # The limit on the far side may be out of all proportion, and is no part of the story.
    seen = np.append(trace.past[np.isfinite(trace.past)], trace.now)
    margin = 0.08 * np.ptp(seen) or 1.0
    low, high = np.clip([trace.low, trace.high], seen.min() - margin, seen.max() + margin)
    band = ax.axhspan(low, high, color=style.BLUE, alpha=0.15, linewidth=0)
    ax.set_ylim(seen.min() - margin, seen.max() + margin)
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    ax.set(xlabel="batches from this one", ylabel=style.literal(trace.label, 60))
    style.legend(ax, [(past, "past batches"), (band, "limits for this batch"), (now, "this batch")])


def _draw_quantiles(ax: Axes, quantiles: Quantiles) -> None:
    def curve(values: Any, **look: Any) -> Any:
        return ax.plot(values, 100 * (np.arange(len(values)) + 0.5) / len(values), **look)[0]

    before = [curve(values, color=style.GREY, linewidth=1) for values in quantiles.before]
    after = curve(quantiles.after, color=style.RED)
    ax.set(xlabel=style.literal(quantiles.label, 40), ylabel="% of rows at or below", ylim=(0, 100))
    name = "reference" if len(before) == 1 else "recent batches"
    style.legend(ax, [*((line, name) for line in before[:1]), (after, "this batch")])


def _draw_bars(ax: Axes, bars: Bars) -> None:
    y = np.arange(len(bars.levels))
    before = ax.barh(y - 0.2, 100 * bars.before, 0.4, color=style.GREY)
    after = ax.barh(y + 0.2, 100 * bars.after, 0.4, color=style.RED)
    ax.set_yticks(y, [style.literal(level, 24) for level in bars.levels], fontsize="small")
    ax.set(xlabel=style.literal(f"% of {bars.label}", 40), ylim=(len(y) - 0.4, -0.6))
    style.legend(ax, [(before[0], "before"), (after[0], "this batch")])
