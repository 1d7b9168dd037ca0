"""``sweep``: maps over settings and runs, scored side by side."""

import itertools
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.blocks import progress
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.options import check_choice, check_count
from curvecheck.core.types import Name, NanPolicy, Seed, TableLike
from curvecheck.embedding.maps.embed import embed_table
from curvecheck.embedding.maps.engines import ENGINES
from curvecheck.embedding.scores.embedding_quality import embedding_quality
from curvecheck.embedding.sweep.result import SweepResult
from curvecheck.tables.read import read_table

_MEASURES = ("trustworthiness", "continuity", "recall", "rnx_area", "shepard")
_WORST_SHARE, _WELL_PLACED = 0.1, 0.98


def sweep(
    data: TableLike,
    settings: Mapping[str, Mapping[str, Any]],
    *,
    runs: int = 3,
    k: int = 15,
    scale: str | None = None,
    n_components: int = 2,
    n_queries: int | None = None,
    rng: Seed = 0,
    by: Any = None,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> SweepResult:
    """Map the data under every combination of ``settings``, several times each, beside PCA.

    A feature of a map that comes and goes with the settings or the run is not in the data. KL is
    left out of the scores, because it cannot rank perplexities.

    Parameters
    ----------
    data, settings
        A table, and each method's options, as in ``{"tsne": {"perplexity": [10, 30]}}``.
    runs
        The first is what ``embed`` gives. Later ones shuffle the rows and, for t-SNE and MDS, start
        at random, because from a PCA start every seed gives the same map.
    k, n_queries
        As for ``embedding_quality``.
    scale, n_components, rng, by, columns, id, nan_policy
        As for ``embed``.

    Returns
    -------
    SweepResult
        The maps and their scores, the best settings, and the rows that every run misplaces.

    References
    ----------
    Kobak and Berens (2019), Nature Communications 10, 5416.

    Examples
    --------
    >>> import curvecheck as cc
    >>> cc.sweep(cc.datasets.iris(), {"tsne": {"perplexity": [5, 30]}}, runs=2).best_global
    'pca'
    """
    check_count("runs", runs)
    check_count("k", k)
    table = read_table(data, columns=columns, by=by, id=id, nan_policy=nan_policy)
    combinations, seeds = dict(_combinations(settings)), _seeds(rng, runs)
    flat = min(n_components, len(table.columns))
    maps = {"pca": [embed_table(table, "pca", flat, scale, np.random.default_rng(0), {})]}
    work = list(itertools.product(combinations, range(runs)))
    for name, run in progress(work, "Mapping", len(work)):
        (method, options), stream = combinations[name], np.random.default_rng(seeds[run])
        order = stream.permutation(len(table)) if run else np.arange(len(table))
        options = ENGINES[method].random_start | options if run else options
        z = embed_table(table.take(order), method, n_components, scale, stream, options)
        maps.setdefault(name, []).append(z[np.argsort(order)])

    every = dict(enumerate(z for made in maps.values() for z in made))
    quality = embedding_quality(data, every, k=k, measures=_MEASURES, n_queries=n_queries, id=id)
    places = np.vstack([np.zeros(runs, int), 1 + np.arange(len(work)).reshape(-1, runs)])
    coords = {"setting": list(maps), "run": np.arange(runs)}
    scores = quality.scores.isel(map=xr.DataArray(places, coords)).drop_vars(["map", "k"])
    spread = scores.std("run", ddof=1) if runs > 1 else scores.isel(run=0, drop=True) * np.nan
    summary = scores.mean("run").to_dataframe().join(spread.to_dataframe().add_suffix("_sd"))
    return SweepResult(
        scores=scores,
        table=summary,
        best_local=summary["recall"].idxmax(),
        best_global=summary["shepard"].idxmax(),
        misplaced=_always_misplaced(quality.points.isel(map=slice(1, None))),
        maps=maps,
        k=k,
        cautions=quality.cautions,
        **table.left_out,
    )


def _seeds(rng: Seed, runs: int) -> list[int]:
    """One for each run. A whole number seeds the first itself, as it would seed ``embed``."""
    stream = np.random.default_rng(rng)
    first = rng if isinstance(rng, int) else int(stream.integers(2**31))
    return [first, *(int(child.integers(2**31)) for child in stream.spawn(runs - 1))]


def _always_misplaced(points: xr.Dataset) -> pd.Index:
    placed = np.minimum(points["trustworthiness"].values, points["continuity"].values)
    among_worst = placed <= np.quantile(placed, _WORST_SHARE, axis=1, keepdims=True)
    return points.get_index("obs")[(among_worst & (placed < _WELL_PLACED)).all(axis=0)]


def _combinations(
    settings: Mapping[str, Mapping[str, Any]],
) -> Iterator[tuple[str, tuple[str, dict[str, Any]]]]:
    if not isinstance(settings, Mapping) or not set(settings) - {"pca"}:
        raise CurvecheckError(
            'settings must name a method besides PCA, as in {"tsne": {"perplexity": [10, 30]}}.'
        )
    for method, grid in settings.items():
        check_choice("method", method, ENGINES)
        choices = [
            list(v) if np.iterable(v) and not isinstance(v, str) else [v]
            for v in (grid or {}).values()
        ]
        if method == "pca":
            continue
        if not all(len(values) for values in choices):
            raise CurvecheckError(f"An option of {method!r} has no values to try.")
        for values in itertools.product(*choices):
            options = dict(zip(grid or {}, values, strict=True))
            name = " ".join([method, *(f"{key}={value}" for key, value in options.items())])
            yield name, (method, options)
