"""Which columns carry a difference, in the user's own units."""

import numpy as np
import pandas as pd
from scipy import special

from curvecheck.core.algebra import ratio
from curvecheck.core.distributions import f_tail
from curvecheck.core.types import Array
from curvecheck.significance.means.choice_of_test import Outcome
from curvecheck.significance.means.groups import Groups
from curvecheck.significance.means.hotelling import (
    Univariate,
    difference,
    precisions,
    weighted_gaps,
)
from curvecheck.significance.means.multivariate import Multivariate
from curvecheck.significance.means.settings import Settings


def column_drivers(samples: Groups, outcome: Outcome, settings: Settings) -> pd.DataFrame:
    """One row for each column, strongest first; see ``MeanTestResult.drivers``."""
    (k, d), alpha = samples.means.shape, settings.alpha
    table: dict[str, Array] = {}
    family = d * max(1, k * (k - 1) // 2)
    columns = samples.by_column(settings.equal_cov)
    df = columns.df()
    if k > 2:
        table["first"], table["second"], pairs = _widest_pairs(samples, columns)
        df, columns = df if columns.equal_cov else pairs.df(), pairs
    if outcome.multivariate is None and not settings.equal_cov and np.ptp(samples.sizes):
        df = np.minimum(df, samples.sizes.min() - 1)  # Welch's are too many this far in the tail
    gap, error = difference(columns.means), np.sqrt(columns.variances.sum(axis=0))
    size, law = np.abs(ratio(gap, error)), outcome.evidence.column_law
    if law is None or k > 2:
        critical = -special.stdtrit(df, alpha / 2 / family)
        adjusted = np.minimum(1, family * 2 * special.stdtr(df, -size))
    else:
        critical, adjusted = law.critical(alpha), law.adjusted(size)
    space = outcome.space
    flat = samples.pooled_variances == 0
    adjusted = np.where(flat & space.separating, space.separation_pvalue, adjusted)
    margin = np.where(error > 0, critical, 0) * error
    added, added_pvalue = np.full((2, d), np.nan)
    if outcome.multivariate is not None:
        added, added_pvalue = _added_by_each(outcome.multivariate)
    table |= {
        "difference": gap * samples.spread,
        "lower": (gap - margin) * samples.spread,
        "upper": (gap + margin) * samples.spread,
        "standardized": ratio(gap, np.sqrt(samples.pooled_variances)),
        "pvalue_adjusted": adjusted,
        "added": added,
        "added_pvalue": added_pvalue,
    }
    frame = pd.DataFrame(table, pd.Index(samples.columns, name="column"))
    return frame.iloc[np.lexsort((-size, ~space.separating))]


def _widest_pairs(samples: Groups, columns: Univariate) -> tuple[Array, Array, Univariate]:
    """For each column, the two groups that differ most clearly."""
    first, second = np.triu_indices(len(samples.sizes), 1)
    means, variances = columns.means, columns.variances
    size = np.abs(
        ratio(means[first] - means[second], np.sqrt(variances[first] + variances[second]))
    )
    best = size.argmax(axis=0)
    pair, each = np.stack([first[best], second[best]]), np.arange(means.shape[1])
    labels = np.array(list(samples.groups), dtype=object)
    chosen = Univariate(means[pair, each], variances[pair, each], samples.sizes[pair], False)
    return labels[pair[0]], labels[pair[1]], chosen


def _added_by_each(test: Multivariate) -> tuple[Array, Array]:
    """The share of T² lost without each column, and Rao's test that it adds nothing."""
    total = test.t_squared
    # Leaving a column out is the same as letting each group shift freely along it.
    shifts = test.space.whiten
    if test.k <= 2:
        weights = np.linalg.inv(test.variances.sum(axis=0))
        slope = shifts @ weights @ difference(test.means)
        lost = slope**2 / np.maximum(((shifts @ weights) * shifts).sum(axis=1), 1e-300)
    else:
        weights = precisions(test.variances)
        slopes = (shifts @ (weights @ weighted_gaps(test.means, weights)))[1:, :, 0].T
        pulled = (shifts @ weights)[1:].swapaxes(0, 1)
        curvature = -pulled @ np.linalg.inv(weights.sum(axis=0)) @ pulled.swapaxes(1, 2)
        diagonal = np.arange(test.k - 1)
        curvature[:, diagonal, diagonal] += (pulled * shifts[:, None]).sum(axis=2)
        lost = np.einsum("jk,jkl,jl->j", slopes, np.linalg.pinv(curvature, hermitian=True), slopes)
    lost = np.where(test.space.redundant, 0, np.minimum(lost, total))
    d, contrasts, df = test.space.rank, max(1, test.k - 1), test.contrast_df
    f = (df - d + 1) / contrasts * lost / (df + (total - lost) / contrasts)
    return lost / (total or 1), f_tail(f, contrasts, df - d + 1)
