"""What a check judges: rows, their curves, and how much rounding can separate the two."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from curvecheck.core.algebra import EPSILON
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.core.words import count
from curvecheck.curves.andrews import andrews_curves
from curvecheck.curves.basis import harmonics
from curvecheck.curves.recorded import read_as_recorded
from curvecheck.curves.scaling import Scaling
from curvecheck.curves.supplied import SuppliedCurves, read_curves
from curvecheck.tables.matching import check_same_length, match_rows
from curvecheck.tables.table import Table

# Beyond 2 to this power, squares come near the ends of the floating-point range.
_SAFE_EXPONENT = 400


@dataclass(frozen=True)
class Subject:
    """Coefficients and curves row for row, divided by ``unit`` where squares would overflow."""

    table: Table
    supplied: SuppliedCurves
    coefficients: Array
    basis: Array
    curves: Array
    rounding: Array
    """For each row, a bound on the error of a correctly computed point of its curve."""
    sizes: Array
    """For each row, a bound on the size of its curve."""
    unit: float

    @property
    def summing_error(self) -> float:
        """The relative error of a sum over the rows, which grows as √n."""
        return 4 * EPSILON * (1 + math.sqrt(len(self.table)))


def read_subject(
    data: TableLike,
    curves: Any,
    columns: Sequence[Name] | None,
    id: Any,
    nan_policy: NanPolicy,
    least_rows: int = 1,
) -> Subject:
    if curves is None:
        curves = andrews_curves(data, columns=columns, id=id, nan_policy=nan_policy)
    supplied = read_curves(curves)
    table, scaling = read_as_recorded(data, supplied.array.attrs, "curves", columns, id, nan_policy)
    if len(table) < least_rows:
        raise CurvecheckError(
            f"This check needs {least_rows} rows; got {count(len(table), 'row')}."
        )
    values = supplied.values()
    if table.has_labels and supplied.has_labels:
        values = values[match_rows(table.labels, supplied.array.get_index("obs"), "data", "curves")]
    else:
        check_same_length(("data", len(table)), ("curves", len(values)), "rows")

    coefficients = scaling.apply(table.values, table.columns)
    basis = supplied.basis(coefficients.shape[1])
    sizes = _sizes(scaling).apply(np.abs(table.values), table.columns)
    exponent = int(np.frexp(sizes.max())[1])
    unit = 1.0 if abs(exponent) < _SAFE_EXPONENT else float(np.ldexp(1.0, exponent - 1))
    if unit != 1:
        with np.errstate(over="ignore"):
            coefficients, values, sizes = coefficients / unit, values / unit, sizes / unit
    underflow = (len(basis) + 1) * float(np.finfo(_storage(supplied)).smallest_subnormal) / unit
    rounding = sizes @ _error_per_term(basis, supplied) + underflow
    reach = sizes @ np.abs(basis).max(axis=1)
    return Subject(table, supplied, coefficients, basis, values, rounding, reach, unit)


def _sizes(scaling: Scaling) -> Scaling:
    """The same map with nothing cancelling, which bounds what each coefficient was made from."""
    return replace(
        scaling,
        center=None if scaling.center is None else -np.abs(scaling.center),
        rotation=None if scaling.rotation is None else np.abs(scaling.rotation),
    )


def _error_per_term(basis: Array, supplied: SuppliedCurves) -> Array:
    """A sum of d terms errs by d·ε at most, and sin kt by k·|t|·ε through its argument."""
    d = len(basis)
    epsilon = max(supplied.value_epsilon, supplied.t_epsilon)
    stored = 4 + harmonics(d) * np.abs(supplied.t).max()
    return np.asarray(2 * epsilon * (d + stored) * np.maximum(1, np.abs(basis).max(axis=1)))


def _storage(supplied: SuppliedCurves) -> Any:
    return supplied.array.dtype if supplied.value_epsilon > EPSILON else np.float64
