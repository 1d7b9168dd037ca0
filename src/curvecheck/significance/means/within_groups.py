"""The directions in which rows vary within their groups, and what happens in the others."""

from dataclasses import dataclass

import numpy as np
from scipy.special import gammaln

from curvecheck.core.types import Array
from curvecheck.core.whitening import Whitening
from curvecheck.significance.means.groups import Groups


@dataclass(frozen=True)
class WithinGroups:
    """``rows @ whiten`` has the identity as its pooled covariance; ``@ restore`` undoes it."""

    whiten: Array
    restore: Array
    correlation_energy: float
    """An estimate of the sum of all squared correlations within groups, diagonal included."""
    redundant: Array
    """Columns that the others determine."""
    separating: Array
    """Columns of a combination that is constant within each group and differs between them."""
    separation_pvalue: float

    @property
    def rank(self) -> int:
        return len(self.restore)

    def whitened(self, covariances: Array) -> Array:
        return np.asarray(self.whiten.T @ covariances @ self.whiten)


def within_groups(samples: Groups) -> WithinGroups:
    is_flat = samples.pooled_variances == 0
    found = _of_rows(samples) if samples.is_wide else Whitening.of(samples.pooled)
    spread, variances, axes = found
    scaled_means = samples.means / spread
    # Signs are arbitrary, and must not depend on the columns' order.
    found = found._replace(axes=axes * np.where(scaled_means[0] @ axes < 0, -1, 1))
    if len(variances) < samples.residual_df:
        redundant = found.flat_columns
        unexplained = scaled_means - scaled_means @ axes @ axes.T
    else:  # With so few rows, some combination is flat by necessity. Only single columns count.
        redundant, unexplained = is_flat, scaled_means * is_flat
    noise = 1e-5 * max(1, np.abs(scaled_means).max())
    separating = np.abs(unexplained).max(axis=0) > np.where(is_flat, 1e-9, noise)
    varying = int((~is_flat).sum())
    return WithinGroups(
        whiten=found.whiten,
        restore=found.root,
        correlation_energy=max(
            varying, (variances**2).sum() - varying * (varying - 1) / samples.residual_df
        ),
        redundant=redundant,
        separating=separating,
        separation_pvalue=_chance_of(unexplained[:, separating], samples),
    )


def _of_rows(samples: Groups) -> Whitening:
    pairs = zip(samples.all_rows, samples.means, strict=True)
    residuals = np.concatenate([rows - mean for rows, mean in pairs])
    return Whitening.of_residuals(residuals, samples.residual_df, np.sqrt(samples.pooled_variances))


def _chance_of(levels: Array, samples: Groups) -> float:
    """A bound on the chance that shuffled labels (or signs) leave some column so cleanly split."""
    if not levels.size:
        return 1.0
    sizes, n = samples.sizes, samples.sizes.sum()
    if len(sizes) == 1:
        log_chance = (1 - n) * np.log(2)
    else:
        blocks = np.unique(levels.round(6) + 0.0, axis=0, return_inverse=True)[1].ravel()
        merged = np.bincount(blocks, sizes)
        arrangements = gammaln(len(sizes) + 1) - gammaln(np.bincount(blocks) + 1).sum()
        log_chance = arrangements + gammaln(merged + 1).sum() - gammaln(n + 1)
    return float(min(1, len(samples.columns) * np.exp(log_chance)))
