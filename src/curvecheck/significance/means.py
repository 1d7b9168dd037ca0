"""``mean_test`` and ``compare``."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.blocks import progress, single_threaded_blas
from curvecheck.core.multiplicity import holm
from curvecheck.core.types import Name, NanPolicy, Seed, TableLike
from curvecheck.core.words import names, percent, quote
from curvecheck.curves.basis import on_even_grid
from curvecheck.significance import cautions
from curvecheck.significance.drivers import column_drivers
from curvecheck.significance.effect import Effect, diagonal_effect, mahalanobis_effect
from curvecheck.significance.gather import gather, read_differences, read_two
from curvecheck.significance.result import MeanTestResult
from curvecheck.significance.routes import Outcome, run_test
from curvecheck.significance.samples import Samples
from curvecheck.significance.settings import Settings
from curvecheck.significance.statistics import Univariate, mean_variances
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
        raise ValueError("Give two tables, or one table and by= with its group column.")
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


def _report(samples: Samples, left_out: dict[str, Any], settings: Settings) -> MeanTestResult:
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
        effect=_effect(samples, outcome, settings),
        drivers=column_drivers(samples, _by_column(samples, settings), outcome, settings),
        pairs=_pairs(samples, settings) if len(labels) > 2 else None,
        cautions=_cautions(samples, outcome, settings),
        **left_out,
    )


def _by_column(samples: Samples, settings: Settings) -> Univariate:
    variances = mean_variances(samples.variances, samples.sizes, settings.equal_cov, -2)
    return Univariate(samples.means, variances, samples.sizes, settings.equal_cov)


def _effect(samples: Samples, outcome: Outcome, settings: Settings) -> Effect:
    if outcome.multivariate is not None:
        return mahalanobis_effect(outcome.multivariate, settings.alpha)
    return diagonal_effect(samples, outcome.space, _by_column(samples, settings), settings.alpha)


def _pairs(samples: Samples, settings: Settings) -> pd.DataFrame:
    couples = list(itertools.combinations(samples.groups, 2))
    rows = []
    with single_threaded_blas():
        for couple in progress(couples, "Comparing pairs", len(couples)):
            pair = samples.subset(couple)
            if not pair.residual_df:
                rows.append((*couple, np.nan, 1.0, np.nan, "none: one row in each group"))
                continue
            # A pair can have too few rows for the formula where all groups together do not.
            short = pair.residual_df < len(pair.columns) and settings.method != "permutation"
            outcome = run_test(pair, replace(settings, method="auto") if short else settings, False)
            evidence, effect = outcome.evidence, _effect(pair, outcome, settings)
            rows.append(
                (*couple, evidence.statistic, evidence.pvalue, effect.size, evidence.method)
            )
    pairs = pd.DataFrame(
        rows, columns=["first", "second", "statistic", "pvalue", "effect", "method"]
    )
    pairs.insert(4, "pvalue_adjusted", holm(pairs["pvalue"].to_numpy()))
    return pairs


def _cautions(samples: Samples, outcome: Outcome, settings: Settings) -> tuple[str, ...]:
    space, evidence = outcome.space, outcome.evidence
    found = []
    if space.separating.any():
        columns = [name for name, s in zip(samples.columns, space.separating, strict=True) if s]
        flat = (samples.pooled_variances[space.separating] == 0).all()
        subject = names(columns) if flat else f"A combination of {names(columns)}"
        against = "between them" if len(samples.sizes) > 1 else "from the stated mean"
        found.append(f"{subject}: constant within each group, and different {against}.")
    if evidence.n_resamples and 1 / (evidence.n_resamples + 1) > settings.alpha:
        found.append(
            f"With only {evidence.n_resamples + 1:,} arrangements, no p-value can reach "
            f"{percent(settings.alpha)}: more rows or resamples are needed."
        )
    if (
        outcome.multivariate is None
        and not settings.equal_cov
        and 3 * samples.sizes.min() < samples.sizes.max()
    ):
        smallest = list(samples.groups)[samples.sizes.argmin()]
        found.append(
            f"The smallest group, {quote(smallest)}, limits the test. If the groups share one "
            "covariance, equal_cov=True has more power."
        )
    assumes_symmetry = not evidence.n_resamples or (
        len(samples.sizes) == 1 and settings.method == "permutation"
    )
    if (
        assumes_symmetry
        and outcome.multivariate is not None
        and cautions.skew_matters(samples, space)
    ):
        found.append(
            "The data are skewed enough to make this p-value too small; "
            'method="bootstrap" allows for skew in groups of up to 5,000 rows.'
        )
    if "rotation" in evidence.method and cautions.skew_matters(samples, space):
        found.append(
            "The data are skewed, and the smallest group has too few rows to allow for that, so "
            "the p-value may be too small. Take logarithms first if they suit the data."
        )
    if settings.equal_cov:
        found.append(cautions.unequal_covariances(samples, space) or "")
    found.append(cautions.serial_dependence(samples, space, settings.alpha) or "")
    return tuple(filter(None, found))
