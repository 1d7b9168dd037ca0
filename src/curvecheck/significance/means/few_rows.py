"""Tests of means that invert no covariance, for groups with too few rows for their columns.

The statistic is a sum over columns of squared standardised differences. Its null distribution
comes from reweighting rows, so each resample is one matrix product.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy import special

from curvecheck.core.algebra import as_divisor, ratio
from curvecheck.core.blocks import row_blocks
from curvecheck.core.types import Array
from curvecheck.curves.basis import grid, on_even_grid
from curvecheck.curves.search import regions_above
from curvecheck.significance.bands.laws import ResampledLaw, extremes
from curvecheck.significance.bands.scan import band_curves, statistic_curves
from curvecheck.significance.means.groups import Groups
from curvecheck.significance.means.hotelling import difference
from curvecheck.significance.means.settings import Band, Evidence, Settings
from curvecheck.significance.means.skewness import SKEW_LEVEL
from curvecheck.significance.resampling.draws import (
    Draws,
    relabellings,
    resampled_pvalue,
    rotations,
    sign_flips,
)

# Fewer rows have under 128 sign patterns. Rotations give finer p-values, but assume normal rows.
_LEAST_ROWS_TO_FLIP = 8
# So few rows seldom prove their skew, and the guard against it costs little power.
_SUSPECTED_SKEW = 0.25
_LEAST_SHARE_OF_OTHERS = 0.02


@dataclass(frozen=True)
class _Design:
    """``weights`` turns draws into contrasts (B, g, m) of the m ``rows``, shaped (m, c, d)."""

    name: str
    rows: Array
    draws: Draws
    weights: Callable[[Array], Array]
    observed: Array
    df_ratio: float
    leaves_own_row_out: bool = False
    needs_guard: bool = False
    rotates: bool = False
    shuffles: bool = False


def few_rows_test(samples: Groups, settings: Settings, with_band: bool, skew: float) -> Evidence:
    """``skew`` is the p-value for the columns' skew."""
    shuffles = settings.equal_cov and len(samples.sizes) > 1
    design = _shuffled(samples, settings) if shuffles else _flipped(samples, settings, skew)
    m = len(design.rows)
    scaled = _scaled(design).reshape(m, -1)
    gram = m * scaled @ scaled.T
    if design.leaves_own_row_out:
        np.fill_diagonal(gram, 0)

    def total(weights: Array) -> Array:
        flat = weights.reshape(-1, m)
        return np.asarray(((flat @ gram) * flat).reshape(len(weights), -1).sum(axis=1))

    d = len(samples.columns)
    t = grid(d)
    curves = on_even_grid(design.rows, len(t)) if with_band else design.rows[..., :0]
    totals = (curves**2).sum(axis=(0, 1))
    shares = (curves / np.sqrt(as_divisor(totals))).reshape(m, -1)

    def explained(weights: Array) -> Array:
        """The share of the rows' sum of squares that the contrasts explain, at each t."""
        sums = (weights.reshape(-1, m) @ shares).reshape(len(weights), -1, len(t))
        return np.asarray(np.einsum("bct,bct->bt", sums, sums))

    def size(share: Array) -> Array:
        return np.asarray(np.sqrt(design.df_ratio * share / np.maximum(1 - share, 1e-15)))

    def measure(batch: Array, rng: np.random.Generator) -> tuple[Array, list[Array]]:
        weights = design.weights(batch)
        parts = row_blocks(len(weights), shares.shape[1] * weights.shape[1]) if with_band else []
        return total(weights), [size(extremes(explained(weights[part]), rng)) for part in parts]

    null, peaks = zip(
        *design.draws.map(measure, 4 * m * len(samples.sizes), settings.rng), strict=True
    )
    observed = design.weights(design.observed[None])
    statistic = float(total(observed)[0])
    band = None
    if with_band:
        law = ResampledLaw.of([part for parts in peaks for part in parts])
        residual = totals * np.maximum(1 - explained(observed)[0], 0)
        band = _band(samples, settings, design, t, size(explained(observed)[0]), residual, law)
    pvalue = float(resampled_pvalue(np.sort(np.concatenate(null)), statistic))
    method = f"sum of squared standardised differences, by {design.draws.describe(design.name)}"
    if design.needs_guard:
        pvalue = max(pvalue, _agreement_pvalue(design.rows))
        method += " and a t-test of products of rows, which allows for skew"
    return Evidence(
        statistic,
        pvalue,
        method,
        n_resamples=design.draws.count,
        assumes_normal_rows=design.rotates,
        band=band,
    )


def _shuffled(samples: Groups, settings: Settings) -> _Design:
    sizes, groups = samples.sizes, np.arange(len(samples.sizes))
    return _Design(
        name="permutation",
        shuffles=True,
        rows=np.concatenate(samples.all_rows)[:, None],
        draws=relabellings(sizes.tolist(), settings.n_resamples, settings.rng),
        weights=lambda labels: (labels[:, None] == groups[:, None]) / np.sqrt(sizes)[:, None],
        observed=np.repeat(groups, sizes),
        df_ratio=samples.residual_df / (len(sizes) - 1),
    )


def _flipped(samples: Groups, settings: Settings, skew: float) -> _Design:
    """Scheffé's (1943) rows: as many as the smallest group has, with the mean difference as
    their mean, and independent whatever the groups' covariances."""
    sizes, m = samples.sizes, int(samples.sizes.min())
    rows = np.stack(
        [
            mean + np.sqrt(m / len(group)) * (group[:m] - group[:m].mean(axis=0))
            for mean, group in zip(samples.means, samples.all_rows, strict=True)
        ],
        axis=1,
    )
    if len(sizes) <= 2:
        rows = difference(rows)[:, None]
    else:
        rows = (rows - (sizes @ rows)[:, None] / sizes.sum()) * np.sqrt(sizes)[:, None]
    flips, count = m >= _LEAST_ROWS_TO_FLIP, settings.n_resamples
    return _Design(
        name="permutation of signs" if flips else "random rotation",
        rows=rows,
        draws=sign_flips(m, count, settings.rng) if flips else rotations(m, count),
        weights=lambda signs: signs[:, None] / np.sqrt(m),
        observed=np.ones(m),
        df_ratio=m - 1,
        rotates=not flips,
        leaves_own_row_out=flips and skew < SKEW_LEVEL,
        needs_guard=not flips and m > 2 and skew < _SUSPECTED_SKEW,
    )


def _scaled(design: _Design) -> Array:
    """Columns over their root sum of squares, which no draw changes.

    Under skew a row's share of that sum is tied to its sign, which biases every column the same
    way. So skewed rows are each scaled by the other rows' squares.
    """
    own = (design.rows**2).sum(axis=1, keepdims=True)
    total = own.sum(axis=0)
    total = np.where(total > 1e-24, total, 1)
    divisor = np.maximum(total - own, 1e-3 * total) if design.leaves_own_row_out else total
    return np.asarray(design.rows * np.sqrt(total) / divisor)


def _agreement_pvalue(rows: Array) -> float:
    """Whether the rows point the same way, by a t-test of their products in pairs.

    Under the null those are uncorrelated with mean zero, however skewed the rows (Li 2022,
    arXiv:2203.08786). Each pair is scaled by the other rows, so that the scaling adds no bias.
    """
    first, second = np.triu_indices(len(rows), 1)
    own = (rows**2).sum(axis=1)
    total = np.where(own.sum(axis=0) > 1e-24, own.sum(axis=0), 1)
    others = np.maximum(total - own[first] - own[second], _LEAST_SHARE_OF_OTHERS * total)
    products = ((rows[first] * rows[second]).sum(axis=1) / others).sum(axis=1)
    t = ratio(products.mean(), products.std(ddof=1) / np.sqrt(len(products)))
    return float(special.stdtr(len(products) - 1, -t))


def _band(
    samples: Groups,
    settings: Settings,
    design: _Design,
    t: Array,
    size: Array,
    residual: Array,
    law: ResampledLaw,
) -> Band:
    critical = law.critical(settings.alpha)
    if len(samples.sizes) > 2:
        curves = statistic_curves(t, size**2, size, law)
    else:
        weight = (1 / samples.sizes).sum() if design.shuffles else 1 / len(design.rows)
        error = np.sqrt(residual / design.df_ratio * weight)
        curves = band_curves(
            t, on_even_grid(difference(samples.means), len(t)), error, law, critical
        )
    regions = regions_above(lambda at: np.interp(at, t, size), t, size, critical)
    return Band(curves, regions, critical, design.name)
