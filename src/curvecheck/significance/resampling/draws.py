"""Random relabellings, sign flips and bootstrap draws, in batches of bounded size."""

import functools
import itertools
import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypeVar

import numpy as np

from curvecheck.core.blocks import map_blocks, row_blocks
from curvecheck.core.types import Array

Outcome = TypeVar("Outcome")

# Up to this many arrangements they are listed, so that none is drawn twice.
_MOST_LISTED = 50_000


@dataclass(frozen=True)
class Draws:
    """``count`` arrangements other than the observed one; ``exact`` if there are no more."""

    count: int
    exact: bool
    take: Callable[[slice, np.random.Generator], Array]

    def describe(self, kind: str) -> str:
        if self.exact:
            return f"exact {kind} (all {self.count + 1:,} distinct arrangements)"
        return f"{kind} ({self.count:,} resamples)"

    def map(
        self,
        work: Callable[[Array, np.random.Generator], Outcome],
        width: int,
        rng: np.random.Generator,
    ) -> list[Outcome]:
        """``work`` on each batch, where one draw needs about ``width`` numbers of memory."""
        blocks = row_blocks(self.count, width, cells=max(2**19, 32 * width))
        jobs = list(zip(blocks, rng.spawn(len(blocks)), strict=True))
        return list(map_blocks(lambda job: work(self.take(*job), job[1]), jobs, "Resampling"))


def _listed(others: Array, n_resamples: int, rng: np.random.Generator) -> Draws:
    exact = len(others) <= n_resamples
    chosen = others if exact else others[rng.choice(len(others), n_resamples, replace=False)]
    return Draws(len(chosen), exact, lambda block, _: chosen[block])


def relabellings(
    sizes: Sequence[int], n_resamples: int, rng: np.random.Generator, one_way: bool = True
) -> Draws:
    """Each draw gives every row a group; the observed rows are sorted by group."""
    labels = np.repeat(np.arange(len(sizes), dtype=np.int64), sizes)
    log_count = math.lgamma(len(labels) + 1) - sum(math.lgamma(size + 1) for size in sizes)
    if log_count <= math.log(min(max(_MOST_LISTED, n_resamples + 2), 2e7 / len(labels))):
        return _listed(_other_labellings(tuple(sizes), one_way), n_resamples, rng)

    def shuffled(block: slice, rng: np.random.Generator) -> Array:
        tiled = np.tile(labels, (block.stop - block.start, 1))
        return rng.permuted(tiled, axis=1, out=tiled)

    return Draws(n_resamples, False, shuffled)


@functools.lru_cache(4)
def _other_labellings(sizes: tuple[int, ...], one_way: bool) -> Array:
    every = _every_labelling(list(sizes))
    starts = np.stack([(every == group).argmax(axis=1) for group in range(len(sizes))])
    distinct = (every != np.repeat(np.arange(len(sizes)), sizes)).any(axis=1)
    # With one factor, swapping two groups of one size changes no statistic.
    for first, second in itertools.combinations(range(len(sizes)), 2):
        if one_way and sizes[first] == sizes[second]:
            distinct &= starts[first] < starts[second]
    return np.asarray(every[distinct])


def _every_labelling(sizes: list[int]) -> Array:
    n = sum(sizes)
    if len(sizes) == 1:
        return np.zeros((1, n), np.int8)
    rest = _every_labelling(sizes[1:]) + 1
    firsts = np.array(list(itertools.combinations(range(n), sizes[0])))
    free = np.ones((len(firsts), n), bool)
    np.put_along_axis(free, firsts, False, axis=1)
    every = np.zeros((len(firsts), len(rest), n), np.int8)
    every[np.broadcast_to(free[:, None], every.shape)] = np.tile(rest.ravel(), len(firsts))
    return every.reshape(-1, n)


def sign_flips(n: int, n_resamples: int, rng: np.random.Generator) -> Draws:
    """Each draw gives every row a sign. Flipping all changes nothing, so the last row stays."""
    if n <= 24 and 2 ** (n - 1) <= max(_MOST_LISTED, n_resamples + 1):
        patterns = np.arange(1, 2 ** (n - 1))[:, None] >> np.arange(n) & 1
        return _listed(1 - 2 * patterns.astype(np.int8), n_resamples, rng)
    return Draws(
        n_resamples,
        False,
        lambda block, rng: 1 - 2 * rng.integers(0, 2, (block.stop - block.start, n), np.int8),
    )


def bootstrap_counts(sizes: Sequence[int], n_resamples: int) -> Draws:
    """Each draw says how often every row is taken, group by group."""
    n, spans = sum(sizes), np.repeat(sizes, sizes)
    starts = np.repeat(np.cumsum([0, *sizes[:-1]]), sizes)

    def counts(block: slice, rng: np.random.Generator) -> Array:
        batch = block.stop - block.start
        taken = (rng.random((batch, n)) * spans).astype(np.intp) + starts
        taken += n * np.arange(batch)[:, None]
        return np.bincount(taken.ravel(), minlength=batch * n).reshape(batch, n)

    return Draws(n_resamples, False, counts)


def resampled_pvalue(null: Array, observed: Array | float) -> Array:
    """(b + 1)/(B + 1), for sorted ``null``; values equal up to rounding count as ties."""
    observed = np.minimum(observed, 1e300)
    below = np.searchsorted(null, observed - 1e-7 * np.abs(observed) - 1e-12)
    return np.asarray((len(null) - below + 1) / (len(null) + 1))
