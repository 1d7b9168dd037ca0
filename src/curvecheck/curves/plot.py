"""``plot_curves``: lines, quantile bands or a density image."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from curvecheck.core.errors import CurvecheckError
from curvecheck.core.options import check_choice
from curvecheck.core.types import Array
from curvecheck.curves.supplied import SuppliedCurves, read_curves
from curvecheck.drawing import density, marks, style

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_LINES = 600
_MOST_BANDS = 8
_MOST_NAMED_ROWS = 10
_SCALED = {"standard": "standardised columns", "robust": "robustly scaled columns"}


def plot_curves(curves: Any, *, kind: str = "auto", ax: Axes | None = None) -> Axes:
    """Draw curves, coloured by their ``group`` coordinate, and return the Axes.

    Parameters
    ----------
    curves
        From ``andrews_curves``, or any DataArray of rows over ``t``.
    kind
        ``"lines"`` draws every row. ``"bands"`` draws each group's median, middle 50% and middle
        90%. ``"density"`` shades by how many curves pass, and still shows a lone stray curve.
        ``"auto"`` takes lines up to 600 rows, then bands for two to eight groups, else density.
    ax
        The Axes to draw on. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The figure is not shown or saved.

    References
    ----------
    Andrews (1972), Biometrics 28, 125-136.

    Examples
    --------
    >>> import curvecheck as cc
    >>> ax = cc.plot_curves(cc.andrews_curves(cc.datasets.iris(), by="Species"))
    >>> [text.get_text() for text in ax.get_legend().get_texts()]
    ['setosa (50)', 'versicolor (50)', 'virginica (50)']
    """
    check_choice("kind", kind, ("auto", "lines", "bands", "density"))
    supplied = read_curves(curves)
    t, n = supplied.t, supplied.array.sizes["obs"]
    if t[0] == t[-1]:
        raise CurvecheckError("A curve needs at least two values of t to be drawn.")
    grouped = "group" in supplied.array.coords
    if grouped:
        codes, levels = pd.factorize(supplied.array["group"].values, True, use_na_sentinel=False)
    else:
        codes, levels = np.zeros(n, np.intp), ["all rows"]
    labels = [f"{level} ({size:,})" for level, size in zip(levels, np.bincount(codes), strict=True)]
    if kind == "auto":
        in_bands = 1 < len(levels) <= _MOST_BANDS and supplied.array.chunks is None
        kind = "lines" if n <= _MOST_LINES else "bands" if in_bands else "density"
    if kind == "lines" and not grouped and n <= _MOST_NAMED_ROWS:
        codes, labels = np.arange(n), [f"row {label}" for label in supplied.array.get_index("obs")]

    ax = style.axes(ax)
    heading = {"lines": _lines, "bands": _bands, "density": _density}[kind](ax, supplied, codes)
    keys = [
        marks.line_key(
            style.colour(code), linestyle="solid" if kind == "density" else style.dash(code)
        )
        for code in range(len(labels))
    ]
    by = supplied.array.attrs.get("by")
    heading = ": ".join(str(part) for part in (by, heading) if part is not None)
    style.legend(ax, list(zip(keys, labels, strict=True)), heading or None)
    style.t_axis(ax, t[0], t[-1])
    scale = _SCALED.get(str(supplied.array.attrs.get("scale")))
    ax.set_ylabel("f(t)" if scale is None else f"f(t), {scale}")
    return ax


def _members(values: Array, codes: Array, code: int) -> Array:
    return values[codes == code] if codes.any() or code else values


def _lines(ax: Axes, supplied: SuppliedCurves, codes: Array) -> None:
    # Interleaved, so that the last group does not bury the others.
    order = np.random.default_rng(0).permutation(len(codes))
    marks.bundle(
        ax,
        supplied.t,
        supplied.finite_values()[order],
        [style.colour(code) for code in codes[order]],
        linestyles=[style.dash(code) for code in codes[order]],
    )


def _bands(ax: Axes, supplied: SuppliedCurves, codes: Array) -> str:
    values = supplied.finite_values()
    for code in range(codes.max() + 1):
        rows = _members(values, codes, code)
        marks.quantile_bands(ax, supplied.t, rows, style.colour(code), linestyle=style.dash(code))
    return "median, middle 50% and middle 90% of rows"


def _density(ax: Axes, supplied: SuppliedCurves, codes: Array) -> str:
    t, matrix = supplied.t, supplied.array.data
    low, high = _per_chunk(matrix, _extremes, codes).T
    low, high = float(low.min()), float(high.max())
    if not np.isfinite([low, high]).all():
        supplied.finite_values()
    limits = (low, high) if high > low else (low - 1 - abs(low), high + 1 + abs(high))
    pixels = density.pixel_positions(t, len(codes))
    shades = min(codes.max() + 1, len(style.PALETTE))

    def count(rows: Array, shade: Array) -> Array:
        parts = (_members(rows, shade, code) for code in range(shades))
        return np.stack([density.crossing_counts(part, t, pixels, limits) for part in parts])

    counts = _per_chunk(matrix, count, codes % shades).sum(axis=0)
    density.show_density(ax, list(counts), style.PALETTE[:shades], pixels, limits)
    return "darker where more curves pass"


def _extremes(rows: Array, _: Array) -> Array:
    return np.array([rows.min(initial=np.inf), rows.max(initial=-np.inf)])


def _per_chunk(matrix: Any, work: Any, codes: Array) -> Array:
    """``work(rows, codes)`` of each chunk of a dask array, or of the whole of a NumPy one."""
    if isinstance(matrix, np.ndarray):
        return np.asarray(work(matrix, codes))[None]
    import dask

    matrix = matrix.rechunk({1: -1})
    pairs = zip(
        matrix.to_delayed().ravel(), np.split(codes, np.cumsum(matrix.chunks[0])[:-1]), strict=True
    )
    return np.stack(dask.compute(*(dask.delayed(work)(rows, part) for rows, part in pairs)))
