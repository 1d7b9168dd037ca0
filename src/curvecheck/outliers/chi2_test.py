"""``chi2_test``: every row against a known mean and covariance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr
from scipy import special

from curvecheck.core.algebra import squared_norms
from curvecheck.core.options import check_probability
from curvecheck.core.result import Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.core.whitening import full_whitener
from curvecheck.core.words import count, number, percent
from curvecheck.curves.basis import basis_matrix, grid, variance_along
from curvecheck.drawing import marks, style
from curvecheck.tables.parameters import as_one_row, read_covariance, read_vector
from curvecheck.tables.read import read_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_DRAWN = 300


@result_class
class Chi2Result(Result):
    """The outcome of ``chi2_test``.

    Attributes
    ----------
    rows
        Over ``obs``: ``score`` (D², also ``statistic``), ``pvalue`` and ``outlier`` (p ≤ alpha).
    envelope
        Over ``t``: the ``mean`` curve; the half-widths ``exact`` and ``constant``; and their
        limits ``lower``, ``upper``, ``constant_lower`` and ``constant_upper``.
    critical_value
        The upper alpha point of χ² with ``df`` degrees of freedom.
    """

    rows: xr.Dataset
    envelope: xr.Dataset
    critical_value: float
    df: int
    alpha: float
    method: str
    _values: Array

    @property
    def statistic(self) -> xr.DataArray:
        return self.rows["score"]

    @property
    def pvalue(self) -> xr.DataArray:
        return self.rows["pvalue"]

    def _summary(self) -> Summary:
        n, beyond = self.rows.sizes["obs"], int(self.rows["outlier"].sum())
        worst = self.rows.isel(obs=np.argsort(-self.statistic.values, kind="stable")[:5])
        return Summary(
            f"{beyond:,} of {count(n, 'row')} beyond the χ² bound of {self.critical_value:.4g}; "
            f"chance alone would give about {number(self.alpha * n)}.",
            tables={"Highest scores": worst.to_dataframe().rename_axis("row")},
            method=[f"Method: {self.method}. The {percent(self.alpha)} level holds for each row."],
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """The curves, as differences from the mean curve, against both envelopes."""
        ax = style.axes(ax)
        t, exact, constant = (self.envelope[name].values for name in ("t", "exact", "constant"))
        basis, entries = basis_matrix(t, self.df), []
        order = np.argsort(-self.statistic.values, kind="stable")
        beyond = self.rows["outlier"].values[order]
        for rows, color, label in (
            (order[~beyond], style.GREY, "within the bound"),
            (order[beyond], style.RED, "beyond the bound"),
        ):
            drawn = rows[:: len(rows) // _MOST_DRAWN + 1]
            marks.bundle(ax, t, self._values[drawn] @ basis, color)
            share = f"{len(drawn):,} drawn of " if len(drawn) < len(rows) else ""
            entries.append((marks.line_key(color), f"{label} ({share}{len(rows):,})"))
        for width, dash, name in ((exact, "solid", "exact"), (constant, "dashed", "constant")):
            lines = ax.plot(t, width, t, -width, color=style.BLUE, linestyle=dash)
            entries.append((lines[0], f"{name} {percent(1 - self.alpha)} envelope"))
        style.legend(ax, entries)
        style.t_axis(ax, t.min(), t.max())
        style.title(ax, "D² decides; a row beyond the bound can still stay inside the envelope")
        ax.set_ylabel("f(t) − mean curve")
        return ax


def chi2_test(
    data: TableLike,
    mean: Any,
    *,
    sigma: Any = None,
    cov: Any = None,
    alpha: float = 0.05,
    t: Any = None,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> Chi2Result:
    """Test each row against a normal distribution whose mean and covariance are known.

    D² = (x − μ)'Σ⁻¹(x − μ) is χ² with d degrees of freedom. A row with D² ≤ c keeps its whole curve
    within √(c · Var f(t)) of the mean curve: the exact envelope. The constant one puts λ(d + 1)/2
    for the variance, λ being Σ's largest eigenvalue (σ², with ``sigma``).

    The converse fails: a clear outlier can stay inside the envelope, so D² decides. P-values are
    not adjusted for the number of rows. If μ and Σ come from the data, use ``find_outliers``.

    Parameters
    ----------
    data
        A table of the rows to test.
    mean
        μ: one number, or one for each column.
    sigma, cov
        Give one: the standard deviation of uncorrelated columns (one number, or one for each), or
        the covariance matrix Σ.
    alpha
        The chance that each row of that distribution is flagged.
    t
        Where to evaluate the envelopes.
    columns, id, nan_policy
        Which columns to use; the row-label column; whether to ``"raise"`` on incomplete rows or
        ``"omit"`` them.

    Returns
    -------
    Chi2Result
        Each row's D², p-value and flag in ``rows``, and both envelopes in ``envelope``.

    References
    ----------
    Mahalanobis (1936), Proceedings of the National Institute of Sciences of India 2, 49-55. Andrews
    (1972), Biometrics 28, 125-136.

    Examples
    --------
    >>> import curvecheck as cc
    >>> result = cc.chi2_test([[0.5, 1, 0], [0, 4, 3]], [0, 0, 0], sigma=1)
    >>> result.rows["outlier"].values
    array([False,  True])
    """
    check_probability("alpha", alpha)
    table = read_table(as_one_row(data), columns=columns, id=id, nan_policy=nan_policy)
    d = len(table.columns)
    location = read_vector(mean, table.layout, "mean")
    covariance = read_covariance(sigma, cov, table.layout)
    spread = np.sqrt(np.diag(covariance))
    whitener = full_whitener(covariance / spread / spread[:, None])[1] / spread[:, None]
    deviations = table.values - location
    score = squared_norms(deviations @ whitener)
    pvalue, critical = special.chdtrc(d, score), float(special.chdtri(d, alpha))
    rows = {"score": score, "pvalue": pvalue, "outlier": pvalue <= alpha}

    t = grid(d, t)
    basis = basis_matrix(t, d)
    middle, exact = location @ basis, np.sqrt(critical * variance_along(basis, covariance))
    constant = np.full(len(t), np.sqrt(critical * np.linalg.eigvalsh(covariance)[-1] * (d + 1) / 2))
    envelope = {
        "mean": middle,
        "exact": exact,
        "constant": constant,
        "lower": middle - exact,
        "upper": middle + exact,
        "constant_lower": middle - constant,
        "constant_upper": middle + constant,
    }
    return Chi2Result(
        rows=xr.Dataset({name: ("obs", v) for name, v in rows.items()}, table.row_coords()),
        envelope=xr.Dataset({name: ("t", v) for name, v in envelope.items()}, {"t": t}),
        critical_value=critical,
        df=d,
        alpha=alpha,
        method=f"χ² test with known mean and covariance, {d} degrees of freedom",
        _values=deviations,
        **table.left_out,
    )
