"""``embedding_quality`` and the three scores that have functions of their own."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from scipy import sparse

from curvecheck.core.errors import CurvecheckError
from curvecheck.core.options import check_choice, check_count
from curvecheck.core.types import Array, Name, NanPolicy, Seed, TableLike
from curvecheck.embedding.inputs import Inputs, read_inputs
from curvecheck.embedding.measures import MEASURES
from curvecheck.embedding.scores.finish import finish
from curvecheck.embedding.scores.job import Job
from curvecheck.embedding.scores.labelling import labelled_quality
from curvecheck.embedding.scores.result import EmbeddingQuality
from curvecheck.neighbours.distances import make_space
from curvecheck.tables.keys import canonical_order

_SCALE_SAMPLE = 1000
_NEED_ALL_ROWS = ("kl", "kl_best_scale", "cross_entropy")
_MOST_ROWS_WITH_QUERIES = 20_000


def trustworthiness(data: TableLike, z: Any, *, k: int = 15, **options: Any) -> float:
    """Whether each row's k nearest on the map ``z`` are near in the data too.

    T = 1 − 2 Σ max(r − k, 0) / (nk(2n − 3k − 1)). The sum is over each row's k nearest on the map,
    and r is such a neighbour's rank among that row's distances in the data.

    Parameters
    ----------
    data, z
        A table, and anyone's map of it.
    k
        The number of neighbours.
    **options
        ``metric``, ``scale``, ``n_queries``, ``rng``, ``client``, ``columns``, ``id`` and
        ``nan_policy``, as for ``embedding_quality``.

    Returns
    -------
    float
        1 is best, and a random map scores about 0.5.

    References
    ----------
    Venna and Kaski (2001), Lecture Notes in Computer Science 2130, 485-491.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> round(cc.trustworthiness(iris, iris[["Petal.Length", "Sepal.Width"]]), 2)
    0.97
    """
    check_count("k", k)
    return _one_score("trustworthiness", data, z, k=k, **options)


def continuity(data: TableLike, z: Any, *, k: int = 15, **options: Any) -> float:
    """Whether each row's k nearest in the data stay near on the map ``z``.

    This is the formula of ``trustworthiness`` with the data and the map exchanged. It falls when
    the map tears neighbours apart.

    Parameters
    ----------
    data, z
        A table, and anyone's map of it.
    k
        The number of neighbours.
    **options
        ``metric``, ``scale``, ``n_queries``, ``rng``, ``client``, ``columns``, ``id`` and
        ``nan_policy``, as for ``embedding_quality``.

    Returns
    -------
    float
        1 is best, and a random map scores about 0.5.

    References
    ----------
    Venna and Kaski (2001), Lecture Notes in Computer Science 2130, 485-491.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> round(cc.continuity(iris, iris[["Petal.Length", "Sepal.Width"]]), 2)
    0.98
    """
    check_count("k", k)
    return _one_score("continuity", data, z, k=k, **options)


def kl_divergence(data: TableLike, z: Any, *, perplexity: float = 30, **options: Any) -> float:
    """t-SNE's loss Σ p log(p/q), exact over all pairs of rows.

    p is the pair's Gaussian affinity in the data, and q its Student affinity on the map. The loss
    depends on the map's scale, and values at different perplexities do not compare.

    Parameters
    ----------
    data, z
        A table, and anyone's map of it.
    perplexity
        The effective number of neighbours, which sets each row's Gaussian.
    **options
        ``metric``, ``scale``, ``n_queries``, ``rng``, ``client``, ``columns``, ``id`` and
        ``nan_policy``, as for ``embedding_quality``.

    Returns
    -------
    float
        0 is best.

    References
    ----------
    van der Maaten and Hinton (2008), Journal of Machine Learning Research 9, 2579-2605.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> round(cc.kl_divergence(iris, cc.embed(iris, method="pca")), 2)
    0.58
    """
    return _one_score("kl", data, z, k=1, perplexity=perplexity, **options)


def embedding_quality(
    data: TableLike,
    z: Any,
    *,
    k: int | Sequence[int] = 15,
    measures: Iterable[str] | None = None,
    labels: Any = None,
    n_queries: int | None = None,
    perplexity: float | None = None,
    metric: Any = None,
    scale: str | None = None,
    rng: Seed = 0,
    client: Any = None,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> EmbeddingQuality:
    """Score how far a map of the data can be trusted, overall and for each row.

    Scores are exact, ignore row order even with tied distances, and need no n × n matrix.

    Parameters
    ----------
    data, z
        A table, sparse matrix or distance matrix; and anyone's map of it, or a dict of maps,
        which share the work on the data. Rows are matched by label.
    k
        The neighbourhood size, or several. ``cross_entropy`` uses the largest.
    measures
        Any of ``trustworthiness``, ``continuity``, ``recall``, ``mrre_false``, ``mrre_missing``,
        ``rnx_area``, ``kl``, ``kl_best_scale``, ``cross_entropy``, ``stress``, ``shepard`` and,
        with ``labels`` (a column or one for each row), ``neighborhood_hit``. The default is all.
    n_queries, rng
        Score only this many rows, each against all rows, and report standard errors. KL and
        cross-entropy still need a pass over all pairs, so past 20,000 rows they must be asked for.
    perplexity
        For KL. The default is 30, or a third of the rows if that is less.
    metric, scale
        A SciPy metric, a function or ``"precomputed"``; ``"standard"`` or ``"robust"``. Both
        default to what a map from ``embed`` records. Distances on the map are Euclidean.
    client
        A ``dask.distributed.Client`` to send the blocks to, in place of local threads.
    labels
        A column of classes, or one for each row.
    columns, id, nan_policy
        Which columns to use; the row-label column; whether to ``"raise"`` on incomplete rows or
        ``"omit"`` them.

    Returns
    -------
    EmbeddingQuality
        Each measure in ``scores``, what a random map would get in ``chance``, and each row's own in
        ``points``.

    References
    ----------
    Lee and Verleysen (2009), Neurocomputing 72, 1431-1443.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> quality = cc.embedding_quality(iris, cc.embed(iris, method="pca"), labels="Species")
    >>> round(float(quality.scores["neighborhood_hit"]), 2)
    0.92
    """
    several = isinstance(z, Mapping)
    inputs = read_inputs(
        data, z if several else {None: z},
        labels=labels, metric=metric, scale=scale, columns=columns, id=id, nan_policy=nan_policy,
    )  # fmt: skip
    n = len(inputs.table)
    if measures is None:
        slow = _NEED_ALL_ROWS if n_queries is not None and n > _MOST_ROWS_WITH_QUERIES else ()
        measures = [
            m for m in MEASURES if m not in slow and (m != "neighborhood_hit" or labels is not None)
        ]
    order = _row_order(inputs)
    job = _job(inputs, measures, k, perplexity).prepared(order[:_SCALE_SAMPLE], client)
    queries = _queries(inputs, n_queries, rng)
    terms = job.terms(queries, client)
    return labelled_quality(inputs, job, terms, queries, order, one_k=np.ndim(k) == 0)


def _one_score(
    measure: str,
    data: TableLike,
    z: Any,
    *,
    k: int,
    perplexity: float | None = None,
    n_queries: int | None = None,
    rng: Seed = 0,
    client: Any = None,
    **options: Any,
) -> float:
    if isinstance(z, Mapping):
        raise CurvecheckError("To score a dict of maps, use embedding_quality.")
    inputs = read_inputs(data, {None: z}, labels=None, **options)
    job = _job(inputs, [measure], k, perplexity).prepared(np.arange(0), client)
    (terms,) = job.terms(_queries(inputs, n_queries, rng), client)
    return float(finish(job, terms)[measure][0].mean())


def _job(inputs: Inputs, measures: Iterable[str], k: Any, perplexity: float | None) -> Job:
    n, chosen = len(inputs.table), frozenset([measures] if isinstance(measures, str) else measures)
    for measure in chosen or [""]:
        check_choice("measures", measure, MEASURES)
    if "neighborhood_hit" in chosen and inputs.codes is None:
        raise CurvecheckError("neighborhood_hit needs labels=.")
    sizes = np.atleast_1d(k).tolist()
    for size in sizes or [None]:
        check_count("k", size)
    if not chosen - {"rnx_area", "kl", "kl_best_scale", "stress", "shepard"}:
        sizes = [min(size, n - 2) for size in sizes]
    if max(sizes) > n - 2:
        raise CurvecheckError(
            f"k={max(sizes)} is too large for {n:,} rows; it can be at most {n - 2}."
        )
    if perplexity is None:
        perplexity = float(np.clip((n - 1) / 3, 1, 30))
    if not 1 <= perplexity < n - 1:
        raise CurvecheckError(
            f"perplexity must be at least 1 and under {n - 1}, one less than the rows; got "
            f"{perplexity!r}."
        )
    maps = [make_space(z) for z in inputs.maps.values()]
    return Job(
        make_space(inputs.points, inputs.metric),
        maps,
        inputs.dofs,
        chosen,
        np.unique(sizes),
        perplexity,
        inputs.codes,
    )


def _row_order(inputs: Inputs) -> Array:
    """Pseudo-random, and the same however the rows came."""
    if sparse.issparse(inputs.points) or inputs.metric == "precomputed":
        return canonical_order(next(iter(inputs.maps.values())))
    points = inputs.points
    return canonical_order(np.column_stack([points[:, :8], points[:, 8:].sum(axis=1)]))


def _queries(inputs: Inputs, n_queries: int | None, rng: Seed) -> Array:
    n = len(inputs.table)
    if n_queries is None:
        return np.arange(n)
    check_count("n_queries", n_queries, least=2)
    return np.sort(np.random.default_rng(rng).permutation(_row_order(inputs))[:n_queries])
