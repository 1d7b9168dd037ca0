"""``z_test``: one observation against a known mean and variance."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import xarray as xr

from curvecheck.core.errors import CurvecheckError
from curvecheck.core.options import check_probability
from curvecheck.core.result import Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.types import Name
from curvecheck.core.words import p_equals, percent
from curvecheck.curves.basis import grid
from curvecheck.drawing import style
from curvecheck.significance.bands.path import Path, covariance_root, trace_path
from curvecheck.significance.bands.plot import draw_band
from curvecheck.significance.bands.retracing import z_law
from curvecheck.significance.bands.scan import (
    Contrast,
    Regions,
    band_curves,
    describe_regions,
    scan,
)
from curvecheck.significance.bands.tube_formula import TubeLaw
from curvecheck.tables.parameters import as_one_row, read_covariance, read_vector
from curvecheck.tables.read import read_table

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@result_class
class ZTestResult(Result):
    """The outcome of ``z_test``.

    Attributes
    ----------
    statistic, t
        z at the one given t, or the largest \\|z\\| along the curve and where it is.
    pvalue
        For that t, or for the whole curve.
    critical_value
        The band is the difference ± this many standard deviations.
    regions
        Stretches ``(start, stop)`` of t where the band excludes zero. One that runs through ±π
        has ``start > stop``.
    curves
        Over ``t``: ``statistic``, ``pvalue``, ``pvalue_adjusted``, ``difference``, ``lower`` and
        ``upper``.
    """

    statistic: float
    pvalue: float
    method: str
    alpha: float
    t: float
    critical_value: float
    regions: Regions
    curves: xr.Dataset

    def _summary(self) -> Summary:
        found = self.pvalue <= self.alpha
        claim = "The curve differs" if found else "No evidence that the curve differs"
        level = f"The {percent(self.alpha)} level holds"
        if self.curves.sizes["t"] == 1:
            return Summary(
                f"{claim} from the mean curve at t = {self.t:.4g} "
                f"(z = {self.statistic:.3g}, {p_equals(self.pvalue)}).",
                method=[f"Method: {self.method}. {level} only if t was chosen beforehand."],
            )
        where = [f"It leaves the band {describe_regions(self.regions)}."] if self.regions else []
        return Summary(
            f"{claim} from the mean curve ({p_equals(self.pvalue)}).",
            [f"Largest |z|: {self.statistic:.3g}, at t = {self.t:.2f}.", *where],
            method=[f"Method: {self.method}. {level} across the whole curve."],
        )

    def plot(self, ax: Axes | None = None) -> Axes:
        """The difference from the mean curve, with its band."""
        ax = style.axes(ax)
        draw_band(ax, self.curves, self.regions, self.alpha, "observation − mean")
        style.title(ax, self._summary().verdict)
        ax.set_ylabel("difference in f(t)")
        return ax


def z_test(
    x: Any,
    mean: Any,
    *,
    sigma: Any = None,
    cov: Any = None,
    t: Any = None,
    alpha: float = 0.05,
    columns: Sequence[Name] | None = None,
) -> ZTestResult:
    r"""Test whether one row x comes from a normal distribution with the given mean.

    z(t) = (f_x(t) − f_mean(t)) / √Var f(t). At one ``t`` chosen beforehand this is the plain
    z-test. Otherwise the p-value is for the largest \|z\| over all t, by the tube formula, and the
    band and regions hold at all t at once; several values of ``t`` only set the output grid.

    A curve sees only some directions, so ``chi2_test`` has more power on the row itself.

    Parameters
    ----------
    x, mean
        The row, and the mean under the null hypothesis: one number, or one for each column.
    sigma, cov
        The variance must be known. Give one: the standard deviation of uncorrelated columns (one
        number, or one for each), or the covariance matrix Σ.
    t
        One value chosen before seeing the row, or a grid.
    alpha
        The level of the test: how often it may reject when the null hypothesis is true.
    columns
        Which columns to use, and in what order.

    Returns
    -------
    ZTestResult
        The statistic and p-value, and the band with the regions of t where it excludes zero.

    References
    ----------
    Hotelling (1939), Tubes and spheres in n-spaces, American Journal of Mathematics 61, 440-460.

    Examples
    --------
    >>> import curvecheck as cc
    >>> round(cc.z_test([0, 0, 3], 0, sigma=1, t=0).statistic, 4)
    2.4495
    >>> round(cc.z_test([0, 0, 3], 0, sigma=1).pvalue, 3)
    0.081
    """
    check_probability("alpha", alpha)
    table = read_table(as_one_row(x), columns=columns, argument="x")
    if len(table) != 1:
        raise CurvecheckError(
            f"z_test takes one observation, but x has {len(table):,} rows. Use chi2_test to "
            "test each row, or mean_test to test their mean."
        )
    d = len(table.columns)
    root = covariance_root(read_covariance(sigma, cov, table.layout))
    contrast = Contrast(table.values[0] - read_vector(mean, table.layout, "mean"), root)
    t = grid(d, t)
    common: dict[str, Any] = {"alpha": alpha, **table.left_out}
    if len(t) == 1:
        plain, at = TubeLaw(Path(t, length=0, rank=1, closeness=1)), float(t[0])
        critical = plain.critical(alpha)
        curves = band_curves(t, *contrast.along(t), plain, critical)
        pvalue = curves["pvalue"].item()
        return ZTestResult(
            statistic=curves["statistic"].item(),
            pvalue=pvalue,
            method="z-test at one t",
            t=at,
            critical_value=critical,
            regions=[(at, at)] if pvalue <= alpha else [],
            curves=curves,
            **common,
        )
    path = trace_path(root)
    law = z_law(path)
    corrected = "" if isinstance(law, TubeLaw) else ", corrected by simulation for a retraced path"
    found = scan(contrast.size, path.t, law, alpha)
    return ZTestResult(
        statistic=found.peak,
        pvalue=found.pvalue,
        method=f"z-test over the whole curve (tube formula{corrected})",
        t=found.peak_t,
        critical_value=found.critical,
        regions=found.regions,
        curves=band_curves(t, *contrast.along(t), law, found.critical),
        **common,
    )
