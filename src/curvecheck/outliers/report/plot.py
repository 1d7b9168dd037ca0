"""The picture of a screening result."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.types import Array
from curvecheck.curves.basis import basis_matrix, grid, variance_along
from curvecheck.drawing import marks, style
from curvecheck.outliers.report.plot_data import PlotData

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_POINTS, _MOST_NAMED = 4000, 5


def plot_outliers(
    rows: xr.Dataset, reasons: pd.DataFrame, picture: PlotData, verdict: str, ax: Axes | None
) -> Axes:
    left, right = style.two_panels(ax)
    _draw_curves(left, len(reasons), picture)
    style.title(left, verdict)
    _draw_scores(right, rows, reasons, picture)
    return left


def _draw_curves(ax: Axes, n_flagged: int, picture: PlotData) -> None:
    d = picture.cells.shape[1]
    if not d:
        ax.text(0.5, 0.5, "No numeric columns to draw", ha="center", transform=ax.transAxes)
        return
    t = grid(d)
    basis = basis_matrix(t, d)
    width = np.sqrt(np.max([variance_along(basis, e) for e in picture.envelopes()], axis=0))
    entries: list[Any] = [
        (marks.line_key(style.GREY), "ordinary rows"),
        (marks.band(ax, t, -width, width, style.BLUE, 0.12), "envelope at the cut-off"),
    ]
    bulk = picture.deviations(picture.ordinary) @ basis
    marks.bundle(ax, t, bulk, style.GREY)
    if len(picture.flagged):
        curves = picture.deviations(picture.flagged) @ basis
        marks.bundle(ax, t, curves, style.RED, alpha=0.85, linewidths=1.1)
        some = len(curves) < n_flagged
        entries.append(
            (marks.line_key(style.RED), f"worst {len(curves)} flagged" if some else "flagged")
        )
    ordinary = np.abs(bulk).max(initial=0)
    if np.abs(ax.get_ylim()).max() > 6 * ordinary > 0:  # or the far parts would flatten the rest
        ax.set_yscale("symlog", linthresh=10 ** np.round(np.log10(ordinary)), linscale=2)
        ax.autoscale_view()
    style.legend(ax, entries)
    style.t_axis(ax)
    ax.set_ylabel("f(t) − centre, standardised columns")


def _draw_scores(ax: Axes, scored: xr.Dataset, reasons: pd.DataFrame, picture: PlotData) -> None:
    score, outlier = scored["score"].values, scored["outlier"].values
    finite = score[np.isfinite(score)]
    top = 2 * max(finite.max(initial=1), picture.cutoff)
    floor = max(0.1, float(np.median(finite)) / 10) if len(finite) else 0.1

    def heights(rows: Any) -> Any:
        return np.nan_to_num(score[rows], nan=top, posinf=top).clip(floor)

    ordinary, flagged = np.flatnonzero(~outlier & ~np.isnan(score)), np.flatnonzero(outlier)
    if len(ordinary) > _MOST_POINTS:
        high = ordinary[np.argpartition(score[ordinary], -_MOST_POINTS // 4)[-_MOST_POINTS // 4 :]]
        ordinary = np.union1d(high, ordinary[:: len(ordinary) // _MOST_POINTS + 1])
    entries: list[Any] = [
        (ax.plot(ordinary, heights(ordinary), ".", color=style.GREY, ms=4)[0], "ordinary")
    ]
    rules = reasons["position"][reasons["kind"].isin(["rule", "code", "text"])].to_numpy(int)
    for rows, marker, label in (
        (np.setdiff1d(flagged, rules), "o", "flagged"),
        (rules, "x", "rule, code or text"),
    ):
        rows = rows[:: len(rows) // _MOST_POINTS + 1]
        if len(rows):
            entries.append((ax.plot(rows, heights(rows), marker, color=style.RED, ms=4)[0], label))
    ax.axhline(picture.cutoff, color=style.BLUE, linewidth=1.2)
    ax.set(yscale="log", xlabel="row position", ylabel="score")
    worst = reasons["position"][:_MOST_NAMED]
    _name_rows(ax, worst, heights(worst.to_numpy(int)), len(score), np.log(top / floor))
    style.legend(ax, [*entries, (marks.line_key(style.BLUE), "cut-off")])
    style.title(ax, "Each row's score")


def _name_rows(ax: Axes, positions: pd.Series, heights: Array, width: int, log_span: float) -> None:
    """Label each row unless that would cover an earlier label: 4 fit across, and 12 down."""
    placed: list[Array] = []
    for (label, row), height in zip(positions.items(), heights, strict=True):
        spot = np.array([4 * row / width, 12 * np.log(height) / log_span])
        if all(np.abs(spot - other).max() > 1 for other in placed):
            placed.append(spot)
            text = style.literal(label, most=16)
            ax.annotate(text, (row, height), (4, 2), textcoords="offset points", size="small")
