"""The result of ``embedding_quality``, and what it prints."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from curvecheck.core.result import Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.words import count, names, quote
from curvecheck.embedding.measures import LOWER_IS_BETTER, MEASURES
from curvecheck.embedding.scores.plot import MapPoints, plot_quality

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@result_class
class EmbeddingQuality(Result):
    """How far a map can be trusted. Several k add a ``k`` dimension, and several maps ``map``.

    Attributes
    ----------
    scores, points, chance
        A variable for each measure: its value, each row's (their mean is the value), and what the
        map would score with its points dealt to the rows at random.
    stderr
        With ``n_queries``, the standard errors of ``scores``.
    rnx
        Recall at each neighbourhood ``size``, rescaled so that chance is 0.
    kl_scale
        The factor by which ``kl_best_scale`` stretched the map.
    n_duplicates
        Rows with more equally near neighbours, usually copies, than the perplexity.
    """

    scores: xr.Dataset
    points: xr.Dataset
    chance: xr.Dataset
    stderr: xr.Dataset | None
    rnx: xr.DataArray | None
    kl_scale: float | dict[Any, float] | None
    perplexity: float
    n_rows: int
    n_duplicates: int
    cautions: tuple[str, ...]
    _picture: MapPoints

    def _summary(self) -> Summary:
        scores, chance, points = map(_at_one_k, (self.scores, self.chance, self.points))
        findings = list(self.cautions)
        if self.n_duplicates:
            findings.append(
                f"{count(self.n_duplicates, 'row')} with more duplicates or equally near rows than "
                f"the perplexity ({self.perplexity:.3g}); KL spreads their affinities evenly over "
                "those."
            )
        if "map" in scores.dims:
            verdict, table = _of_several_maps(scores, chance)
        else:
            verdict, table = _of_one_map(scores, chance, self.stderr and _at_one_k(self.stderr))
            if "trustworthiness" in points and points["trustworthiness"].min() < 1:
                worst = points["trustworthiness"].to_series().nsmallest(5)
                findings.append(f"Least trustworthy rows: {names(worst.index)}.")
        scored = self.points.sizes["obs"]
        rows = "all" if scored == self.n_rows else f"{scored:,} sampled rows against all"
        method = (
            f"Exact scores for {rows} {self.n_rows:,} rows; k = {scores['k'].item()}, perplexity "
            f"{self.perplexity:.3g}."
        )
        return Summary(verdict, findings, {"Scores": table}, [method])

    def plot(self, ax: Axes | None = None, *, kind: str = "auto", map: Any = None) -> Axes:
        """``"map"`` colours rows by trust, ``"k"`` shows scores against neighbourhood size, and
        ``"shepard"`` map against data distances. ``"auto"`` puts the first beside the second.

        ``map`` picks one of several maps; the default is the first.
        """
        return plot_quality(self.scores, self.points, self.rnx, self._picture, ax, kind, map)


def _at_one_k(scores: xr.Dataset) -> xr.Dataset:
    return scores.sel(k=15, method="nearest") if "k" in scores.dims else scores


def _of_several_maps(scores: xr.Dataset, chance: xr.Dataset) -> tuple[str, pd.DataFrame]:
    table = scores.drop_vars("k").to_dataframe().T.rename_axis("measure")
    lead = table.iloc[0]
    best = lead.idxmin() if lead.name in LOWER_IS_BETTER else lead.idxmax()
    verdict = (
        f"Of {count(len(lead), 'map')}, {quote(best)} has the best {lead.name} ({lead[best]:.3f})."
    )
    table[f"chance ({best})"] = [float(level.sel(map=best)) for level in chance.values()]
    return verdict, table


def _of_one_map(
    scores: xr.Dataset, chance: xr.Dataset, stderr: xr.Dataset | None
) -> tuple[str, pd.DataFrame]:
    lead = next(iter(scores))
    verdict = f"The map's {lead} is {scores[lead]:.3f}, where chance is {chance[lead]:.3f}."
    if "recall" in scores:
        verdict += (
            f" It keeps {scores['recall']:.0%} of each row's {scores['k']:d} nearest neighbours."
        )
    parts = {"score": scores, "± s.e.": stderr, "chance": chance}
    columns = {name: [*map(float, part.values())] for name, part in parts.items() if part}
    table = pd.DataFrame(columns, pd.Index(list(scores), name="measure"))
    return verdict, table.assign(meaning=[MEASURES[measure] for measure in table.index])
