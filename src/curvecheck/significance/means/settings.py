"""The options of a test of means, and the form of its evidence."""

from dataclasses import dataclass

import numpy as np
import xarray as xr

from curvecheck.core.options import check_choice, check_count, check_probability
from curvecheck.significance.bands.laws import CurveLaw
from curvecheck.significance.bands.scan import Regions

METHODS = ("auto", "parametric", "permutation", "bootstrap")


@dataclass(frozen=True)
class Settings:
    alpha: float
    equal_cov: bool
    method: str
    n_resamples: int
    rng: np.random.Generator

    def __post_init__(self) -> None:
        check_probability("alpha", self.alpha)
        check_choice("method", self.method, METHODS)
        check_count("n_resamples", self.n_resamples)


@dataclass(frozen=True)
class Band:
    """Where along t the groups differ."""

    curves: xr.Dataset
    regions: Regions
    critical: float
    method: str


@dataclass(frozen=True)
class Evidence:
    """What one route to a verdict yields."""

    statistic: float
    pvalue: float
    method: str
    df: tuple[float, float] | None = None
    n_resamples: int = 0
    assumes_normal_rows: bool = False
    """Although it resamples."""
    band: Band | None = None
    column_law: CurveLaw | None = None
    """The resampled law of the columns' t statistics, if there is one."""
