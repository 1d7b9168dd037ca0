"""One walk over blocks of rows that serves every measure and every map of a call."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from curvecheck.core.blocks import map_blocks
from curvecheck.core.optional import require
from curvecheck.core.types import Array
from curvecheck.embedding.scores import cross_entropy, kl_divergence
from curvecheck.embedding.scores.neighbourhoods import Neighbours, RecallCurve, chance_faithfulness
from curvecheck.embedding.scores.stress import distance_terms
from curvecheck.neighbours.distances import Space
from curvecheck.neighbours.pruning import can_prune, huddles, pays, pruned_block
from curvecheck.neighbours.ranks import Block, Pairs, Ranks, nearest_by_tree

T = TypeVar("T")
Terms = dict[str, Array]

FROM_MAP_NEIGHBOURS = frozenset({"trustworthiness", "recall", "mrre_false", "neighborhood_hit"})
FROM_DATA_NEIGHBOURS = frozenset({"continuity", "mrre_missing"})
_KL = frozenset({"kl", "kl_best_scale"})
_DISTANCES = frozenset({"stress", "shepard"})
_BLOCK_CELLS, _HUDDLE_CELLS = 320_000, 2_500_000
_CLUSTER_TASKS = 64


@dataclass(frozen=True)
class Job:
    """What to score. ``prepared`` adds what must be known about all rows before the main walk."""

    data: Space
    maps: Sequence[Space]
    dofs: Sequence[float]
    """Of each map's Student kernel."""
    measures: frozenset[str]
    k: Array
    perplexity: float
    codes: Array | None = None
    block_rows: int | None = None
    curve: RecallCurve | None = None
    bandwidths: kl_divergence.Bandwidths | None = None
    graph: cross_entropy.FuzzyGraph | None = None
    scales: Sequence[float] = ()
    prunes: bool = False

    @property
    def needs_all_pairs(self) -> bool:
        return bool(self.measures - FROM_MAP_NEIGHBOURS - FROM_DATA_NEIGHBOURS)

    def _in_order(self, rows: Array) -> list[Array]:
        # Blocks should fit the cache, but products of very few rows are slow. Scores of neighbours
        # alone keep few copies of a block, so theirs can be larger.
        cells, least = (_BLOCK_CELLS, 12) if self.needs_all_pairs else (2 * _BLOCK_CELLS, 48)
        size = self.block_rows or int(np.clip(cells // self.data.n, least, 256))
        return np.split(rows, np.arange(size, len(rows), size))

    def _huddles(self, rows: Array) -> list[Array]:
        """Blocks whose far rows can be left out, if there are such."""
        if self.needs_all_pairs or not can_prune(self.data):
            return []
        size = self.block_rows or int(np.clip(_HUDDLE_CELLS // self.data.n, 48, 256))
        blocks = huddles(self.data, rows, size)
        return blocks if pays(self.data, blocks, int(self.k.max())) else []

    def walk(
        self, work: Callable[[Job, Array], T], blocks: list[Array], label: str, client: Any
    ) -> list[T]:
        if client is None:
            return list(map_blocks(partial(work, self), blocks, label))
        # In the graph, not scattered, so that the cluster can resend it to a replaced worker.
        dask = require("dask", "dask")
        job, step = dask.delayed([self], traverse=False), -(-len(blocks) // _CLUSTER_TASKS)
        tasks = [
            dask.delayed(_walk_part)(work, job, blocks[i : i + step])
            for i in range(0, len(blocks), step)
        ]
        return [outcome for part in dask.compute(*tasks, scheduler=client) for outcome in part]

    def prepared(self, sample: Array, client: Any) -> Job:
        job = replace(self, curve=RecallCurve(self.data.n) if "rnx_area" in self.measures else None)
        if self.measures & {*_KL, "cross_entropy"}:
            blocks = self._in_order(np.arange(self.data.n))
            parts = job.walk(_calibrate, blocks, "Finding bandwidths", client)
            bandwidths, graph = map(_joined, zip(*parts, strict=True))
            job = replace(job, bandwidths=bandwidths, graph=graph)
        if "kl_best_scale" in self.measures:
            counts = job.walk(_scale_histograms, self._in_order(sample), "Finding scales", client)
            histograms = np.sum(counts, axis=0)
            job = replace(job, scales=list(map(kl_divergence.best_scale, histograms, self.dofs)))
        return job

    def terms(self, rows: Array, client: Any) -> list[Terms]:
        """For each map, per-row scores or the sums that they follow from. ``rows`` must rise."""
        blocks = self._huddles(rows)
        job = replace(self, prunes=bool(blocks))
        blocks = blocks or self._in_order(rows)
        found = job.walk(_score_block, blocks, "Scoring", client)
        back = np.argsort(np.concatenate(blocks))
        return [
            {
                name: np.concatenate([block[place][name] for block in found])[back]
                for name in found[0][place]
            }
            for place in range(len(self.maps))
        ]

    def chance_with_ties(self, sample: Array) -> Array:
        """Chance trustworthiness, then each map's chance continuity, shaped (1 + maps, k)."""
        blocks = self.walk(_chance_block, self._in_order(sample), "Finding chance levels", None)
        return np.asarray(np.concatenate(blocks, axis=1).mean(axis=1))


def _walk_part(work: Callable[[Job, Array], T], job: list[Job], blocks: list[Array]) -> list[T]:
    return [work(job[0], rows) for rows in blocks]


def _joined(parts: Sequence[Any]) -> Any:
    if parts[0] is None:
        return None
    columns = (np.concatenate([getattr(part, f.name) for part in parts]) for f in fields(parts[0]))
    return type(parts[0])(*columns)


def _calibrate(job: Job, rows: Array) -> tuple[Any, Any]:
    block = Block.of(job.data, rows)
    return (
        kl_divergence.Bandwidths.fit(block, job.perplexity) if job.measures & _KL else None,
        cross_entropy.FuzzyGraph.fit(block, job.k.max())
        if "cross_entropy" in job.measures
        else None,
    )


def _finite(block: Block) -> Array:
    """A copy with zeros for the rows themselves, and for distances that are only rounding."""
    squared = block.squared.copy()
    squared[np.arange(len(squared)), block.rows] = 0
    squared[squared <= block.space.tolerance(block.rows, np.zeros(len(squared)))[:, None]] = 0
    return squared


def _scale_histograms(job: Job, rows: Array) -> list[Array]:
    assert job.bandwidths is not None
    affinities = job.bandwidths.affinities(Block.of(job.data, rows))
    return [kl_divergence.scale_histogram(affinities, _finite(Block.of(m, rows))) for m in job.maps]


def _chance_block(job: Job, rows: Array) -> list[Array]:
    return [
        chance_faithfulness(Block.of(s, rows).all_ranks(), job.k) for s in (job.data, *job.maps)
    ]


class _AllPairs:
    """The data's side of the measures that look at every pair, worked out once for all maps."""

    def __init__(self, job: Job, data: Block) -> None:
        self.job = job
        if job.bandwidths is not None:
            self.affinities = job.bandwidths.affinities(data)
            self.kl_terms = kl_divergence.data_terms(self.affinities)
        if job.graph is not None:
            self.edges = job.graph.edges(data)
        if job.measures & _DISTANCES:
            self.distances = np.sqrt(_finite(data))
        if job.curve is not None:
            self.ranks = data.all_ranks()

    def terms(self, place: int, block: Block) -> Terms:
        job, terms = self.job, {}
        if job.curve is not None:
            terms["rnx"] = job.curve.of(self.ranks, block.all_ranks()).astype(np.float64)
        if not job.measures & {*_KL, *_DISTANCES, "cross_entropy"}:
            return terms
        squared = _finite(block)
        if job.bandwidths is not None:
            terms["kl_data"] = self.kl_terms
            terms["kl"] = kl_divergence.map_terms(self.affinities, squared, 1, job.dofs[place])
        if job.scales:
            terms["kl_best_scale"] = kl_divergence.map_terms(
                self.affinities, squared, job.scales[place], job.dofs[place]
            )
        if job.graph is not None:
            terms["cross_entropy"] = cross_entropy.entropy_terms(*self.edges, squared)
        if job.measures & _DISTANCES:
            terms["distances"] = distance_terms(self.distances, np.sqrt(squared, out=squared))
        return terms


def _ranks(block: Block, own: list[Pairs], others: list[Pairs]) -> list[Ranks]:
    """Of the block's own nearest cells, then of other spaces'. This scrambles the block."""
    return block.consume_ranks(own + others) if others else [*map(block.ranks_of_nearest, own)]


def _block(job: Job, space: Space, rows: Array, k: int, wanted: list[Pairs]) -> Block:
    return pruned_block(space, rows, k, wanted) if job.prunes else Block.of(space, rows)


def _score_block(job: Job, rows: Array) -> list[Terms]:
    most = int(job.k.max())
    of_data = most if job.measures & FROM_DATA_NEIGHBOURS else 0
    of_maps = bool(job.measures & FROM_MAP_NEIGHBOURS)
    by_tree = [
        nearest_by_tree(space, rows, most) if of_maps and not job.needs_all_pairs else None
        for space in job.maps
    ]
    if of_maps and not all(by_tree):
        data = Block.of(job.data, rows)
    else:
        data = _block(job, job.data, rows, of_data, [found[0] for found in by_tree if found])
    all_pairs = _AllPairs(job, data)
    from_data = [data.nearest(most)] if of_data else []
    terms: list[Terms] = []
    from_maps, in_maps = [], []
    for place, (space, quick) in enumerate(zip(job.maps, by_tree, strict=True)):
        if job.needs_all_pairs or (of_maps and not quick):
            block = Block.of(space, rows)
            terms.append(all_pairs.terms(place, block))
            near = [block.nearest(most)] if of_maps else []
            ranks = _ranks(block, near, from_data)
        else:
            terms.append({})
            near, ranks = ([quick[0]], [quick[1]]) if quick else ([], [])
            if from_data:
                ranks += _block(job, space, rows, 0, from_data).consume_ranks(from_data)
        from_maps += near
        in_maps.append(ranks)
    if not from_maps and not from_data:
        return terms

    def neighbours(pairs: Pairs, own: Ranks, other: Ranks) -> Neighbours:
        return Neighbours(pairs, own, other, job.k, job.data.n)

    in_data = _ranks(data, from_data, from_maps)
    for place, found in enumerate(terms):
        scores: dict[str, Callable[[], Array]] = {}
        if from_maps:
            shown = neighbours(from_maps[place], in_maps[place][0], in_data[len(from_data) + place])
            scores |= {
                "trustworthiness": shown.faithfulness,
                "recall": shown.recall,
                "mrre_false": shown.rank_error,
            }
            if job.codes is not None:
                scores["neighborhood_hit"] = partial(shown.hit, job.codes, rows)
        if from_data:
            true = neighbours(from_data[0], in_data[0], in_maps[place][-1])
            scores |= {"continuity": true.faithfulness, "mrre_missing": true.rank_error}
        found |= {name: score() for name, score in scores.items() if name in job.measures}
    return terms
