"""The result of ``sweep``: what it prints and draws."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.result import Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.words import count, names
from curvecheck.drawing import style
from curvecheck.embedding.plot import coloured, draw_map

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@result_class
class SweepResult(Result):
    """The outcome of ``sweep``.

    Attributes
    ----------
    scores
        Each measure over ``setting`` and ``run``. PCA has no randomness, so its runs are equal.
    table
        By setting: each measure's mean, and its standard deviation over runs as ``<measure>_sd``.
    best_local, best_global
        The settings with the best mean recall, and the best mean Shepard correlation.
    misplaced
        Labels of the rows whose trustworthiness or continuity is under 0.98 and among the worst
        tenth in every run of every setting but the baseline.
    maps
        For each setting, its runs' maps.
    """

    scores: xr.Dataset
    table: pd.DataFrame
    best_local: str
    best_global: str
    misplaced: pd.Index
    maps: dict[str, list[xr.DataArray]]
    k: int
    cautions: tuple[str, ...]

    def _summary(self) -> Summary:
        shown = {
            m: [
                f"{a:.3f} ± {b:.3f}"
                for a, b in zip(self.table[m], self.table[f"{m}_sd"], strict=True)
            ]
            for m in ("trustworthiness", "continuity", "recall", "shepard")
        }
        recall, spread = self.table["recall"], self.table["recall_sd"]
        near = recall.max() - recall <= np.hypot(spread, spread[self.best_local])
        close = [name for name in recall.index[near] if name != self.best_local]
        findings = [f"Within run-to-run spread of the local best: {names(close)}."] if close else []
        findings.append(
            f"Misplaced in every run: rows {names(self.misplaced)}."
            if len(self.misplaced)
            else "No row is misplaced in every run."
        )
        runs = count(self.scores.sizes["run"], "run")
        return Summary(
            f"Best for local structure: {self.best_local}. Best for global structure: "
            f"{self.best_global}.",
            [*findings, *self.cautions],
            {f"Mean ± standard deviation over {runs}": pd.DataFrame(shown, self.table.index)},
            [
                f"Local is recall of {self.k} neighbours; global is the Shepard correlation. Runs "
                "differ in row order, seed and start."
            ],
        )

    def plot(self, ax: Axes | None = None, *, color: Any = None) -> Axes:
        """A grid of the maps: a column for each setting, and a row for each of the first runs."""
        settings, runs = len(self.maps), min(3, self.scores.sizes["run"])
        width = -(-settings // -(-settings // 8))  # at most 8 across, in even rows
        height = runs * -(-settings // width)
        frame = style.axes(ax, size=(2.6 * width, 2.5 * height + 0.6))
        frame.set_axis_off()
        for place, (setting, maps) in enumerate(self.maps.items()):
            for run, z in enumerate(maps[:runs]):
                row, column = place // width * runs + run, place % width
                panel = frame.inset_axes(
                    ((column + 0.02) / width, 1 - (row + 0.98) / height, 0.96 / width, 0.8 / height)
                )
                legend = draw_map(panel, *coloured(z, color))
                scores = self.scores.sel(setting=setting, run=run)
                caption = (
                    f"recall {float(scores['recall']):.2f}, Shepard {float(scores['shepard']):.2f}"
                )
                panel.set_title(style.literal(f"{setting}\n{caption}"), fontsize="small", pad=3)
        if legend[0]:
            style.legend(frame, *legend, gap=0)
        return frame
