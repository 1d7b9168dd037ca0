"""``mean_test`` and ``compare``."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from curvecheck.core.errors import Caution, CurvecheckError, Option, OptionError
from curvecheck.core.types import Array, Name, NanPolicy, Seed, TableLike
from curvecheck.core.words import suggestion
from curvecheck.significance.design.comparison import is_column_list, read_comparison
from curvecheck.significance.design.design import combine, representatives
from curvecheck.significance.design.plain_groups import read_groups, repeats_labels
from curvecheck.significance.design.reader import Reader
from curvecheck.significance.design.repeated_measures import differences
from curvecheck.significance.design.study import Study, averaged, midranks, signed_ranks
from curvecheck.significance.means.settings import Settings, seed_from
from curvecheck.significance.model.gather import check_sizes, gather, slope_advice
from curvecheck.significance.model.linear_model import LinearModel
from curvecheck.significance.report.assemble import report_groups, report_term, with_hint_of_ranks
from curvecheck.significance.report.result import MeanTestResult
from curvecheck.tables.chunks import Source, read_source
from curvecheck.tables.columns import level_text
from curvecheck.tables.parameters import read_vector


def mean_test(
    data: TableLike,
    mean: Any,
    *,
    alpha: float = 0.05,
    method: str = "auto",
    cluster: Any = None,
    correction: str = "fwer",
    margin: float | Mapping[Name, float] | None = None,
    n_resamples: int | None = None,
    rng: Seed = 0,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> MeanTestResult:
    """Test whether the rows' mean is ``mean``, by Hotelling's T² = n (x̄ − μ)' S⁻¹ (x̄ − μ).

    Parameters
    ----------
    data
        A table.
    mean
        μ: one number for each column, matched by name if it has names.
    method
        As for ``compare``. Here ``"permutation"`` flips signs and ``"rank"`` takes signed ranks,
        which both assume that rows are symmetric about their mean.
    alpha, cluster, correction, margin, n_resamples, rng, columns, id, nan_policy
        As for ``compare``.

    Returns
    -------
    MeanTestResult
        The verdict, the band about the curve of x̄ − μ, and the columns that differ from μ.

    References
    ----------
    Hotelling (1931), Annals of Mathematical Statistics 2, 360-378.

    Examples
    --------
    >>> import curvecheck as cc
    >>> setosa = cc.datasets.iris()[:50]
    >>> round(cc.mean_test(setosa, [5, 3.4, 1.5, 0.25]).pvalue, 4)
    0.5828
    """
    settings = Settings(alpha, False, method, n_resamples, seed_from(rng), correction, margin)
    source: Source | None = None
    if cluster is None:
        source = read_source(data, columns=columns, id=id, nan_policy=nan_policy)
        if id is not None and repeats_labels([source]):
            source = None

    def test(settings: Settings) -> MeanTestResult:
        if source is not None and not settings.ranks:
            return _of_groups(
                {"sample": source}, settings, mean=read_vector(mean, source.layout, "mean")
            )
        reader = Reader(data)
        clusters = reader.clusters(cluster, id)
        options: dict[str, Any] = {"columns": columns, "nan_policy": nan_policy, "ranks": False}
        study = reader.study([()], {}, as_factors=(), clusters=clusters, **options)
        gaps = study.table.values - read_vector(mean, study.table.layout, "mean")
        result = _of_one_sample(
            study.with_values(signed_ranks(gaps) if settings.ranks else gaps), settings
        )
        name = None if clusters is None else clusters.name
        return replace(result, n_clusters=study.design.n_clusters, _cluster_name=name)

    return with_hint_of_ranks(test(settings), settings, lambda: test(settings.on_ranks()))


def compare(
    a: TableLike,
    b: TableLike = None,
    *,
    by: Any = None,
    adjust: Name | Sequence[Name] | None = None,
    cluster: Any = None,
    paired: bool = False,
    control: Any = None,
    equal_cov: bool = False,
    method: str = "auto",
    correction: str = "fwer",
    margin: float | Mapping[Name, float] | None = None,
    alpha: float = 0.05,
    n_resamples: int | None = None,
    rng: Seed = 0,
    columns: Sequence[Name] | None = None,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> MeanTestResult:
    """Test whether groups have the same mean; show where on the curve, and in which columns, not.

    The statistic is tr(H G⁻¹), where H holds the squared differences between the means and G is
    what chance alone would make of H. For two groups that is Hotelling's T².

    Parameters
    ----------
    a, b, by
        Two tables, or one table with a group column or labels (up to 200 groups). A list of
        columns compares their combinations.
    adjust
        Blocks and covariates to hold equal. A numeric column is a slope, unless it is
        categorical or written ``"C(name)"``.
    cluster, id
        Rows that share a cluster are not independent, and each cluster counts once in a group.
        An ``id`` that repeats means the same.
    paired
        Compare two or more visits within subjects, which are matched by ``id`` or row label.
    control
        The group that the others are compared with, in place of every pair.
    equal_cov
        Assume one covariance for all groups: classical Hotelling's T² or MANOVA. With unequal
        covariances and sizes that rejects far too often, so the default does not assume it.
    method
        ``"auto"`` uses a formula where it holds, and resamples for skew, heavy tails, a small
        group or too few rows for the columns. ``"parametric"``, ``"permutation"`` and
        ``"bootstrap"`` force a route. ``"rank"`` is ``"auto"`` on each column's ranks, and takes
        ordered categoricals too.
    correction
        For the columns: ``"fwer"`` limits the chance of naming any falsely, and ``"fdr"`` the
        expected share of false ones among those named.
    margin
        Also test equivalence: that every difference is smaller than this many standard
        deviations or, for a mapping, than so much in each named column's own units.
    n_resamples, rng
        By default 9,999, or as few as 999 for a large table. Small problems are enumerated.
    alpha
        The error rate of the verdict, and also of the band, the columns and the pairs.
    columns, nan_policy
        Which columns to compare; whether to ``"raise"`` on incomplete rows or ``"omit"`` them.

    Returns
    -------
    MeanTestResult
        The verdict, which does not depend on row order, column order, units or offsets; the band,
        effect, columns and pairs; and cautions, such as a left-out column that explains it all.

    References
    ----------
    Krishnamoorthy and Yu (2004), Statistics & Probability Letters 66, 161-169.

    Examples
    --------
    >>> import curvecheck as cc
    >>> result = cc.compare(cc.datasets.banknotes(), by="Status", equal_cov=True)
    >>> round(result.statistic, 4), result.drivers.index[0]
    (2412.4507, 'Diagonal')
    """
    if (b is None) == (by is None):
        raise CurvecheckError("Give two tables, or one table and by= with its group column.")
    tables = [a] if b is None else [a, b]
    settings = Settings(
        alpha, equal_cov and not paired, method, n_resamples, seed_from(rng), correction, margin
    )
    sources = None
    if adjust is None and cluster is None and not paired and not is_column_list(a, by):
        if not settings.ranks:
            sources = read_groups(tables, by, columns, id, nan_policy)
        if sources and id is not None and repeats_labels(list(sources.values())):
            sources = None

    def test(settings: Settings) -> MeanTestResult:
        if sources is not None and not settings.ranks:
            return _of_groups(sources, settings, control)
        options: dict[str, Any] = {"columns": columns, "nan_policy": nan_policy}
        study, name = read_comparison(
            tables, by, adjust, cluster, id, paired, ranks=method == "rank", **options
        )
        if settings.ranks:
            study = study.with_values(midranks(study.table.values))
        others = tuple(term[0] for term in study.design.terms[1:])
        return replace(
            _of_study(study, settings, control),
            paired=paired,
            adjusted_for=others,
            n_clusters=study.design.n_clusters,
            _cluster_name=name,
        )

    result = with_hint_of_ranks(test(settings), settings, lambda: test(settings.on_ranks()))
    if isinstance(by, str) and not paired and (advice := slope_advice(list(result.groups), by)):
        return replace(result, cautions=(Caution(advice.strip(), (by,), "by"), *result.cautions))
    return result


def _of_groups(
    sources: Mapping[Any, Source],
    settings: Settings,
    control: Any = None,
    mean: Array | None = None,
) -> MeanTestResult:
    samples, left_out = gather(sources, mean)
    if mean is None:
        check_sizes(samples.counts, settings.equal_cov)
    elif samples.sizes.sum() < 2:
        raise CurvecheckError("A test of a mean needs at least 2 rows; for one row, use z_test.")
    return report_groups(samples, settings, _place(control, list(samples.counts)), left_out)


def _of_one_sample(study: Study, settings: Settings) -> MeanTestResult:
    table = replace(averaged(study).table, groups=None)
    return _of_groups({"sample": table}, settings, mean=np.zeros(len(table.columns)))


def _of_study(study: Study, settings: Settings, control: Any) -> MeanTestResult:
    design, (compared,) = study.design, study.design.terms[0]
    groups = design.factors[compared]
    labels = groups.categories.tolist()
    place, is_one_way = _place(control, labels), len(design.terms) == 1
    units = np.arange(design.n) if design.clusters is None else design.clusters
    sizes = np.bincount(groups.codes[representatives(combine([units, groups.codes], design.n))])
    unit = "row" if design.clusters is None else "cluster"
    check_sizes(dict(zip(labels, sizes.tolist(), strict=True)), settings.equal_cov, unit)

    if design.subjects is not None and len(labels) == 2 and is_one_way:
        pairs, sides = differences(study, compared), labels[::-1] if place == 0 else labels
        pairs = pairs.with_values(-pairs.table.values) if place == 0 else pairs
        result = _of_one_sample(pairs, settings)
        return replace(
            result, groups=dict.fromkeys(labels, pairs.design.n), _first_pair=tuple(sides)
        )
    study = averaged(study)
    if study.design.clusters is not None:
        settings = replace(settings, equal_cov=False)
    elif is_one_way:
        table = replace(study.table, groups=study.design.factors[compared])
        return _of_groups({None: table}, settings, control)
    model = LinearModel(study.table.values, study.table.columns, study.design)
    term = model.term((compared,), settings.equal_cov, place)
    return report_term(model, study, (compared,), term, settings)


def _place(control: Any, labels: list[Any]) -> int | None:
    if control is None:
        return None
    wanted = ", ".join(map(str, control)) if isinstance(control, tuple | list) else control
    for place, label in enumerate(labels):
        if level_text(label) == level_text(wanted):
            return place
    hint = f" is not a group. {suggestion(wanted, labels)}"
    raise OptionError(Option("control", control), hint, option="control")
