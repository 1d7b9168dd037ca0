"""Scanning a curve of statistics: its peak, adjusted p-values, regions and band."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import xarray as xr

from curvecheck.core.algebra import ratio
from curvecheck.core.types import Array
from curvecheck.core.words import join
from curvecheck.curves.basis import basis_matrix
from curvecheck.curves.search import refine_peaks, regions_above
from curvecheck.significance.bands.laws import CurveLaw

Regions = list[tuple[float, float]]

_MOST_LISTED = 6


@dataclass(frozen=True)
class Contrast:
    """A difference between mean rows, and a root R of its covariance R'R."""

    difference: Array
    root: Array

    def along(self, t: Array) -> tuple[Array, Array]:
        """The difference curve and its standard error."""
        basis = basis_matrix(t, len(self.difference))
        return self.difference @ basis, np.linalg.norm(self.root @ basis, axis=0)

    def size(self, t: Array) -> Array:
        return np.abs(ratio(*self.along(t)))


@dataclass(frozen=True)
class Scan:
    peak_t: float
    peak: float
    pvalue: float
    critical: float
    regions: Regions


def scan(size: Callable[[Array], Array], t: Array, law: CurveLaw, alpha: float) -> Scan:
    """Search continuous t, starting from a grid ``t`` that resolves the statistic's peaks."""
    t = np.union1d(t, refine_peaks(size, t, size(t), rounds=5))
    sizes, critical = size(t), law.critical(alpha)
    best = sizes.argmax()
    return Scan(
        peak_t=float(t[best]),
        peak=float(sizes[best]),
        pvalue=float(law.adjusted(sizes[best : best + 1])[0]),
        critical=critical,
        regions=regions_above(size, t, sizes, critical),
    )


def statistic_curves(
    t: Array, statistic: Array, size: Array, law: CurveLaw, **band: Array
) -> xr.Dataset:
    curves = {
        "statistic": statistic,
        "pvalue": law.pointwise(size),
        "pvalue_adjusted": law.adjusted(size),
        **band,
    }
    return xr.Dataset({name: ("t", values) for name, values in curves.items()}, {"t": t})


def band_curves(
    t: Array, difference: Array, error: Array, law: CurveLaw, critical: float
) -> xr.Dataset:
    statistic = ratio(difference, error)
    margin = critical * error if np.isfinite(critical) else np.full(len(t), np.inf)
    band = {"difference": difference, "lower": difference - margin, "upper": difference + margin}
    return statistic_curves(t, statistic, np.abs(statistic), law, **band)


def describe_regions(regions: Regions) -> str:
    if regions == [(-np.pi, np.pi)]:
        return "at every t"
    if len(regions) == 1 and 0 < regions[0][0] - regions[0][1] < np.pi:
        return f"at every t except from {regions[0][1]:.2f} to {regions[0][0]:.2f}"
    widths = np.array([(b - a) % (2 * np.pi) for a, b in regions])
    if len(regions) > _MOST_LISTED or widths.max() < 0.02:
        share = f"{100 * widths.sum() / (2 * np.pi):.2g}%"
        start = regions[widths.argmax()][0]
        middle = (start + widths.max() / 2 + np.pi) % (2 * np.pi) - np.pi
        stretches = "1 narrow stretch" if len(regions) == 1 else f"{len(regions):,} stretches"
        return f"on {share} of the range of t, in {stretches}, the widest around t = {middle:z.3f}"
    listed = (f"{a:z.2f} to {b:z.2f}" + (" (through ±π)" if a > b else "") for a, b in regions)
    return f"for t from {join(listed)}"
