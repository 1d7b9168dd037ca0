"""``embed``: a low-dimensional map of a table, which records how it was made."""

import json
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import xarray as xr

from curvecheck.core.errors import CurvecheckError, Option, OptionError
from curvecheck.core.optional import installed_version
from curvecheck.core.options import check_choice, check_count
from curvecheck.core.plain import to_plain
from curvecheck.core.types import Name, NanPolicy, Seed, TableLike
from curvecheck.core.words import count
from curvecheck.curves.learning import learn_scaling
from curvecheck.curves.recorded import record
from curvecheck.embedding.inputs import check_rows_differ, dominance
from curvecheck.embedding.maps.engines import ENGINES
from curvecheck.summaries.moments import Moments, centre
from curvecheck.tables.read import read_table
from curvecheck.tables.table import Table

_LEAST_ROWS = 5
_UNMOVED_BY_CENTRING = (
    "euclidean",
    "sqeuclidean",
    "manhattan",
    "cityblock",
    "chebyshev",
    "minkowski",
)


def embed(
    data: TableLike,
    *,
    method: str = "tsne",
    n_components: int = 2,
    scale: str | None = None,
    rng: Seed = 0,
    by: Any = None,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
    **engine_options: Any,
) -> xr.DataArray:
    """Map the rows into ``n_components`` dimensions; the same call gives the same map.

    Parameters
    ----------
    data
        A table.
    method
        ``"tsne"`` (openTSNE), ``"umap"`` (umap-learn), ``"mds"`` (scikit-learn's metric MDS),
        ``"som"`` (a Kohonen map by MiniSom) or ``"pca"``. All but PCA need the ``embed`` extra.
    scale
        ``"standard"`` or ``"robust"``. By default the numbers are centred, and used as given.
    by
        A group column or labels, kept as the ``group`` coordinate for plots.
    n_components, rng
        The number of dimensions of the map, and its seed.
    columns, id, nan_policy
        Which columns to use; the row-label column; whether to ``"raise"`` on incomplete rows or
        ``"omit"`` them.
    **engine_options
        Passed to the engine, such as ``perplexity``, ``n_neighbors`` or ``metric``.

    Returns
    -------
    A DataArray with dims ``("obs", "component")``. Its attributes record the method, columns,
    scale, ``settings`` and ``versions``, PCA's ``explained`` shares of the variance, and a
    ``caution`` if one column dominates.

    References
    ----------
    van der Maaten and Hinton (2008), Journal of Machine Learning Research 9, 2579-2605. Poličar,
    Stražar and Zupan (2024), Journal of Statistical Software 109(3). McInnes, Healy and Melville
    (2018), arXiv:1802.03426.

    Examples
    --------
    >>> import curvecheck as cc
    >>> z = cc.embed(cc.datasets.iris(), method="pca", scale="standard")
    >>> dict(z.sizes)
    {'obs': 150, 'component': 2}
    """
    table = read_table(data, columns=columns, by=by, id=id, nan_policy=nan_policy)
    return embed_table(
        table, method, n_components, scale, np.random.default_rng(rng), engine_options
    )


def embed_table(
    table: Table,
    method: str,
    n_components: int,
    scale: str | None,
    rng: np.random.Generator,
    options: dict[str, Any],
) -> xr.DataArray:
    check_choice("method", method, ENGINES)
    check_count("n_components", n_components)
    if len(table) < (least := max(_LEAST_ROWS, n_components + 2)):
        raise CurvecheckError(
            f"A map needs at least {least} rows; data has {count(len(table), 'row')}."
        )
    engine = ENGINES[method]
    metric = options.get("metric", options.get("activation_distance", "euclidean"))
    if engine.is_iterative:  # one memory order, because they amplify a difference in the last bit
        table = replace(table, values=np.ascontiguousarray(table.values))
    scaling = learn_scaling(table, scale)
    points = scaling.apply(table.values, table.columns)
    check_rows_differ(points, metric)
    if engine.is_iterative and metric in _UNMOVED_BY_CENTRING:
        points = centre(points)[1]
    if method in ("tsne", "umap") and metric == "euclidean":
        # Neither depends on the data's unit in theory, but their searches have fixed limits.
        points = points / np.abs(points).max()
        points = points / np.sqrt((points**2).mean())
    settings, seed = engine.defaults(len(table), n_components) | options, int(rng.integers(2**31))
    try:
        z = engine.run(points, n_components, seed, settings)
    except TypeError as error:
        if not any(name in str(error) for name in options):
            raise
        raise OptionError(
            Option("method", method), f" cannot take these options: {error}."
        ) from None
    if not np.isfinite(z).all():
        raise CurvecheckError(
            f"{engine.package} left some rows without a place; try other settings."
        )

    attrs = {
        "method": method,
        **record(table, scaling),
        "settings": json.dumps(to_plain({"seed": seed, **settings})),
        "versions": json.dumps(
            {name: installed_version(name) for name in ("curvecheck", engine.package)}
        ),
    }
    if method == "pca":
        size = np.abs(z).max() or 1  # so that no square overflows
        parts, whole = (Moments.of(x / size, diagonal=True).squares for x in (z, points))
        attrs["explained"] = parts / whole.sum()
    if isinstance(metric, str):
        attrs["metric"] = metric
    if caution := dominance(points, table.columns, metric):
        attrs["caution"] = caution
    coords = {**table.row_coords(), "component": np.arange(n_components)}
    return xr.DataArray(
        z.astype(np.float64), coords, ("obs", "component"), name=method, attrs=attrs
    )
