"""From a job's per-row terms to an ``EmbeddingQuality`` over rows, maps and k."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import xarray as xr

from curvecheck.core.types import Array
from curvecheck.embedding.inputs import Inputs, dominance, repetition
from curvecheck.embedding.scores.finish import finish
from curvecheck.embedding.scores.job import Job, Terms
from curvecheck.embedding.scores.plot import MapPoints
from curvecheck.embedding.scores.result import EmbeddingQuality
from curvecheck.neighbours.distances import Space

_CHANCE_SAMPLE, _SHEPARD_SAMPLE = 128, 150


def labelled_quality(
    inputs: Inputs, job: Job, terms: Sequence[Terms], queries: Array, order: Array, one_k: bool
) -> EmbeddingQuality:
    """``terms`` are for the rows at ``queries``; samples of rows are the first in ``order``."""
    several = list(inputs.maps) != [None]
    by_map = {"map": np.fromiter(inputs.maps, object)} if several else {}
    coords = {"k": job.k[0] if one_k else job.k, **by_map}

    def dataset(arrays: dict[str, Array], rows: dict[str, Any] | None = None) -> xr.Dataset:
        """Arrays come as (map, [obs,] [k]); a lone map or k loses its dimension."""
        dims, variables = ("map", "obs", "k") if rows else ("map", "k"), {}
        is_dropped = {"map": not several, "obs": False, "k": one_k}
        for name, array in arrays.items():
            own = dims[: array.ndim]
            dropped = tuple(axis for axis, dim in enumerate(own) if is_dropped[dim])
            variables[name] = [dim for dim in own if not is_dropped[dim]], array.squeeze(dropped)
        return xr.Dataset(variables, {**coords, **(rows or {})})

    points, chance = _stacked_scores(job, terms, order[:_CHANCE_SAMPLE])
    stderr = rnx = None
    if unsampled := 1 - len(queries) / job.data.n:
        shrink = np.sqrt(unsampled / len(queries))
        stderr = dataset({name: v.std(axis=1, ddof=1) * shrink for name, v in points.items()})
    if job.curve is not None:
        means = np.array([found["rnx"].mean(axis=0) for found in terms])
        rnx = xr.DataArray(
            means if several else means[0], {**by_map, "size": job.curve.sizes}, name="rnx"
        )
    scales = dict(zip(inputs.maps, job.scales, strict=False))
    caution = dominance(inputs.points, inputs.table.columns, inputs.metric)
    return EmbeddingQuality(
        scores=dataset({name: v.mean(axis=1) for name, v in points.items()}),
        points=dataset(points, inputs.table.take(queries).row_coords()),
        chance=dataset(chance),
        stderr=stderr,
        rnx=rnx,
        kl_scale=(scales or None) if several else scales.get(None),
        perplexity=job.perplexity,
        n_rows=job.data.n,
        n_duplicates=0 if job.bandwidths is None else int(job.bandwidths.saturated.sum()),
        cautions=tuple(filter(None, (caution, repetition(inputs.points)))),
        _picture=MapPoints(
            {name: z[queries] for name, z in inputs.maps.items()},
            [_pair_distances(space, order[:_SHEPARD_SAMPLE]) for space in (job.data, *job.maps)],
        ),
        **inputs.table.left_out,
    )


def _stacked_scores(job: Job, terms: Sequence[Terms], sample: Array) -> tuple[Terms, Terms]:
    """Each measure's per-row scores and its chance level, with the maps on the first axis."""
    scores = [finish(job, found) for found in terms]
    points, chance = (
        {name: np.array([found[name][part] for found in scores]) for name in scores[0]}
        for part in (0, 1)
    )
    if job.measures & {"trustworthiness", "continuity"}:
        levels = job.chance_with_ties(sample)
        tied = {"trustworthiness": levels[:1].repeat(len(terms), axis=0), "continuity": levels[1:]}
        chance |= {name: level for name, level in tied.items() if name in chance}
    return points, chance


def _pair_distances(space: Space, rows: Array) -> Array:
    squared = np.concatenate(
        [space.block(part)[:, rows] for part in np.array_split(rows, len(rows) // 16 + 1)]
    )
    return np.sqrt(np.maximum(squared[np.triu_indices(len(rows), 1)], 0))  # type: ignore[no-any-return]
