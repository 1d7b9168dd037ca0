"""``covariance_test``: whether groups share one covariance matrix."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import special

from curvecheck.core.errors import CurvecheckError, Option
from curvecheck.core.memory import check_fits
from curvecheck.core.options import check_choice, check_count, check_probability
from curvecheck.core.result import Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.types import Array, Name, NanPolicy, Seed, TableLike
from curvecheck.core.words import join, names, p_equals
from curvecheck.curves.basis import basis_matrix, grid, variance_along
from curvecheck.drawing import marks, style
from curvecheck.significance.assumptions.box_m import box_chi2
from curvecheck.significance.model.gather import check_sizes, gather
from curvecheck.significance.model.groups import Groups
from curvecheck.significance.model.residual_space import ResidualSpace, residual_space
from curvecheck.significance.resampling.draws import relabellings, resampled_pvalue
from curvecheck.summaries.sampling import profile_groups, sample_groups
from curvecheck.tables.chunks import Source, read_source
from curvecheck.tables.columns import level_text

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_SHUFFLED_ROWS = 6000
_FIRST_LOOK, _UNREMARKABLE = 199, 0.2


@result_class
class CovarianceResult(Result):
    """The outcome of ``covariance_test``.

    Attributes
    ----------
    statistic, df, pvalue_chi2
        Box's χ² statistic, and its p-value for normal data.
    spreads
        Each column's standard deviation in each group, in its own units; most unequal first.
    curves
        ``spread``: the standard deviation of each group's curves, on standardised columns.
    """

    statistic: float
    df: int
    pvalue: float
    pvalue_chi2: float
    method: str
    alpha: float
    groups: dict[Any, int]
    spreads: pd.DataFrame
    curves: xr.Dataset

    def _summary(self) -> Summary:
        claim = "The" if self.pvalue <= self.alpha else "No evidence that the"
        sizes = join(f"{n:,}" for n in self.groups.values())
        return Summary(
            f"{claim} covariances of {names(self.groups, 4)} differ ({p_equals(self.pvalue)}).",
            tables={"Standard deviations, most unequal first": self.spreads.iloc[:8, :6]},
            method=[f"Method: {self.method}; {sizes} rows."],
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """Each group's spread along the curve; equal covariances would give one line."""
        ax = style.axes(ax)
        t, spreads = self.curves["t"].values, self.curves["spread"].values
        style.legend(ax, marks.group_lines(ax, t, spreads, self.groups))
        style.t_axis(ax)
        style.title(ax, self._summary().verdict)
        ax.set(ylabel="standard deviation of the curves", ylim=(0, None))
        return ax


def covariance_test(
    data: TableLike,
    *,
    by: Any,
    method: str = "auto",
    alpha: float = 0.05,
    n_resamples: int = 1999,
    rng: Seed = 0,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> CovarianceResult:
    """Test whether the groups have one covariance matrix, by Box's M.

    M = Σ (nᵢ − 1)(log det S − log det Sᵢ), where S pools the groups' covariances Sᵢ.

    Parameters
    ----------
    data, by
        A table, and its group column or one label for each row.
    method
        ``"parametric"`` takes the χ² p-value, which holds only for normal data: heavy tails alone
        make it reject. ``"permutation"`` shuffles the rows' deviations from their group means
        instead. ``"auto"`` is the permutation test, stopped after 199 shuffles if p is then above
        0.2. When no shuffle is as extreme as the data, it reports the χ² p-value if that is smaller
        still.
    alpha
        The level of the test: how often it may reject when the null hypothesis is true.
    n_resamples, rng
        The number of shuffles, and their seed.
    columns, id, nan_policy
        Which columns to use; the row-label column; whether to ``"raise"`` on incomplete rows or
        ``"omit"`` them.

    Returns
    -------
    CovarianceResult
        The verdict, and each column's standard deviation in each group.

    References
    ----------
    Box (1949), Biometrika 36, 317-346.

    Examples
    --------
    >>> import curvecheck as cc
    >>> round(cc.covariance_test(cc.datasets.iris(), by="Species").statistic, 3)
    140.943
    """
    check_choice("method", method, ("auto", "parametric", "permutation"))
    check_probability("alpha", alpha)
    check_count("n_resamples", n_resamples)
    if by is None:
        raise CurvecheckError("covariance_test needs by= with a group column or labels.")
    source = read_source(data, columns=columns, by=by, id=id, nan_policy=nan_policy)
    samples, left_out = gather({None: source}, None)
    check_sizes(samples.counts, equal_cov=False)
    space = residual_space(samples.pooled_root, samples.residual_df, samples.means)
    if not space.rank or samples.sizes.min() <= space.rank:
        short = [label for label, n in samples.counts.items() if n <= space.rank]
        raise CurvecheckError(
            f"Box's M needs columns that vary, and at least {len(samples.columns) + 1} rows in "
            f"each group{(short and ', which is not so for ' + names(short)) or ''}."
        )
    statistic, df = box_chi2(samples.covariances(space.whiten), samples.sizes)
    pvalue = pvalue_chi2 = float(special.chdtrc(df, statistic))
    described = "Box's M, χ² approximation"
    if method != "parametric":
        stream, residuals = np.random.default_rng(rng), _residuals(source, samples, space)
        hasty = [_FIRST_LOOK] if method == "auto" and n_resamples > 2 * _FIRST_LOOK else []
        for count in (*hasty, n_resamples):
            null, how = _shuffled(residuals, count, stream)
            pvalue, described = float(resampled_pvalue(null, statistic)), f"Box's M, by {how}"
            if pvalue > max(_UNREMARKABLE, 2 * alpha):
                break
        if method == "auto" and null[-1] < statistic and pvalue_chi2 < pvalue <= alpha / 10:
            pvalue = pvalue_chi2
            described += "; none was as extreme, so the χ² p-value is shown"

    labels = np.array(list(samples.shapes), dtype=object)
    covariances = samples.covariances(np.eye(len(samples.columns)))
    spreads = np.sqrt(np.einsum("gii->gi", covariances))
    order = np.argsort(spreads.min(axis=0) / np.maximum(spreads.max(axis=0), 1e-300), kind="stable")
    t = grid(len(samples.columns))
    basis = basis_matrix(t, len(samples.columns))
    along = np.sqrt([variance_along(basis, covariance) for covariance in covariances])
    index = pd.Index(samples.columns, name="column")
    return CovarianceResult(
        statistic=float(statistic),
        df=df,
        pvalue=pvalue,
        pvalue_chi2=pvalue_chi2,
        method=described,
        alpha=alpha,
        groups=samples.counts,
        spreads=pd.DataFrame((spreads * samples.spread).T, index, labels).iloc[order],
        curves=xr.Dataset({"spread": (("group", "t"), along)}, {"group": labels, "t": t}),
        **left_out,
    )


def _residuals(source: Source, samples: Groups, space: ResidualSpace) -> list[Array]:
    """Whitened, by group. The null law settles as groups grow, so large ones are sampled."""
    most = max(_MOST_SHUFFLED_ROWS // len(samples.sizes), 30 * space.rank)
    taken = sample_groups(source, *profile_groups(source), most)
    residuals = []
    for label, shape in samples.shapes.items():
        n = shape.moments.n
        rows = taken[level_text(label)].shuffled().rows.values
        deviations = (rows - shape.moments.mean * samples.unit) / samples.spread
        residuals.append(deviations @ space.whiten * np.sqrt(n / (n - 1)))
    return residuals


def _shuffled(groups: list[Array], n_resamples: int, rng: np.random.Generator) -> tuple[Array, str]:
    """The sorted null distribution, and how it was drawn."""
    rows, sizes = np.concatenate(groups), np.array(list(map(len, groups)))
    n, d = rows.shape
    first, second = np.triu_indices(d)
    check_fits((3 * n, len(first)), "Resampling", "Pass ", Option("method", "parametric"), ".")
    features = np.hstack([rows, rows[:, first] * rows[:, second]])
    total, places = features.sum(axis=0), np.empty((d, d), np.intp)
    places[first, second] = places[second, first] = d + np.arange(len(first))

    def statistics(labels: Array, _: np.random.Generator) -> Array:
        each = [(labels == group).astype(np.float64) @ features for group in range(len(sizes) - 1)]
        sums, counts = np.stack([*each, total - np.sum(each, axis=0)], 1), sizes[:, None, None]
        scatter = sums[..., places] - sums[..., :d, None] * sums[..., None, :d] / counts
        with np.errstate(invalid="ignore"):
            return np.nan_to_num(box_chi2(scatter / (counts - 1), sizes)[0], nan=np.inf)

    draws = relabellings(sizes.tolist(), n_resamples, rng)
    null = np.concatenate(draws.map(statistics, n + len(sizes) * d * d, rng))
    return np.sort(null), draws.describe("permutation")
