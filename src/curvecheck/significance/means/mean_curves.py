"""The band of a test of means, from the groups' means and covariances."""

import numpy as np

from curvecheck.core.types import Array
from curvecheck.curves.basis import basis_matrix, grid, variance_along
from curvecheck.significance.bands.laws import CurveLaw
from curvecheck.significance.bands.path import Path, covariance_root, trace_path
from curvecheck.significance.bands.scan import Contrast, band_curves, scan, statistic_curves
from curvecheck.significance.bands.tube_formula import TubeLaw
from curvecheck.significance.means.groups import Groups
from curvecheck.significance.means.hotelling import Univariate, difference, mean_variances
from curvecheck.significance.means.settings import Band, Settings

# Welch's F has a heavier far tail than its degrees of freedom say when one group is much smaller
# than the rest. This power of their ratio, found by simulation, makes up for most of that.
_IMBALANCE_POWER = 0.18


class MeanCurves:
    """The groups' mean curves and their standard errors, at any t."""

    def __init__(self, samples: Groups, settings: Settings) -> None:
        self.samples, self.settings = samples, settings
        self.variances = mean_variances(samples.covariances, samples.sizes, settings.equal_cov, -3)
        self.contrast = Contrast(difference(samples.means), covariance_root(self.variances.sum(0)))
        self.path: Path = trace_path(self.contrast.root)

    def at(self, t: Array) -> Univariate:
        basis = basis_matrix(t, len(self.samples.columns))
        variances = np.array([variance_along(basis, group) for group in self.variances])
        means = self.samples.means @ basis
        return Univariate(means, variances, self.samples.sizes, self.settings.equal_cov)

    def tube_band(self) -> Band:
        # The degrees of freedom vary with t, and the few weigh most in the tail.
        df = 1 / np.mean(1 / self.at(grid(len(self.samples.columns))).df())
        if len(sizes := self.samples.sizes) > 2 and not self.settings.equal_cov:
            df *= ((sizes.min() - 1) / (sizes.mean() - 1)) ** _IMBALANCE_POWER
        law = TubeLaw(self.path, float(df), contrasts=max(1, len(self.variances) - 1))
        return self.band(law, "the tube formula")

    def band(self, law: CurveLaw, method: str) -> Band:
        t = grid(len(self.samples.columns))
        if len(self.variances) <= 2:
            found = scan(self.contrast.size, self.path.t, law, self.settings.alpha)
            curves = band_curves(t, *self.contrast.along(t), law, found.critical)
        else:
            found = scan(lambda t: self.at(t).size(), self.path.t, law, self.settings.alpha)
            size = self.at(t).size()
            curves = statistic_curves(t, size**2, size, law)
        return Band(curves, found.regions, found.critical, method)
