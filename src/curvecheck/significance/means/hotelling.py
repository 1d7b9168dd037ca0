"""Hotelling's T² and its relatives, with their F approximations. Leading axes hold batches."""

from typing import NamedTuple

import numpy as np
from scipy import special

from curvecheck.core.algebra import as_divisor
from curvecheck.core.types import Array
from curvecheck.significance.model.sandwich import Noise
from curvecheck.significance.model.term import f_ratios


class FTest(NamedTuple):
    statistic: Array
    ratio: Array
    df1: Array
    df2: Array

    @property
    def pvalue(self) -> Array:
        return np.asarray(special.fdtrc(self.df1, self.df2, self.ratio))


class TSquared(NamedTuple):
    """tr(H G⁻¹) over the ``rank`` directions that vary, with the degrees of freedom of H and G."""

    statistic: Array
    rank: Array
    q: int
    contrast_df: Array
    error_df: Array
    whiten: Array
    is_separated: Array
    """Whether there is an effect in a direction without noise."""

    @classmethod
    def of(cls, effects: Array, noise: Noise) -> "TSquared":
        """In coordinates where the pooled covariance is the identity."""
        variances, axes = np.linalg.eigh(noise.parts.sum(axis=-3))
        varies = variances > 1e-11 * variances.max(axis=-1, initial=1e-11, keepdims=True)
        scale = varies / np.sqrt(np.where(varies, variances, 1))
        whiten, rank = axes * scale[..., None, :], varies.sum(axis=-1)
        along = ((effects @ axes) ** 2).sum(axis=-2)
        flat = (along * ~varies).sum(axis=-1)
        contrast_df, error_df = noise.joint_df(whiten, rank)
        return cls(
            statistic=(along * scale**2).sum(axis=-1),
            rank=rank,
            q=noise.q,
            contrast_df=contrast_df,
            error_df=np.maximum(error_df, rank),
            whiten=whiten,
            is_separated=flat > 1e-10 * np.maximum(along.sum(axis=-1), 1),
        )

    def f_test(self) -> FTest:
        """McKeon's (1974) F for the Lawley-Hotelling trace; exact for one contrast or column."""
        d, h, e = np.maximum(self.rank, 1), self.contrast_df, self.error_df
        trace, df1, s = self.statistic / self.q * h / e, d * h, np.minimum(d, h)
        has_variance = e > d + 3
        below = (e - d - 3) * (e - d)
        matched = 4 + (df1 + 2) * below / as_divisor((e + h - d - 1) * (e - 1) - below)
        # With fewer rows the trace has no variance to match (Pillai and Samson 1959).
        df2 = np.where(has_variance, matched, np.maximum(s * (e - d - 1) + 2, 1))
        scale = np.where(has_variance, (df2 - 2) / as_divisor(e - d - 1), s)
        return FTest(self.statistic, trace * df2 / (df1 * scale), df1, df2)


def t_squared(effects: Array, noise: Array) -> Array:
    """tr(H G⁻¹) from G itself, in coordinates where the total covariance is the identity."""
    ridged = noise + 1e-10 * np.eye(noise.shape[-1])
    columns = np.swapaxes(effects, -1, -2)
    return np.asarray((columns * np.linalg.solve(ridged, columns)).sum(axis=(-2, -1)))


def pillai(effects: Array, noise: Array, residual_df: float) -> Array:
    """tr(H (H + E)⁻¹), where ``noise`` is the pooled covariance."""
    between = np.swapaxes(effects, -1, -2) @ effects
    total = between + residual_df * (noise + 1e-13 * np.eye(noise.shape[-1]))
    return np.asarray(np.einsum("...ii", np.linalg.solve(total, between)))


def pillai_test(trace: Array, d: int, q: int, residual_df: int) -> FTest:
    s = min(d, q)
    df1, df2 = np.asarray(float(d * q)), np.asarray(float(s * (residual_df - d + s)))
    return FTest(trace, df2 / df1 * trace / np.maximum(s - trace, 1e-300), df1, df2)


def trace_ratio(effects: Array, variances: Array) -> Array:
    """tr(H)/(q tr(G)), which inverts nothing: Dempster's (1958) or the ANOVA-type statistic."""
    total = np.sqrt((effects**2).sum(axis=-1, keepdims=True))
    return np.asarray(f_ratios(total, variances.sum(axis=-1, keepdims=True))[..., 0])


def trace_ratio_test(effects: Array, noise: Noise, n_independent: float) -> FTest:
    """Box's approximation on standardised columns, worth ``n_independent`` uncorrelated ones."""
    total = (effects**2).sum(axis=-2) + noise.design_df[..., None] * noise.variances
    scale = 1 / as_divisor(total)
    ratio = trace_ratio(effects * np.sqrt(scale)[..., None, :], noise.variances * scale)
    df1, df2 = (1 / (1 / df).mean(axis=-1) for df in noise.column_df())
    # Each column's share of H in H + E has a beta law, and so, by its variance, has their mean.
    times = (n_independent * (df1 + df2 + 2) - 2) / (df1 + df2)
    return FTest(ratio, ratio, times * df1, times * df2)
