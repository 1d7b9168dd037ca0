"""Null distributions of a family of statistics, such as one for each t or each column."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.zoom import find_crossings
from curvecheck.significance.resampling.draws import resampled_pvalue

_LARGEST_SIZE = 1e12


class CurveLaw(ABC):
    """Each statistic is a size: \\|z\\|, \\|t\\| or √F."""

    @abstractmethod
    def pointwise(self, size: Array) -> Array:
        """P(statistic ≥ size) at one place chosen beforehand."""

    @abstractmethod
    def adjusted(self, size: Array) -> Array:
        """P(statistic ≥ size somewhere)."""

    def critical(self, alpha: float) -> float:
        """The size above which the adjusted p-value is at most alpha; infinite if it never is."""
        return _least_size(self.adjusted, alpha)

    def pointwise_critical(self, alpha: float) -> float:
        return _least_size(self.pointwise, alpha)


def _least_size(tail: Callable[[Array], Array], alpha: float) -> float:
    grid = np.append(0, np.geomspace(0.1, _LARGEST_SIZE, 64))[None]
    size = find_crossings(lambda sizes: tail(sizes) <= alpha, grid, 7, 65)[0, 1]
    return float(size) if size < _LARGEST_SIZE else np.inf


@dataclass(frozen=True)
class ResampledLaw(CurveLaw):
    """From each resample, its largest size and its sizes at typical places; both sorted."""

    largest: Array
    typical: Array

    @classmethod
    def of(cls, extremes: Sequence[Array]) -> "ResampledLaw":
        return cls(*np.sort(np.concatenate([np.empty((2, 0)), *extremes], axis=1), axis=1))

    def pointwise(self, size: Array) -> Array:
        return resampled_pvalue(self.typical, size)

    def adjusted(self, size: Array) -> Array:
        return resampled_pvalue(self.largest, size)


@dataclass(frozen=True)
class StrictestLaw(CurveLaw):
    """The largest p-value that any of several laws gives."""

    laws: Sequence[CurveLaw]

    def pointwise(self, size: Array) -> Array:
        return np.asarray(np.max([law.pointwise(size) for law in self.laws], axis=0))

    def adjusted(self, size: Array) -> Array:
        return np.asarray(np.max([law.adjusted(size) for law in self.laws], axis=0))


def extremes(sizes: Array, rng: np.random.Generator) -> Array:
    """What ``ResampledLaw`` keeps of a batch of resampled curves."""
    anywhere = sizes[np.arange(len(sizes)), rng.integers(0, sizes.shape[1], len(sizes))]
    return np.stack([sizes.max(axis=1), anywhere])
