"""``robust_covariance``: the reweighted minimum covariance determinant."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.algebra import as_divisor
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.formula_words import linear_formula
from curvecheck.core.memory import check_table_fits
from curvecheck.core.result import Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.core.whitening import Whitening
from curvecheck.core.words import count, join
from curvecheck.drawing import style
from curvecheck.robust.finite_sample import consistency_factor, raw_cutoff, small_sample_factor
from curvecheck.robust.mcd import half_size, mcd_support, spread_rows, squared_distances
from curvecheck.robust.standardiser import Standardiser
from curvecheck.summaries.moments import Moments, centre
from curvecheck.tables.read import read_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_REWEIGHTED_SHARE = 0.975
_SCALE_ROWS = 5000


@result_class
class RobustCovariance(Result):
    """The outcome of ``robust_covariance``.

    Attributes
    ----------
    location, covariance
        Of the rows in ``support``, which are those near the raw fit; consistent for normal data.
    raw_support, raw_logdet
        The h rows with the least covariance determinant, and its logarithm (R's ``crit``).
    raw_location, raw_covariance
        Of those h rows, with the consistency and small-sample factors.
    distances
        Each row's squared Mahalanobis distance from ``location``.
    singular
        Columns of an exact linear relation, or one value, that h rows share. If there are any,
        ``raw_logdet`` is −inf and ``support`` is widened until the covariance can be inverted.
    exact_fits
        Those relations as formulas, such as ``b = 2 × a``.
    """

    location: pd.Series
    covariance: pd.DataFrame
    support: Array
    raw_location: pd.Series
    raw_covariance: pd.DataFrame
    raw_support: Array
    raw_logdet: float
    distances: xr.DataArray
    singular: tuple[Name, ...]
    exact_fits: tuple[str, ...]

    def _summary(self) -> Summary:
        columns = {"location": self.location, "sd": np.sqrt(np.diag(self.covariance))}
        exact = [f"At least half the rows have exactly {join(self.exact_fits, 4)}."]
        return Summary(
            f"Robust covariance from {self.support.sum():,} of {count(len(self.support), 'row')}.",
            exact if self.singular else [],
            {"Columns": pd.DataFrame(columns).rename_axis("column")[:20]},
            [
                f"Method: reweighted MCD; h = {self.raw_support.sum():,}, raw log-determinant "
                f"{self.raw_logdet:.6g}. To test rows, use find_outliers."
            ],
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each row's robust distance, coloured by whether it entered the estimate."""
        ax, entries = style.axes(ax), []
        for chosen, color, label in (
            (self.support, style.GREY, "used"),
            (~self.support, style.RED, "left out"),
        ):
            rows = np.flatnonzero(chosen)[:: chosen.sum() // 5000 + 1]
            entries.append(
                (ax.plot(rows, np.sqrt(self.distances.values[rows]), ".", color=color)[0], label)
            )
        ax.set(xlabel="row position", ylabel="robust distance")
        style.legend(ax, entries)
        style.title(ax, self._summary().verdict)
        return ax


def robust_covariance(
    data: TableLike,
    *,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> RobustCovariance:
    """The mean and covariance of the bulk of the rows, unmoved by up to half being outliers.

    The minimum covariance determinant takes the h = ⌊(n + d + 1)/2⌋ rows with the tightest
    covariance, then refits on all rows near them. The search is deterministic and ignores row order
    and units. Like every MCD search it can end in a local minimum.

    Parameters
    ----------
    data
        A table with at least two more rows than columns.
    columns, id, nan_policy
        Which columns to use; the row-label column; whether to ``"raise"`` on incomplete rows or
        ``"omit"`` them.

    Returns
    -------
    RobustCovariance
        The ``location`` and ``covariance``, the rows that they come from, and each row's distance.

    References
    ----------
    Rousseeuw and Van Driessen (1999), Technometrics 41, 212-223.

    Examples
    --------
    >>> import curvecheck as cc
    >>> forged = cc.datasets.banknotes()[100:]
    >>> cc.robust_covariance(forged).raw_logdet < -16.5
    True
    """
    table = read_table(data, columns=columns, id=id, nan_policy=nan_policy)
    values = table.values
    check_table_fits(values.shape, "data", copies=4)
    n, d = values.shape
    if n < d + 2:
        raise CurvecheckError(
            f"The MCD of {count(d, 'column')} needs at least {d + 2} rows, and data has {n}. "
            "find_outliers copes with wide tables."
        )
    sample = spread_rows(values, _SCALE_ROWS) if n > _SCALE_ROWS else np.arange(n)
    scale = Standardiser.robust(values[sample])
    z = scale.standardise(values)
    h = half_size(n, d)
    raw_support = mcd_support(z, h, sample)
    raw = Moments.of(z.compress(raw_support, axis=0))
    singular = _flat_columns(raw.covariance)
    near, share = raw, h
    if singular.any():
        for share in (max(h, 3 * n // 4), max(h, 9 * n // 10), n):
            near = Moments.of(z[mcd_support(z, share, sample)])
            if not _flat_columns(near.covariance).any():
                break
    support = _distances(z, near.mean, near.covariance) <= raw_cutoff(n, d, share)
    final = Moments.of(z.compress(support, axis=0))
    covariance = final.covariance * consistency_factor(_REWEIGHTED_SHARE, d)
    raw_factor = consistency_factor(h / n, d) * small_sample_factor(n, d, h / n)

    index, units = pd.Index(table.columns), np.outer(scale.spread, scale.spread)
    logdet = np.linalg.slogdet(raw.covariance)[1] + 2 * np.log(scale.spread).sum()
    return RobustCovariance(
        location=pd.Series(scale.restore(final.mean), index),
        covariance=pd.DataFrame(covariance * units, index, index),
        support=support,
        raw_location=pd.Series(scale.restore(raw.mean), index),
        raw_covariance=pd.DataFrame(raw.covariance * raw_factor * units, index, index),
        raw_support=raw_support,
        raw_logdet=-np.inf if singular.any() else float(logdet),
        distances=xr.DataArray(_distances(z, final.mean, covariance), table.row_coords(), "obs"),
        singular=tuple(index[singular]),
        exact_fits=tuple(_exact_fits(values[:, singular][raw_support], index[singular].tolist())),
        **table.left_out,
    )


def _exact_fits(values: Array, columns: list[Name]) -> Iterator[str]:
    """Each column that those before it determine."""
    mean, deviations = centre(values)
    sizes, free = as_divisor(np.abs(deviations).max(axis=0, initial=0)), np.zeros(0, int)
    deviations /= sizes
    for target, name in enumerate(columns):
        slopes = np.linalg.lstsq(deviations[:, free], deviations[:, target])[0]
        if np.abs(deviations[:, target] - deviations[:, free] @ slopes).max() > 1e-4:
            free = np.append(free, target)
            continue
        weights = np.where(np.abs(slopes) > 1e-6, slopes * sizes[target] / sizes[free], 0)
        intercept = mean[target] - weights @ mean[free]
        terms = {columns[source]: w for source, w in zip(free, weights, strict=True) if w}
        yield linear_formula(name, terms, intercept * (abs(intercept) > 1e-9 * sizes[target]))


def _flat_columns(covariance: Array) -> Array:
    return Whitening.of(covariance, np.ones(len(covariance))).flat_columns


def _distances(z: Array, center: Array, covariance: Array) -> Array:
    return squared_distances(z, center, Whitening.of(covariance, np.ones(len(center))).floored)
