"""Data and maps, lined up row for row."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr
from scipy import sparse

from curvecheck.core.errors import CurvecheckError
from curvecheck.core.types import Array, Name, NanPolicy, TableLike
from curvecheck.core.words import count, names, quote
from curvecheck.curves.learning import learn_scaling
from curvecheck.curves.recorded import read_as_recorded
from curvecheck.curves.scaling import Scaling
from curvecheck.neighbours.distances import WithParameters
from curvecheck.summaries.moments import Moments
from curvecheck.tables.frames import as_frame
from curvecheck.tables.groups import as_groups, per_row
from curvecheck.tables.matching import check_same_length, match_rows
from curvecheck.tables.read import coordinate, read_table
from curvecheck.tables.table import Layout, Table

_DOMINANT_SHARE = 0.8


@dataclass(frozen=True)
class Inputs:
    """``points`` is the scaled data, dense or sparse, or the precomputed distances."""

    table: Table
    points: Any
    metric: Any
    maps: dict[Any, Array]
    dofs: list[float]
    codes: Array | None


def read_inputs(
    data: TableLike,
    maps: Mapping[Any, Any],
    *,
    labels: Any,
    metric: Any = None,
    scale: str | None = None,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> Inputs:
    if not maps:
        raise CurvecheckError("z is an empty dict; give at least one map.")
    attrs = _shared_settings(maps, overridden=scale is not None or columns is not None)
    metric = metric or recorded_metric(attrs)
    if sparse.issparse(data):
        points, table = _read_sparse(data, scale or Scaling.from_attrs(attrs))
    else:
        if isinstance(labels, str) and columns is None and Scaling.from_attrs(attrs) is None:
            columns = read_table(
                data, by=coordinate(data, labels), id=id, nan_policy=nan_policy
            ).columns
        recorded = {} if metric == "precomputed" or scale or columns else attrs
        table, scaling = read_as_recorded(data, recorded, "the map", columns, id, nan_policy)
        scaling = learn_scaling(table, scale) if scale else scaling
        points = scaling.apply(table.values, table.columns)
    if len(table) < 3:
        raise CurvecheckError(
            f"Scoring a map needs at least 3 rows; got {count(len(table), 'row')}."
        )
    check_rows_differ(points, metric)
    aligned = {
        name: read_map(z, table, "the map" if name is None else f"map {quote(name)}")
        for name, z in maps.items()
    }
    dofs = [recorded_settings(_attrs(z)).get("dof", 1) for z in maps.values()]
    return Inputs(table, points, metric, aligned, dofs, _label_codes(data, labels, table))


def _attrs(z: Any) -> Mapping[Any, Any]:
    return z.attrs if isinstance(z, xr.DataArray) else {}


def recorded_settings(attrs: Mapping[Any, Any]) -> dict[str, Any]:
    return dict(json.loads(attrs.get("settings", "{}"))) if "versions" in attrs else {}


def recorded_metric(attrs: Mapping[Any, Any]) -> Any:
    name, settings = attrs.get("metric", "euclidean"), recorded_settings(attrs)
    parameters = settings.get("metric_params") or settings.get("metric_kwds")
    return WithParameters(name, parameters) if parameters else name


def read_map(z: Any, rows: Table, argument: str) -> Array:
    table = read_table(z, argument=argument)
    if table.has_labels and rows.has_labels:
        return table.values[match_rows(rows.labels, table.labels, "data", argument)]
    check_same_length(("data", len(rows)), (argument, len(table)), "rows")
    return table.values


def check_rows_differ(points: Any, metric: Any) -> None:
    def varies(rows: Any) -> bool:
        return bool((rows.max(axis=0) != rows.min(axis=0)).sum())

    if not (points.max() if metric == "precomputed" else varies(points[:64]) or varies(points)):
        raise CurvecheckError(
            f"All {points.shape[0]:,} rows of data are identical, so there is nothing to map."
        )


def dominance(points: Any, columns: Sequence[Name], metric: Any) -> str | None:
    """A caution if one column all but decides the distances."""
    if sparse.issparse(points) or metric != "euclidean" or points.shape[1] < 3:
        return None
    variances = Moments.of(points, diagonal=True).squares
    share = variances.max() / variances.sum()
    if not share >= _DOMINANT_SHARE:
        return None
    return (
        f"Column {quote(columns[int(variances.argmax())])} holds {share:.1%} of the variance, so "
        'distances say little about the others. Consider scale="standard".'
    )


def repetition(points: Any) -> str | None:
    """A caution if most rows are copies, which any map keeps together."""
    n = points.shape[0]
    if sparse.issparse(points) or 2 * len(pd.unique(points[:, 0])) > n:
        return None
    n_distinct = n - int(pd.DataFrame(points).duplicated().sum())
    if 2 * n_distinct > n:
        return None
    return (
        f"Only {n_distinct:,} of the {n:,} rows are distinct, so a row's nearest rows are often "
        "its own copies, and the scores flatter the map. Consider mapping the distinct rows."
    )


def _shared_settings(maps: Mapping[Any, Any], overridden: bool) -> Mapping[Any, Any]:
    recorded = {name: z.attrs for name, z in maps.items() if "scale" in _attrs(z)}
    kinds = {
        str((attrs.get("columns"), attrs["scale"], recorded_metric(attrs)))
        for attrs in recorded.values()
    }
    if len(kinds) > 1 and not overridden:
        raise CurvecheckError(
            f"The maps {names(recorded)} were made with different columns, scales or metrics, so "
            "their scores would not compare. Score them one by one, or state scale= and columns=."
        )
    return next(iter(recorded.values()), {})


def _read_sparse(data: Any, scaling: Any) -> tuple[Any, Table]:
    points = sparse.csr_array(data, dtype=np.float64)
    if isinstance(scaling, str):
        raise CurvecheckError("scale= would make sparse data dense. Scale the columns beforehand.")
    if scaling is not None and scaling.spread is not None:  # centring moves no distance
        points = points @ sparse.diags_array(1 / scaling.spread)
    if not (finite := np.isfinite(points.data)).all():
        row = np.searchsorted(points.indptr, finite.argmin(), "right") - 1
        raise CurvecheckError(
            f"data is not finite at row {row}, column {points.indices[finite.argmin()]}."
        )
    n = points.shape[0]
    return points, Table(np.empty((n, 0)), pd.RangeIndex(n), Layout((), has_names=False), False)


def _label_codes(data: TableLike, labels: Any, table: Table) -> Array | None:
    if labels is None:
        return None
    if isinstance(labels := coordinate(data, labels), str):
        grouped = read_table(data, columns=table.columns, by=labels, nan_policy="omit")
        labels = grouped.groups
    elif (
        table.layout.id is not None
        and isinstance(labels, pd.Series)
        and labels.index.equals(as_frame(data).cells.index)
    ):
        labels = labels.array
    groups = as_groups(per_row(labels, table.labels, table.has_labels, "labels"))
    if (groups.codes < 0).any():
        raise CurvecheckError(
            f"labels is missing for row {quote(table.labels[groups.codes.argmin()])}."
        )
    return np.asarray(groups.codes)
