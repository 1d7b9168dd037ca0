"""T², Pillai's trace and their Welch-type forms, by formula or by resampling."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from curvecheck.core.distributions import f_tail, hotelling_tail
from curvecheck.core.types import Array
from curvecheck.curves.basis import basis_matrix
from curvecheck.significance.bands.laws import ResampledLaw, extremes
from curvecheck.significance.means.groups import Groups
from curvecheck.significance.means.hotelling import (
    Univariate,
    mean_variances,
    pillai,
    pillai_f,
    t_squared,
    t_squared_df,
)
from curvecheck.significance.means.mean_curves import MeanCurves
from curvecheck.significance.means.settings import Evidence, Settings
from curvecheck.significance.means.within_groups import WithinGroups
from curvecheck.significance.resampling.draws import resampled_pvalue
from curvecheck.significance.resampling.moments import bootstrapping, permuting, simulating

# (q + 1)/df measures the small-sample correction. Past these, the formula alone drifts from 5%
# to 7-9%, for two groups and for more.
_STRAIN_OF_TWO, _STRAIN_OF_MANY = 0.35, 0.15
_MOST_CALIBRATION_DRAWS = 1999
_BEYOND_CALIBRATION = 1e-6


class Multivariate:
    """The groups in whitened coordinates, where redundant columns have dropped out."""

    def __init__(self, samples: Groups, space: WithinGroups, settings: Settings) -> None:
        self.samples, self.space, self.settings = samples, space, settings
        self.sizes, self.k = samples.sizes, len(samples.sizes)
        self.means = samples.means @ space.whiten
        self.covariances = space.whitened(samples.covariances)
        self.variances = mean_variances(self.covariances, self.sizes, settings.equal_cov, -3)
        self.q = space.rank * max(1, self.k - 1)
        self.statistic = float(self._statistic(self.means, self.covariances))

    @property
    def name(self) -> str:
        if self.k == 1 or self.settings.equal_cov:
            return "Hotelling's T²" if self.k <= 2 else "MANOVA (Pillai's trace)"
        welch = "Krishnamoorthy-Yu T²" if self.k == 2 else "Welch-type MANOVA"
        return f"{welch} for unequal covariances"

    @cached_property
    def t_squared(self) -> float:
        is_pillai = self.settings.equal_cov and self.k > 2
        return float(t_squared(self.means, self.variances)) if is_pillai else self.statistic

    @property
    def contrast_df(self) -> float:
        """``df`` for a single contrast between the groups."""
        return max(self.space.rank, self.df * (self.space.rank + 1) / (self.q + 1))

    @cached_property
    def df(self) -> float:
        """The degrees of freedom of the covariance that a T² on q dimensions would have."""
        if self.settings.equal_cov:
            return self.samples.residual_df * (self.q + 1) / (self.space.rank + 1)
        return float(t_squared_df(self.variances, self.sizes))

    def _statistic(self, means: Array, covariances: Array) -> Array:
        if self.settings.equal_cov and self.k > 2:
            return pillai(means, covariances, self.sizes)
        return t_squared(
            means, mean_variances(covariances, self.sizes, self.settings.equal_cov, -3)
        )

    def parametric(self) -> Evidence:
        if self.settings.equal_cov and self.k > 2:
            f, *df = pillai_f(self.statistic, self.space.rank, self.k, self.samples.residual_df)
            return Evidence(self.statistic, float(f_tail(f, *df)), self.name, (df[0], df[1]))
        nu = max(self.df, self.q)
        pvalue = float(hotelling_tail(self.statistic, self.q, nu))
        evidence = Evidence(self.statistic, pvalue, self.name, (self.q, nu - self.q + 1))
        if self.k == 1 or self.settings.equal_cov or self.sizes.min() <= self.space.rank:
            return evidence
        if self.k == 2 and self.settings.method == "parametric":
            return evidence
        strained = (self.q + 1) / nu > (_STRAIN_OF_TWO if self.k == 2 else _STRAIN_OF_MANY)
        return self._calibrated(evidence) if strained and pvalue > _BEYOND_CALIBRATION else evidence

    def _calibrated(self, evidence: Evidence) -> Evidence:
        """How often normal groups like these give so small a p-value (prepivoting, Beran 1988)."""
        count = min(self.settings.n_resamples, _MOST_CALIBRATION_DRAWS)
        resampler = simulating(self.covariances, self.sizes, count)

        def pvalues(batch: Array, rng: np.random.Generator) -> Array:
            means, covariances = resampler.moments(batch, rng)
            variances = covariances / self.sizes[:, None, None]
            df = np.maximum(t_squared_df(variances, self.sizes), self.q)
            return hotelling_tail(t_squared(means, variances), self.q, df)

        null = np.concatenate(
            resampler.draws.map(pvalues, 4 * self.covariances.size, self.settings.rng)
        )
        pvalue = float(resampled_pvalue(np.sort(-null), -evidence.pvalue))
        method = f"{self.name}, calibrated for small groups by {count:,} normal simulations"
        return replace(evidence, pvalue=pvalue, method=method, n_resamples=count)

    def resampled(self, how: str, curves: MeanCurves | None) -> Evidence:
        """By ``"permutation"`` or ``"bootstrap"``; with ``curves``, the band too."""
        settings, whiten = self.settings, self.space.whiten
        if how == "permutation":
            groups = [rows @ whiten for rows in self.samples.all_rows]
            resampler = permuting(groups, settings.n_resamples, settings.rng)
        else:
            pairs = zip(self.samples.rows, self.samples.means, strict=True)
            residuals = [None if rows is None else (rows - mean) @ whiten for rows, mean in pairs]
            resampler = bootstrapping(residuals, self.covariances, self.sizes, settings.n_resamples)

        # The curve at each t and each column are both fixed projections of a row.
        d, restore = len(self.samples.columns), self.space.restore
        views = restore[:, :0]
        if curves is not None:
            views = np.concatenate([restore, restore @ basis_matrix(curves.path.t, d)], axis=1)
        first, second = np.triu_indices(self.space.rank)
        squared_views = views[first] * views[second] * np.where(first == second, 1, 2)[:, None]

        def measure(batch: Array, rng: np.random.Generator) -> tuple[Array, ...]:
            means, covariances = resampler.moments(batch, rng)
            statistic = self._statistic(means, covariances)
            if curves is None:
                return (statistic,)
            spread = _project(covariances[..., first, second], squared_views)
            variances = mean_variances(spread, self.sizes, settings.equal_cov, -2)
            size = Univariate(
                _project(means, views), variances, self.sizes, settings.equal_cov
            ).size()
            return statistic, extremes(size[:, :d], rng), extremes(size[:, d:], rng)

        # Batches must not depend on the path, or column order would change the draws.
        width = resampler.width + self.k * (self.space.rank**2 + 128)
        null, *laws = zip(*resampler.draws.map(measure, width, settings.rng), strict=True)
        label = "bootstrap" if how == "bootstrap" else "permutation" + " of signs" * (self.k == 1)
        return Evidence(
            statistic=self.statistic,
            pvalue=float(resampled_pvalue(np.sort(np.concatenate(null)), self.statistic)),
            method=f"{self.name}, by {resampler.draws.describe(label)}",
            n_resamples=resampler.draws.count,
            band=curves.band(ResampledLaw.of(laws[1]), label) if curves else None,
            column_law=ResampledLaw.of(laws[0]) if curves else None,
        )


def _project(stacked: Array, views: Array) -> Array:
    """As one matrix product, which is far faster than a stack of small ones."""
    return (stacked.reshape(-1, len(views)) @ views).reshape(*stacked.shape[:-1], -1)
