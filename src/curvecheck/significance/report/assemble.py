"""From a fitted model to the result for one of its terms."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.errors import Caution
from curvecheck.significance.design.design import TermNames
from curvecheck.significance.design.study import Study
from curvecheck.significance.means.calibration import Evidence, calibrate
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.model.contrasts import as_objects
from curvecheck.significance.model.groups import Groups
from curvecheck.significance.model.linear_model import LinearModel
from curvecheck.significance.model.term import Term
from curvecheck.significance.report.band import EffectCurve, PairCurves
from curvecheck.significance.report.cautions import (
    cautions_of_test,
    serial_dependence,
    unequal_covariances,
)
from curvecheck.significance.report.confounders import Finding, cross_tables, find_confounders
from curvecheck.significance.report.drivers import column_drivers
from curvecheck.significance.report.effect import effect_with_interval
from curvecheck.significance.report.equivalence import equivalence_table
from curvecheck.significance.report.pairwise import compare_pairs
from curvecheck.significance.report.result import MeanTestResult, stated_p
from curvecheck.summaries.shape import Shape
from curvecheck.tables.chunks import map_chunks

_MOST_PAIR_BANDS = 6
_ROWS_FOR_SERIAL_CHECK = _MOST_ROWS_TO_RANK = 50_000


def report_groups(
    samples: Groups, settings: Settings, control: int | None, left_out: Mapping[str, Any]
) -> MeanTestResult:
    term = samples.term(settings.equal_cov, control, thin=settings.is_automatic)
    result = _report(term, settings, left_out)
    crossed = []
    for label, source in samples.sources.items():
        if source.layout.categories or getattr(source, "categories", None):
            work = partial(cross_tables, standardise=samples.standardiser, label=label)
            crossed += map_chunks(source, work)
    findings = find_confounders(term, crossed, result.pvalue <= settings.alpha)
    serial = serial_dependence(term, samples.shapes.values(), settings.alpha)
    unequal = unequal_covariances(term, samples) if settings.equal_cov else None
    return _cautioned(result, findings, serial, unequal)


def report_term(
    model: LinearModel, study: Study, names: TermNames, term: Term, settings: Settings
) -> MeanTestResult:
    result = _report(term, settings, study.table.left_out)
    if term.is_clustered:
        return result
    findings = []
    if study.table.categories:
        rows = model.restricted(model.hypothesis(names)[0]) * model.unit / term.spread
        table = replace(study.table, values=rows, groups=pd.Categorical(study.design.cells(names)))
        crossed, rejects = cross_tables(table, np.asarray), result.pvalue <= settings.alpha
        findings = find_confounders(term, [crossed], rejects)
    opening = Shape.of(model.residuals[:_ROWS_FOR_SERIAL_CHECK], diagonal=True)
    return _cautioned(result, findings, serial_dependence(term, [opening], settings.alpha))


def _cautioned(
    result: MeanTestResult, findings: list[Finding], serial: Caution | None, *others: Caution | None
) -> MeanTestResult:
    serial = None if any(finding.is_sorted for finding in findings) else serial
    added = (*(finding.caution for finding in findings), serial, *others)
    return replace(result, cautions=(*result.cautions, *filter(None, added)))


def _report(term: Term, settings: Settings, left_out: Mapping[str, Any]) -> MeanTestResult:
    length = float(term.contrasts.take(slice(1)).of(term.levels)[0, 0])
    curve = EffectCurve(term.effects, term.noise, length)
    evidence = calibrate(term, settings, curve.on_path)
    band = curve.band(evidence.curve or curve.tube_law(), settings.alpha)
    pairs = compare_pairs(term, evidence, settings) if term.q > 1 else None
    pair_curves = None
    if pairs is not None:
        pair_curves = _pair_curves(term, pairs, curve, band.critical, evidence)
    band = band if evidence.rejects else band.retaining_zero(evidence.pvalue)
    coords = {"group": as_objects(list(term.groups)), "t": curve.t}
    equivalence = None if settings.margin is None else equivalence_table(term, evidence, settings)
    return MeanTestResult(
        statistic=evidence.statistic,
        pvalue=evidence.pvalue,
        pvalue_is_bound=evidence.is_bound,
        method=("on ranks, " if settings.ranks else "") + evidence.method,
        df=evidence.df,
        n_resamples=evidence.n_resamples,
        alpha=settings.alpha,
        correction=settings.correction,
        groups=term.groups,
        curves=band.curves,
        regions=band.regions,
        critical_value=band.critical,
        band_method="the tube formula" if evidence.curve is None else "the same resamples",
        mean_curves=xr.DataArray(curve.on_grid(term.levels @ term.effects), coords),
        effect=effect_with_interval(term, evidence, settings.alpha),
        drivers=column_drivers(term, evidence, settings),
        pairs=pairs,
        equivalence=equivalence,
        equivalent=None
        if equivalence is None
        else bool(equivalence["pvalue"].max() <= settings.alpha),
        cautions=tuple(filter(None, cautions_of_test(term, evidence, settings))),
        on_ranks=settings.ranks,
        _columns=term.columns,
        _first_pair=(term.contrasts.first[0], term.contrasts.second[0]),
        _pair_curves=pair_curves,
        _is_non_normal=evidence.is_non_normal,
        **left_out,
    )


def _pair_curves(
    term: Term, pairs: pd.DataFrame, curve: EffectCurve, critical: float, evidence: Evidence
) -> PairCurves:
    adjusted, effect = pairs["pvalue_adjusted"].to_numpy(), pairs["effect"].to_numpy()
    shown = np.sort(np.lexsort((-effect, pairs["pvalue"].to_numpy()))[:_MOST_PAIR_BANDS])
    lengths, effects, noise = term.some_contrasts(shown)
    widening = 1.0
    if evidence.curve is not None and np.isfinite(critical):
        widening = max(1, critical / curve.tube_law().critical(evidence.alpha))
    labels = [f"{term.contrasts.first[pair]} − {term.contrasts.second[pair]}" for pair in shown]
    differ, alpha = adjusted[shown] <= evidence.alpha, evidence.alpha / len(pairs)
    return PairCurves(labels, effects, noise, lengths, differ, alpha, widening)


def with_hint_of_ranks(
    result: MeanTestResult, settings: Settings, on_ranks: Callable[[], MeanTestResult]
) -> MeanTestResult:
    """Skew and outliers can hide from means a difference that ranks would show."""
    is_open = settings.method == "auto" and result.pvalue > settings.alpha and result._is_non_normal
    if not is_open or sum(result.groups.values()) > _MOST_ROWS_TO_RANK:
        return result
    if (ranked := on_ranks()).pvalue > settings.alpha:
        return result
    caution = Caution(
        f"The ranks do differ ({stated_p(ranked.pvalue, ranked.pvalue_is_bound)} with "
        'method="rank"), so there is a difference of some kind, though perhaps not in the means.',
        option="method",
    )
    return replace(result, cautions=(caution, *result.cautions))
