"""The Andrews curve of a term's effect, with its simultaneous band and regions."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import xarray as xr

from curvecheck.core.algebra import as_divisor
from curvecheck.core.types import Array
from curvecheck.curves.basis import basis_matrix, grid, on_even_grid
from curvecheck.curves.search import regions_above
from curvecheck.significance.bands.laws import CurveLaw
from curvecheck.significance.bands.path import Path, covariance_root, trace_path
from curvecheck.significance.bands.scan import Regions, band_curves, scan, statistic_curves
from curvecheck.significance.bands.tube_formula import TubeLaw
from curvecheck.significance.model.sandwich import Noise, shortened
from curvecheck.significance.model.term import f_ratios

MOST_TRACED_COLUMNS = 100
"""With more, curves are found on an even grid by the FFT, and not between its points."""
_ENOUGH_POINTS = 2000


@dataclass(frozen=True)
class Band:
    curves: xr.Dataset
    regions: Regions
    critical: float

    def retaining_zero(self, pvalue: float) -> "Band":
        """As it stands when the verdict, with this p-value, finds no difference."""
        curves = {name: self.curves.variables[name].values for name in self.curves.data_vars}
        curves["pvalue_adjusted"] = np.maximum(curves["pvalue_adjusted"], pvalue)
        if "lower" in curves:
            curves["lower"], curves["upper"] = curves["lower"].clip(max=0), curves["upper"].clip(0)
        return replace(self, curves=self.curves.copy(data=curves), regions=[])


class EffectCurve:
    """Of orthonormal contrasts. A single one is shown as ``length`` times itself."""

    def __init__(self, effects: Array, noise: Noise, length: float) -> None:
        self.effects, self.noise, self.length = effects, noise, length
        self.d = effects.shape[1]
        self.is_traced = self.d <= MOST_TRACED_COLUMNS
        self.t = grid(self.d)
        if len(self.t) > _ENOUGH_POINTS:
            self.t = grid(self.d, n_points=max(_ENOUGH_POINTS, 2 * self.d) + 1)

    def on_grid(self, rows: Array) -> Array:
        if self.is_traced:
            return np.asarray(rows @ self._basis)
        return on_even_grid(rows, len(self.t))

    def on_path(self, rows: Array) -> Array:
        """On a grid that is fine wherever the statistic turns fast."""
        return rows @ basis_matrix(self._path.t, self.d) if self.is_traced else self.on_grid(rows)

    @cached_property
    def _basis(self) -> Array:
        return basis_matrix(self.t, self.d)

    @cached_property
    def _root(self) -> Array:
        rows = self.noise.roots.reshape(-1, self.d)
        return covariance_root(rows.T @ rows) if self.is_traced else shortened(rows)

    @cached_property
    def _path(self) -> Path:
        if self.is_traced:
            return trace_path(self._root)
        vectors = on_even_grid(self._root, len(grid(self.d)))
        chords = np.diff(vectors / as_divisor(np.linalg.norm(vectors, axis=0)))
        steps = 2 * np.arcsin(np.minimum(np.linalg.norm(chords, axis=0) / 2, 1))
        return Path(self.t, float(steps.sum()), self.d, closeness=1)

    def tube_law(self) -> TubeLaw:
        """The degrees of freedom vary with t, and the few weigh most in the tail."""
        basis = basis_matrix(np.linspace(-np.pi, np.pi, 64, endpoint=False), self.d)
        along = self.noise.seen_through(lambda rows: rows @ basis)
        contrasts, df = (float(1 / np.mean(1 / each)) for each in along.column_df())
        return TubeLaw(self._path, df, contrasts)

    def _size(self, t: Array) -> Array:
        basis = basis_matrix(t, self.d)
        return np.sqrt(f_ratios(self.effects @ basis, ((self._root @ basis) ** 2).sum(axis=0)))

    def band(self, law: CurveLaw, alpha: float) -> Band:
        t, effects = self.t, self.on_grid(self.effects)
        variances = (self.on_grid(self._root) ** 2).sum(axis=0)
        size = np.sqrt(f_ratios(effects, variances))
        if self.is_traced:
            found = scan(self._size, self._path.t, law, alpha)
            critical, regions = found.critical, found.regions
        else:
            critical = law.critical(alpha)
            regions = regions_above(lambda at: np.interp(at, t, size), t, size, critical)
        if len(effects) > 1:
            return Band(statistic_curves(t, size**2, size, law), regions, critical)
        error = np.maximum(np.sqrt(variances), np.abs(effects[0]) / as_divisor(size))
        curves = band_curves(t, self.length * effects[0], abs(self.length) * error, law, critical)
        return Band(curves, regions, critical)


@dataclass(frozen=True)
class PairCurves:
    """The clearest pairs of a term. Their bands are found only when they are asked for."""

    labels: list[str]
    effects: Array
    noise: Noise
    lengths: Array
    differ: Array
    alpha: float
    """For each pair's whole curve."""
    widening: float
    """How much wider resampling made the term's own band than its formula."""

    def dataset(self) -> xr.Dataset:
        bands = []
        for place, length in enumerate(self.lengths):
            own = self.noise.roots[place], self.noise.df[place], self.noise.shares[place]
            curve = EffectCurve(self.effects[place], Noise(*own), length)
            band = curve.band(curve.tube_law(), self.alpha).curves
            middle, reach = band["difference"], (band["upper"] - band["lower"]) * self.widening / 2
            lower, upper = middle - reach, middle + reach
            if not self.differ[place]:
                lower, upper = lower.clip(max=0), upper.clip(min=0)
            bands.append(xr.Dataset({"difference": middle, "lower": lower, "upper": upper}))
        return xr.concat(bands, "pair").assign_coords(pair=np.array(self.labels, object))
