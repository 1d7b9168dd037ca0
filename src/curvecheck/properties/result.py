"""The result of a property check, and its plot."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import xarray as xr

from curvecheck.core.result import Check, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.types import Array
from curvecheck.core.words import count, join, names
from curvecheck.drawing import marks, style
from curvecheck.properties.subject import Subject

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@result_class
class PropertyCheck(Check):
    """Whether curves have a property, to within floating-point error.

    Attributes
    ----------
    max_error, tolerance
        The error and what rounding can explain, where the first is largest against the second.
    where
        That place: ``{"t": ...}``, or ``{"rows": (..., ...)}`` for a distance.
    errors
        ``error`` and ``tolerance`` over ``t``; for distances, each row's worst over ``obs``.
    unit
        1, except for data beyond 1e±120, which is divided by this power of two first.
    """

    name: str
    statement: str
    max_error: float
    tolerance: float
    where: dict[str, Any]
    errors: xr.Dataset
    n_rows: int
    unit: float

    def _summary(self) -> Summary:
        place = join(
            f"t = {value:.4g}" if key == "t" else f"rows {names(value)}"
            for key, value in self.where.items()
        )
        if np.isfinite(self.max_error):
            finding = (
                f"Worst error {self.max_error:.3g} at {place}, where rounding can explain "
                f"{self.tolerance:.3g} ({count(self.n_rows, 'row')})."
            )
        else:
            finding = f"The curves hold a missing or infinite value at {place}."
        units = [f"Errors are for the data divided by {self.unit:.3g}."] if self.unit != 1 else []
        outcome = "holds" if self.passed else "FAILS"
        return Summary(f"{self.name} {outcome}: {self.statement}.", [finding], method=units)

    def plot(self, ax: Axes | None = None) -> Axes:
        """The error against what rounding can explain."""
        ax = style.axes(ax)
        error, tolerance = self.errors["error"].values, self.errors["tolerance"].values
        if "t" in self.errors.dims:
            x, look = self.errors["t"].values, {}
            style.t_axis(ax, x[0], x[-1])
        else:
            x, look = np.arange(len(error)), {"linestyle": "", "marker": ".", "markersize": 4}
            ax.set_xlabel("row position")
        floor = max(tolerance.min() * 1e-4, float(np.finfo(float).tiny))
        shade = style.BLUE if self.passed else style.RED
        ax.plot(x, np.maximum(error, floor), color=shade, **look)  # type: ignore[arg-type]
        ax.plot(x, np.maximum(tolerance, floor), color=style.GREY, **look)  # type: ignore[arg-type]
        ax.set(yscale="log", ylabel="absolute error")
        style.title(ax, f"{self.name} {'holds' if self.passed else 'fails'}")
        keys = [marks.line_key(color, **look) for color in (shade, style.GREY)]
        style.legend(ax, list(zip(keys, ["error", "what rounding can explain"], strict=True)))
        return ax


def excess(error: Array, tolerance: Array) -> Array:
    """Error over tolerance; infinite where the error is not a number, so that it never passes."""
    with np.errstate(all="ignore"):
        ratio = error / np.maximum(tolerance, np.finfo(float).tiny)
    return np.where(np.isnan(ratio), np.inf, ratio)


def judge(subject: Subject, errors: xr.Dataset) -> dict[str, Any]:
    """The fields of a ``PropertyCheck`` that follow from its errors."""
    error, tolerance = errors["error"].values, errors["tolerance"].values
    ratio = excess(error, tolerance)
    worst = errors.isel({errors["error"].dims[0]: ratio.argmax()})
    if "t" in errors.dims:
        where: dict[str, Any] = {"t": worst["t"].item()}
    else:
        where = {"rows": (worst["obs"].values[()], worst["other"].values[()])}
    return {
        "passed": bool(ratio.max() <= 1),
        "max_error": worst["error"].item(),
        "tolerance": worst["tolerance"].item(),
        "where": where,
        "errors": errors,
        "n_rows": len(subject.table),
        "unit": subject.unit,
        **subject.table.left_out,
    }


def errors_over(t: Array, error: Array, tolerance: Array | float) -> xr.Dataset:
    limit = np.broadcast_to(tolerance, t.shape)
    return xr.Dataset({"error": ("t", error), "tolerance": ("t", limit)}, {"t": t})
