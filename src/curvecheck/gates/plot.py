"""The picture of a batch against its reference."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from curvecheck.drawing import style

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
    ax.set(ylim=(len(top) - 0.4, -0.6), xlabel="shift, in reference standard deviations")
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
