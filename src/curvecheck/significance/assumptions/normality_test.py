"""``normality_test``: Mardia's skewness and kurtosis, and the Henze-Zirkler test."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from scipy import special

from curvecheck.core.algebra import squared_norms
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.options import check_probability
from curvecheck.core.result import Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.core.words import count, join, p_equals, quote
from curvecheck.drawing import style
from curvecheck.significance.assumptions.normality_statistics import (
    classical_mardia,
    mardia_moments,
    normality_pvalues,
    whitened,
)
from curvecheck.tables.read import read_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_TESTS = ("Mardia skewness", "Mardia kurtosis", "Henze-Zirkler")
_MOST_POINTS = 2000


@result_class
class NormalityResult(Result):
    """The outcome of ``normality_test``.

    Attributes
    ----------
    pvalue
        The least p-value of ``tests``, times their number; ``statistic`` is that test's.
    tests
        By test (and ``group``): Mardia's b₁ and b₂ with divisor n, Henze and Zirkler's statistic,
        and their p-values.
    mardia
        By group, the textbook large-sample figures with divisor n − 1, as R's ``psych::mardia``
        gives them. Their p-values are poor in small samples, and do not enter the verdict.
    """

    statistic: float
    pvalue: float
    method: str
    alpha: float
    tests: pd.DataFrame
    mardia: pd.DataFrame
    _distances: dict[Any, tuple[Array, int]]

    def _summary(self) -> Summary:
        if self.pvalue <= self.alpha:
            verdict = f"The rows are not multivariate normal ({p_equals(self.pvalue)})."
        else:
            verdict = f"No evidence against multivariate normality ({p_equals(self.pvalue)})."
        sizes = join(f"{len(distances):,}" for distances, _ in self._distances.values())
        tables = {"Tests, unadjusted": self.tests.sort_values("pvalue")[:9]}
        return Summary(verdict, tables=tables, method=[f"Method: {self.method}; {sizes} rows."])

    def plot(self, ax: Axes | None = None) -> Axes:
        """Squared Mahalanobis distances against what normal rows would give."""
        ax = style.axes(ax, size=(6, 5.5))
        entries: list[Any] = [(ax.axline((0, 0), slope=1, color=style.GREY), "normal rows")]
        for place, (label, (distances, d)) in enumerate(self._distances.items()):
            n = len(distances)
            ranks = np.unique(n - np.geomspace(1, n, _MOST_POINTS).round().astype(int))
            quantiles = special.betaincinv(d / 2, (n - d - 1) / 2, (ranks + 0.5) / n)
            (points,) = ax.plot(
                (n - 1) * quantiles, np.sort(distances)[ranks], ".", color=style.colour(place)
            )
            entries.append((points, label))
        ax.set(xlabel="expected squared distance", ylabel="observed squared distance")
        style.legend(ax, entries)
        style.title(ax, self._summary().verdict)
        return ax


def normality_test(
    data: TableLike,
    *,
    by: Any = None,
    alpha: float = 0.05,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> NormalityResult:
    """Test whether the rows, or those of every group, are multivariate normal.

    Mardia's skewness and kurtosis and the Henze-Zirkler test are combined by Bonferroni's rule. The
    three statistics ignore the mean and covariance, so for small tables their p-values are
    simulated. Henze-Zirkler takes time n², so it uses at most 4,000 rows. Constant and redundant
    columns drop out. Large real tables are hardly ever exactly normal: look at the plot.

    Parameters
    ----------
    data, by
        A table, and optionally its group column or one label for each row.
    alpha
        The level of the test: how often it may reject when the null hypothesis is true.
    columns, id, nan_policy
        Which columns to use; the row-label column; whether to ``"raise"`` on incomplete rows or
        ``"omit"`` them.

    Returns
    -------
    NormalityResult
        The verdict, and the three tests in ``tests``. Its plot compares distances with χ².

    References
    ----------
    Mardia (1970), Biometrika 57, 519-530. Henze and Zirkler (1990), Communications in
    Statistics 19, 3595-3617.

    Examples
    --------
    >>> import curvecheck as cc
    >>> cc.normality_test(cc.datasets.iris()).pvalue < 0.001
    True
    """
    check_probability("alpha", alpha)
    table = read_table(data, columns=columns, by=by, id=id, nan_policy=nan_policy)
    groups = {"all rows": slice(None)} if table.groups is None else table.group_rows()
    tests, classical, distances = [], {}, {}
    for label, members in groups.items():
        values = table.values[members]
        rows = whitened(values)
        n, d = rows.shape
        if not d or n < d + 4:
            where = "data" if by is None else f"Group {quote(label)}"
            raise CurvecheckError(
                f"{where} has {count(n, 'row')} and {count(values.shape[1], 'column')}; a test of "
                f"normality needs columns that vary and at least {values.shape[1] + 4} rows."
            )
        moments = mardia_moments(rows)
        outcomes = zip(_TESTS, normality_pvalues(rows, moments), strict=True)
        tests += [(name, label, *outcome) for name, outcome in outcomes]
        classical[label] = classical_mardia(*moments, n, d)
        distances[label] = squared_norms(rows), d
    frame = pd.DataFrame(tests, columns=["test", "group", "statistic", "pvalue"]).set_index("test")
    worst = frame.iloc[frame["pvalue"].argmin()]
    return NormalityResult(
        statistic=float(worst["statistic"]),
        pvalue=min(1.0, float(worst["pvalue"]) * int(frame["pvalue"].count())),
        method="Mardia's and Henze-Zirkler tests, combined by Bonferroni's rule",
        alpha=alpha,
        tests=frame.drop(columns="group") if by is None else frame,
        mardia=pd.DataFrame.from_dict(classical, orient="index").rename_axis("group"),
        _distances=distances,
        **table.left_out,
    )
