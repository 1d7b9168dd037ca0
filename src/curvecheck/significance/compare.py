"""``mean_test`` and ``compare``."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from curvecheck.core.errors import CurvecheckError
from curvecheck.core.types import Name, NanPolicy, Seed, TableLike
from curvecheck.curves.basis import on_even_grid
from curvecheck.significance.means.choice_of_test import run_test
from curvecheck.significance.means.gather import gather
from curvecheck.significance.means.groups import Groups
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.means.two_tables import read_differences, read_two
from curvecheck.significance.report.cautions import find_cautions
from curvecheck.significance.report.drivers import column_drivers
from curvecheck.significance.report.effect import effect_with_interval
from curvecheck.significance.report.pairwise import compare_pairs
from curvecheck.significance.report.result import MeanTestResult
from curvecheck.tables.chunks import read_source
from curvecheck.tables.parameters import read_vector


def mean_test(
    data: TableLike,
    mean: Any,
    *,
    alpha: float = 0.05,
    method: str = "auto",
    n_resamples: int = 9999,
    rng: Seed = 0,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> MeanTestResult:
    """Test whether the rows' mean is ``mean``, by Hotelling's T².

    ``mean`` is one number for each column, matched by name if it has names. The other arguments
    and the result are those of ``compare``; ``"permutation"`` here flips signs, which assumes that
    rows are symmetric about their mean.

    Examples
    --------
    >>> import curvecheck as cc
    >>> setosa = cc.datasets.iris()[:50]
    >>> round(cc.mean_test(setosa, [5, 3.4, 1.5, 0.25]).pvalue, 4)
    0.5828
    """
    settings = Settings(alpha, False, method, n_resamples, np.random.default_rng(rng))
    source = read_source(data, columns=columns, id=id, nan_policy=nan_policy)
    null_mean = read_vector(mean, source.layout, "mean")
    return _report(*gather({"sample": source}, null_mean, False), settings)


def compare(
    a: TableLike,
    b: TableLike = None,
    *,
    by: Any = None,
    paired: bool = False,
    equal_cov: bool = False,
    method: str = "auto",
    alpha: float = 0.05,
    n_resamples: int = 9999,
    rng: Seed = 0,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> MeanTestResult:
    """Test whether groups have the same mean; show where on the curve, and in which columns, not.

    Parameters
    ----------
    a, b, by
        Two tables, or one table with a group column or labels (up to 200 groups).
    paired
        Test the differences within pairs, which are matched by row label or ``id``.
    equal_cov
        Assume one covariance for all groups: classical Hotelling's T² or MANOVA. With unequal
        covariances and sizes that rejects far too often, so the default does not assume it.
    method
        ``"auto"`` uses the formula where it holds, the bootstrap for skewed data (unless
        ``equal_cov``), and a sum of squared standardised differences when there are too few rows
        for the columns. ``"parametric"``, ``"permutation"`` and ``"bootstrap"`` force a route.
        Shuffling labels is exact only if the groups have one distribution under the null.
    n_resamples, rng
        Small problems are enumerated. A resampled p-value is never below 1/(n_resamples + 1).

    Notes
    -----
    Rows must be independent; the result warns when their order suggests otherwise. The verdict
    does not depend on row order, column order, units or offsets.

    References
    ----------
    Krishnamoorthy and Yu (2004), Statistics & Probability Letters 66, 161-169.

    Examples
    --------
    >>> import curvecheck as cc
    >>> result = cc.compare(cc.datasets.banknotes(), by="Status", equal_cov=True)
    >>> round(result.statistic, 4), result.drivers.index[0]
    (2412.4507, 'Diagonal')
    """
    if (b is None) == (by is None):
        raise CurvecheckError("Give two tables, or one table and by= with its group column.")
    settings = Settings(
        alpha, equal_cov and not paired, method, n_resamples, np.random.default_rng(rng)
    )
    if paired:
        differences, sides = read_differences(a, b, by, columns, id, nan_policy)
        zero = np.zeros(len(differences.columns))
        result = _report(*gather({"difference": differences}, zero, False), settings)
        return replace(result, groups=dict.fromkeys(sides, len(differences)), paired=True)
    if b is None:
        sources = {None: read_source(a, columns=columns, by=by, id=id, nan_policy=nan_policy)}
    else:
        sources = read_two(a, b, columns, id, nan_policy)
    return _report(*gather(sources, None, equal_cov), settings)


def _report(samples: Groups, left_out: dict[str, Any], settings: Settings) -> MeanTestResult:
    outcome = run_test(samples, settings)
    evidence, band = outcome.evidence, outcome.evidence.band
    assert band is not None
    t = band.curves["t"].values
    labels = np.array(list(samples.groups), dtype=object)
    return MeanTestResult(
        statistic=evidence.statistic,
        pvalue=evidence.pvalue,
        method=evidence.method + (f", because {outcome.reason}" if outcome.reason else ""),
        df=evidence.df,
        n_resamples=evidence.n_resamples,
        alpha=settings.alpha,
        groups=dict(zip(samples.groups, samples.sizes.tolist(), strict=True)),
        paired=False,
        curves=band.curves,
        regions=band.regions,
        critical_value=band.critical,
        band_method=band.method,
        mean_curves=xr.DataArray(on_even_grid(samples.means, len(t)), {"group": labels, "t": t}),
        effect=effect_with_interval(samples, outcome, settings),
        drivers=column_drivers(samples, outcome, settings),
        pairs=compare_pairs(samples, settings) if len(labels) > 2 else None,
        cautions=find_cautions(samples, outcome, settings),
        **left_out,
    )
