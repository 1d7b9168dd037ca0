"""The law of the largest \\|z\\| on a path that keeps returning to the same directions.

The tube formula counts upcrossings, and there one high peak makes several. The chance of any is
their expected number times the mean of 1/N, N being their number in a curve that is drawn to have
one at a random place. That mean is simulated, and its relative error does not grow in the tail.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.algebra import as_divisor
from curvecheck.core.blocks import row_blocks
from curvecheck.core.types import Array
from curvecheck.significance.bands.laws import CurveLaw
from curvecheck.significance.bands.path import Path
from curvecheck.significance.bands.tube_formula import TubeLaw

_SIMULATED_SIZES = np.array([0.5, 1, 1.5, 2, 2.5, 3, 3.5, 4, 5])
_TABLED_SIZES = np.append(np.linspace(0, 6, 241), np.linspace(6.5, 37, 62))
_PROBES, _DRAWS = 100, 1000
# The formula stands unless, where it says 5%, the truth is under this share of that.
_TIGHT = 0.85


@dataclass(frozen=True)
class RetracedLaw(CurveLaw):
    """``log_pvalues`` are the adjusted ones at ``_TABLED_SIZES``."""

    tube: TubeLaw
    log_pvalues: Array

    def pointwise(self, size: Array) -> Array:
        return self.tube.pointwise(size)

    def adjusted(self, size: Array) -> Array:
        tabled = np.exp(np.interp(np.minimum(size, 1e9) ** 2, _TABLED_SIZES**2, self.log_pvalues))
        return np.asarray(np.clip(tabled, self.pointwise(size), self.tube.adjusted(size)))


def z_law(path: Path) -> TubeLaw | RetracedLaw:
    """The tube formula where it is tight, and its simulated correction elsewhere."""
    tube = TubeLaw(path)
    if path.directions is None or path.length < 1e-6:
        return tube

    def pvalues(sizes: Array, shares: Array) -> Array:
        return np.asarray(tube.pointwise(sizes) + shares * tube.upcrossings(sizes))

    usual = _TABLED_SIZES[tube.adjusted(_TABLED_SIZES) <= 0.05][:1]
    probed = pvalues(usual, _first_shares(path.directions, usual, _PROBES))
    if probed[0] > _TIGHT * tube.adjusted(usual)[0]:
        return tube
    shares = _first_shares(path.directions, _SIMULATED_SIZES, _DRAWS)
    tabled = pvalues(_TABLED_SIZES, np.interp(_TABLED_SIZES, _SIMULATED_SIZES, shares))
    return RetracedLaw(tube, np.log(np.maximum.accumulate(tabled[::-1])[::-1]))


def _first_shares(directions: Array, sizes: Array, n_draws: int) -> Array:
    """For each size, the share of upcrossings that are the first of a curve that starts below."""
    rng, (rank, n_points) = np.random.default_rng(0), directions.shape
    reached = np.cumsum(np.linalg.norm(np.diff(directions, axis=1), axis=0))
    evenly = (np.arange(n_draws) + 0.5) / n_draws
    places = reached.searchsorted(evenly * reached[-1])
    slopes = np.sqrt(special.chdtri(2, rng.permutation(evenly)))  # Rayleigh, as at an upcrossing
    shares = np.zeros(len(sizes))
    for block in row_blocks(n_draws, n_points, 2**16):
        here, ahead = directions.T[places[block]], directions.T[places[block] + 1]
        ahead = ahead - here * np.vecdot(here, ahead)[:, None]
        ahead /= as_divisor(np.linalg.norm(ahead, axis=1, keepdims=True))
        noise = rng.normal(size=(len(here), rank))
        noise -= here * np.vecdot(noise, here)[:, None]
        noise += ahead * (slopes[block] - np.vecdot(noise, ahead))[:, None]
        rest, peak = noise @ directions, here @ directions
        for place, size in enumerate(sizes):
            above = np.abs(rest + size * peak) >= size - 1e-9
            crossings = np.count_nonzero(above[:, 1:] > above[:, :-1], axis=1)
            shares[place] += (~above[:, 0] / np.maximum(crossings, 1)).sum()
    return shares / n_draws
