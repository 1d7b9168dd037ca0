"""``manova``: factors, interactions and slopes."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.types import Array, Name, NanPolicy, Seed, TableLike
from curvecheck.significance.design.design import TermNames
from curvecheck.significance.design.formula import parse_formula
from curvecheck.significance.design.reader import Reader
from curvecheck.significance.design.study import Study, averaged, midranks
from curvecheck.significance.means.settings import Settings, seed_from
from curvecheck.significance.model.design_matrix import term_label
from curvecheck.significance.model.linear_model import LinearModel
from curvecheck.significance.model.term import Term
from curvecheck.significance.report.assemble import report_term, with_hint_of_ranks
from curvecheck.significance.report.manova_result import ManovaResult
from curvecheck.significance.report.result import MeanTestResult


def manova(
    data: TableLike,
    formula: str,
    *,
    columns: Sequence[Name] | None = None,
    cluster: Any = None,
    equal_cov: bool = False,
    method: str = "auto",
    correction: str = "fwer",
    alpha: float = 0.05,
    n_resamples: int | None = None,
    rng: Seed = 0,
    id: Any = None,
    nan_policy: NanPolicy = "raise",
) -> ManovaResult:
    """Test each term of a linear model for all the other columns together.

    In Y = XB + E, the null hypothesis for a term is that it adds nothing to the terms that do not
    contain it, as in type II sums of squares.

    Parameters
    ----------
    data
        A table that holds both the responses and the columns of the design.
    formula
        Column names joined by ``+``, ``:``, ``*``, ``/`` and ``-``, as in
        ``"species * sex + age"``. Numeric columns are slopes, and ``C(block)`` makes one a factor.
        Names are written as they are, or in backticks. Nothing is run as code. Responses may
        stand before a ``~``.
    columns
        The responses. By default, every numeric column that the design does not use.
    cluster, id
        Rows that share a cluster are not independent. An ``id`` that repeats means the same.
    equal_cov
        Assume one covariance for all rows. The statistic is then Pillai's trace, as in R's
        ``car::Manova``. By default the errors are robust to unequal covariances.
    method, correction, alpha, n_resamples, rng, nan_policy
        As for ``compare``.

    Returns
    -------
    ManovaResult
        ``fit.terms`` is the table of terms, and ``fit[name]`` a result like that of ``compare``.

    References
    ----------
    Langsrud (2003), Statistics and Computing 13, 163-167. Freedman and Lane (1983), Journal of
    Business & Economic Statistics 1, 292-298.

    Examples
    --------
    >>> import curvecheck as cc
    >>> fit = cc.manova(cc.datasets.iris(), "Species + Sepal.Length", equal_cov=True)
    >>> fit.terms["statistic"].round(4).to_dict()
    {'Species': 1.1224, 'Sepal.Length': 0.652}
    >>> fit["Sepal.Length"].drivers.index[0]
    'Petal.Length'
    """
    settings = Settings(alpha, equal_cov, method, n_resamples, seed_from(rng), correction)
    settings = replace(settings, always_pillai=True)
    reader = Reader(data)
    parsed = parse_formula(formula, reader.names)
    used = dict.fromkeys(name for term in parsed.terms for name in term)
    predictors = {name: reader.column(name, "formula") for name in used}
    clusters = reader.clusters(cluster, id)
    study = reader.study(
        parsed.terms,
        predictors,
        as_factors=parsed.as_factors,
        clusters=clusters,
        columns=parsed.responses or columns,
        nan_policy=nan_policy,
        ranks=settings.ranks,
    )
    units: dict[str, Any] = {}
    if clusters is not None:
        units = {"n_clusters": study.design.n_clusters, "_cluster_name": clusters.name}

    model, terms, results = _fit(study, settings)
    on_ranks = cache(lambda: _fit(study, settings.on_ranks())[2])
    labelled = {}
    for names, result in results.items():
        result = with_hint_of_ranks(result, settings, lambda names=names: on_ranks()[names])  # type: ignore[misc]
        labelled[term_label(names)] = replace(
            result,
            term=term_label(names),
            adjusted_for=tuple(term_label(t) for t in parsed.terms if not set(names) <= set(t)),
            _slope_of=" × ".join(str(name) for name in names if name in study.design.covariates),
            **units,
        )
    table = [
        (term.q, result.statistic, result.pvalue, result.effect.size)
        for term, result in zip(terms, labelled.values(), strict=True)
    ]
    index, space = pd.Index(list(labelled), name="term"), terms[0].space
    is_classical = not terms[0].is_clustered and not space.is_short and space.rank > 0
    return ManovaResult(
        formula=formula,
        alpha=alpha,
        n_rows=len(study.table),
        terms=pd.DataFrame(table, index, ["df", "statistic", "pvalue", "effect"]),
        results=labelled,
        _roots=dict(zip(labelled, map(_roots, terms), strict=True)) if is_classical else {},
        _residual_df=model.residual_df,
        _rank=space.rank,
        **study.table.left_out,
    )


def _fit(
    study: Study, settings: Settings
) -> tuple[LinearModel, list[Term], dict[TermNames, MeanTestResult]]:
    study = averaged(study.with_values(midranks(study.table.values)) if settings.ranks else study)
    if study.design.clusters is not None:
        settings = replace(settings, equal_cov=False)
    model = LinearModel(study.table.values, study.table.columns, study.design)
    terms, results = [], {}
    for names in study.design.terms:
        terms.append(term := model.term(names, settings.equal_cov))
        results[names] = report_term(model, study, names, term, settings)
    return model, terms, results


def _roots(term: Term) -> Array:
    ratios = np.linalg.svd(term.effects @ term.space.whiten, compute_uv=False) ** 2
    return np.asarray(ratios / (ratios + term.residual_df))
