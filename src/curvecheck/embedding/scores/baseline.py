"""The scores of several runs of a map, and the limits that a later run should keep."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import xarray as xr
from scipy import special

from curvecheck.core.errors import CurvecheckError
from curvecheck.core.files import replacing
from curvecheck.core.options import check_probability
from curvecheck.core.types import TableLike
from curvecheck.embedding.measures import LOWER_IS_BETTER
from curvecheck.embedding.scores.embedding_quality import embedding_quality

_BASELINE_MEASURES = ("trustworthiness", "continuity", "recall")
_LEAST_SPREAD = 0.001


def embedding_baseline(
    data: TableLike,
    maps: Sequence[Any],
    *,
    path: str | os.PathLike[str] | None = None,
    k: int = 15,
    measures: Sequence[str] = _BASELINE_MEASURES,
    **options: Any,
) -> dict[str, Any]:
    """The mean and spread of the scores of several runs, for ``assert_embedding_quality``.

    From m runs, a later one's limit is the prediction bound mean ∓ t·sd·√(1 + 1/m).

    Parameters
    ----------
    data, maps
        A table, and a list of three or more maps of it. ``sweep(...).maps[setting]`` gives runs
        that really differ.
    path
        Where to save the baseline, as JSON.
    k, measures, **options
        As for ``embedding_quality``.

    Returns
    -------
    dict
        ``k``, the number of ``runs``, and each measure's ``mean`` and ``sd`` under ``scores``.

    References
    ----------
    Hahn and Meeker (1991), Statistical Intervals, Wiley.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> maps = [cc.embed(iris, initialization="random", rng=seed) for seed in range(3)]
    >>> cc.testing.embedding_baseline(iris, maps)["runs"]
    3
    """
    if len(maps) < 3 or isinstance(maps, np.ndarray | xr.DataArray):
        raise CurvecheckError("A baseline needs a list of at least 3 maps, to learn their spread.")
    scores = embedding_quality(
        data, dict(enumerate(maps)), k=k, measures=measures, **options
    ).scores
    spreads = {
        name: {"mean": float(v.mean()), "sd": float(v.std(ddof=1))} for name, v in scores.items()
    }
    baseline = {"k": k, "runs": len(maps), "scores": spreads}
    if path is not None:
        with replacing(path) as draft:
            draft.write_text(json.dumps(baseline, indent=2) + "\n")
    return baseline


def read_baseline(baseline: Mapping[str, Any] | str | os.PathLike[str]) -> Mapping[str, Any]:
    stored = baseline if isinstance(baseline, Mapping) else json.loads(Path(baseline).read_bytes())
    if not isinstance(stored, Mapping) or not {"k", "runs", "scores"} <= stored.keys():
        raise CurvecheckError("baseline must come from embedding_baseline.")
    return stored


def baseline_limits(baseline: Mapping[str, Any], false_alarm: float) -> dict[str, float]:
    """One-sided prediction limits for one more run, with Bonferroni's rule over the measures."""
    check_probability("false_alarm", false_alarm)
    runs, scores = baseline["runs"], baseline["scores"]
    width = -special.stdtrit(runs - 1, false_alarm / len(scores)) * np.sqrt(1 + 1 / runs)
    margins = {name: width * max(score["sd"], _LEAST_SPREAD) for name, score in scores.items()}
    return {
        name: scores[name]["mean"] + (margin if name in LOWER_IS_BETTER else -margin)
        for name, margin in margins.items()
    }
