"""The functions of t that a row's numbers multiply, and the grids they are drawn on."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np

from curvecheck.core.errors import OptionError
from curvecheck.core.memory import check_fits
from curvecheck.core.options import check_choice, check_count
from curvecheck.core.types import Array

Basis: TypeAlias = str | Callable[[Array, int], Any]
BASES = ("andrews", "khattree-naik")
_LEAST_INTERVALS = 128
_INTERVALS_PER_WAVE = 20


def harmonics(d: int) -> Array:
    """The frequency of each of the d terms: 0, 1, 1, 2, 2, ..."""
    return (np.arange(d) + 1) // 2


def basis_matrix(t: Array, d: int, basis: Basis = "andrews") -> Array:
    """The d terms at each t, shape (d, len(t)), so that ``rows @ matrix`` gives curves."""
    check_fits((d, len(t)), "The basis", "Lower n_points, or take fewer columns.")
    if callable(basis):
        return _evaluate(basis, t, d)
    check_choice("basis", basis, BASES)
    angles = np.outer(np.arange(1, d // 2 + 1), t)
    odd, even = np.sin(angles), np.cos(angles)
    if basis == "khattree-naik":
        odd, even = (odd + even) / np.sqrt(2), (odd - even) / np.sqrt(2)
    matrix = np.empty((d, len(t)))
    matrix[0] = np.sqrt(0.5)
    matrix[1::2] = odd
    matrix[2::2] = even[: (d - 1) // 2]
    return matrix


def variance_along(matrix: Array, cov: Array) -> Array:
    """b(t)'Σb(t) for each column b(t) of a basis matrix."""
    return np.asarray(np.maximum(((cov @ matrix) * matrix).sum(axis=0), 0))


def grid(d: int, t: Any = None, n_points: int | None = None) -> Array:
    """The given values of t, or an even grid over [−π, π] with both ends."""
    if t is None:
        if n_points is None:
            n_points = max(_LEAST_INTERVALS, _INTERVALS_PER_WAVE * (d // 2)) + 1
        check_count("n_points", n_points, least=2)
        check_fits((1, n_points), "The grid", "Lower n_points.")
        return np.linspace(-np.pi, np.pi, n_points)
    if n_points is not None:
        raise OptionError("Give t (values) or n_points (a count), not both.")
    try:
        values = np.atleast_1d(np.asarray(t, dtype=np.float64))
    except (TypeError, ValueError):
        values = np.empty(0)
    if values.ndim != 1 or not len(values) or not np.isfinite(values).all():
        raise OptionError(f"t must be one finite number or a 1-D sequence of them; got {t!r}.")
    return values


def _evaluate(basis: Callable[[Array, int], Any], t: Array, d: int) -> Array:
    matrix = np.asarray(basis(t, d), dtype=np.float64)
    if matrix.shape == (len(t), d):
        matrix = matrix.T
    if matrix.shape != (d, len(t)) or not np.isfinite(matrix).all():
        raise OptionError(
            f"basis(t, d) must return finite numbers of shape (len(t), d) = {(len(t), d)}; "
            f"got shape {matrix.shape}."
        )
    return matrix


def on_even_grid(rows: Array, n_points: int) -> Array:
    """``rows @ basis_matrix(grid(d, n_points=n_points), d)`` by FFT, for thousands of columns."""
    d, intervals = rows.shape[-1], n_points - 1
    spectrum = np.zeros((*rows.shape[:-1], d // 2 + 1), complex)
    spectrum[..., 0] = rows[..., 0] * np.sqrt(2)
    spectrum[..., 1:] -= 1j * rows[..., 1::2]
    spectrum[..., 1 : (d + 1) // 2] += rows[..., 2::2]
    spectrum[..., 1::2] *= -1  # the grid starts at −π
    values = np.fft.irfft(spectrum, intervals) * (intervals / 2)
    return np.concatenate([values, values[..., :1]], axis=-1)
