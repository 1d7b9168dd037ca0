"""The sandwich: a row between two others has its curve between theirs."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from curvecheck.core.algebra import EPSILON
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.result import result_class
from curvecheck.core.summary import Summary
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.curves.basis import basis_matrix
from curvecheck.curves.search import refine_peaks
from curvecheck.drawing import marks, style
from curvecheck.properties.result import PropertyCheck, errors_over, judge
from curvecheck.properties.subject import read_subject

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@result_class
class SandwichCheck(PropertyCheck):
    """A ``PropertyCheck`` with the three ``curves``, and whether y is ``on_segment``."""

    on_segment: bool
    curves: xr.DataArray

    def _summary(self) -> Summary:
        if self.on_segment:
            rows = "y is on the segment from x to z" + (
                "." if self else ", so the curves are wrong."
            )
        else:
            caveat = ": lying between does not imply it." if self else "."
            rows = f"y is not on the segment from x to z{caveat}"
        summary = super()._summary()
        return replace(summary, findings=[*summary.findings, rows])

    def plot(self, ax: Axes | None = None) -> Axes:
        """The middle curve against the space between the outer two."""
        ax = style.axes(ax)
        t, (x, y, z) = self.curves["t"].values, self.curves.values
        between = marks.band(ax, t, x, z, style.BLUE)
        ax.plot(t, x, t, z, color=style.BLUE, linewidth=1)
        entries = [(between, "between x and z"), (ax.plot(t, y, color=style.INK)[0], "y")]
        outside = ~(self.errors["error"] <= self.errors["tolerance"]).values
        if outside.any():
            entries.append((ax.plot(t[outside], y[outside], ".", color=style.RED)[0], "y outside"))
        style.legend(ax, entries)
        style.t_axis(ax, t[0], t[-1])
        style.title(ax, f"Sandwich {'holds' if self.passed else 'fails'}")
        ax.set_ylabel("f(t)")
        return ax


def check_sandwich(
    data: TableLike,
    curves: Any = None,
    *,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> SandwichCheck:
    """Check that, of three rows x, y and z, the curve of y is between the others at every t.

    That must hold when y is on the segment from x to z. The converse is false, so the result also
    reports ``on_segment``. Supplied curves are judged on their grid; without them, the search
    covers all of t.

    Parameters
    ----------
    data
        A table of three rows: x, y and z, in that order.
    curves, columns, id, nan_policy
        As for ``check_mean_identity``.

    Returns
    -------
    SandwichCheck
        Truthy if y's curve never leaves the space between the other two.

    References
    ----------
    Andrews (1972), Biometrics 28, 125-136.

    Examples
    --------
    >>> import curvecheck as cc
    >>> check = cc.check_sandwich([[-1, 0, 0], [0, 0.5, 0], [1, 0, 0]])
    >>> check.passed, check.on_segment
    (True, False)
    """
    subject = read_subject(data, curves, columns, id, nan_policy)
    if len(subject.table) != 3:
        raise CurvecheckError(
            f"The sandwich needs exactly three rows, x, y and z; got {len(subject.table):,}."
        )
    t, values, rows = subject.supplied.t, subject.curves, subject.coefficients
    if curves is None:
        # Where the outer curves cross, y can stick out between two points of any grid.
        def curves_at(t: Array) -> Array:
            return np.asarray(rows @ basis_matrix(t, rows.shape[1]))

        t = np.union1d(
            t, refine_peaks(lambda t: _overshoot(curves_at(t)), t, _overshoot(values), 16)
        )
        values = curves_at(t)
    with np.errstate(invalid="ignore"):
        error = np.where(np.isfinite(values).all(axis=0), np.maximum(_overshoot(values), 0), np.nan)
    stored = 4 * subject.supplied.value_epsilon * np.abs(np.nan_to_num(values)).max(axis=0)
    return SandwichCheck(
        name="Sandwich",
        statement="the curve of y should lie between those of x and z at every t",
        on_segment=_on_segment(subject.table.values),
        curves=xr.DataArray(values, {**subject.table.row_coords(), "t": t}, ("obs", "t")),
        **judge(subject, errors_over(t, error, subject.rounding.sum() + stored)),
    )


def _overshoot(curves: Array) -> Array:
    x, y, z = curves
    return np.asarray(np.maximum(np.minimum(x, z) - y, y - np.maximum(x, z)))


def _on_segment(rows: Array) -> bool:
    """To within the rounding of each column at its own size."""
    size = np.maximum(np.abs(rows).max(axis=0), np.finfo(float).tiny)
    x, y, z = rows / size
    length = (z - x) @ (z - x)
    share = np.clip((y - x) @ (z - x) / length, 0, 1) if length else 0
    return bool(np.linalg.norm(y - x - share * (z - x)) <= 8 * EPSILON * np.sqrt(len(x)))
