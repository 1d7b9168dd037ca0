"""From scored rows to a result: the decision, the reasons and the picture."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.multiplicity import benjamini_hochberg, holm
from curvecheck.core.options import check_choice, check_probability
from curvecheck.core.types import Array
from curvecheck.core.words import names, quote
from curvecheck.outliers.model import Model
from curvecheck.outliers.reasons import Reason, explain
from curvecheck.outliers.result import OutlierResult, Picture, Subgroup
from curvecheck.summaries.samples import UNGROUPED
from curvecheck.tables.table import Layout, Table

NO_POPULATION = -1
_HIGHEST, _DRAWN_BULK, _DRAWN_FLAGGED = 5, 300, 60


@dataclass(frozen=True)
class Population:
    group: str
    model: Model
    pvalues: Callable[[Array], Array]
    extrapolates_above: float | None = None


@dataclass(frozen=True)
class Scored:
    """Every row's evidence; ``owner`` is the place of the population that judged it."""

    score: Array
    pvalue: Array
    broken: Array
    owner: Array

    @classmethod
    def blank(cls, n: int) -> "Scored":
        return cls(
            np.full(n, np.nan),
            np.full(n, np.nan),
            np.zeros(n, bool),
            np.full(n, NO_POPULATION, np.int16),
        )

    def record(
        self, rows: Array | slice, owner: int, score: Array, pvalue: Array, broken: Array
    ) -> None:
        self.score[rows], self.pvalue[rows] = score, pvalue
        self.broken[rows], self.owner[rows] = broken, owner


def calibrated(
    population: Population, table: Table, score: Array, broken: Array, n_learnt: int
) -> Array:
    """P-values, NaN where unscored. A broken rule is as rare as anything never seen before."""
    finite = np.isfinite(score)
    if finite.all():
        pvalue = population.pvalues(score)
    else:
        pvalue = np.where(np.isnan(score), np.nan, 0)
        pvalue[finite] = population.pvalues(score[finite])
    wild, alone = population.model.ranges.pvalues(table.values)
    pvalue[wild] = np.minimum(pvalue[wild], alone)
    pvalue[broken] = np.fmin(pvalue[broken], 1 / (n_learnt + 1))
    return pvalue


def check_decision(alpha: float, control: str) -> None:
    check_probability("alpha", alpha)
    check_choice("control", control, ("fdr", "fwer", "row"))


def decide(pvalue: Array, alpha: float, control: str) -> tuple[Array, float]:
    """Which p-values are significant, and the level below which one more would have been."""
    significant = pvalue <= alpha
    if control == "row":
        return significant, alpha
    n_tests, candidates = max(1, int((~np.isnan(pvalue)).sum())), np.flatnonzero(significant)
    adjust = holm if control == "fwer" else benjamini_hochberg
    significant[candidates] = adjust(pvalue[candidates], n_tests) <= alpha
    found = int(significant.sum())
    return significant, alpha * (
        max(found, 1) / n_tests if control == "fdr" else 1 / max(1, n_tests - found)
    )


def report(
    described: Table,
    scored: Scored,
    populations: Sequence[Population],
    fetch: Callable[[Array], Table],
    *,
    alpha: float,
    control: str,
    method: str,
    subgroups: Sequence[Subgroup] = (),
) -> OutlierResult:
    """``described`` has all labels and groups; ``fetch`` gets cells by ascending position."""
    score, pvalue = scored.score, scored.pvalue
    # Rules stand outside alpha, so they do not make the other rows easier to flag.
    significant, level = decide(np.where(scored.broken, np.nan, pvalue), alpha, control)
    outlier = significant | scored.broken
    flagged = np.flatnonzero(outlier)
    flagged = flagged[np.lexsort((-np.nan_to_num(score[flagged]), pvalue[flagged]))]
    highest = _highest(scored, outlier)
    ordinary = np.arange(0, len(score), len(score) // _DRAWN_BULK + 1)
    ordinary = ordinary[~outlier[ordinary] & (scored.owner[ordinary] >= 0)]

    wanted = np.unique(np.concatenate([flagged, highest, ordinary]))
    cells = fetch(wanted)

    def at(positions: Array) -> Table:
        return cells.take(wanted.searchsorted(positions))

    explained = np.append(flagged, highest)
    reasons = _reason_table(at(explained), explained, scored, populations)
    cutoffs = np.array([_score_at(population, level) for population in populations])
    drawn = flagged[:_DRAWN_FLAGGED]
    picture = Picture(
        bulk=_deviations(at(ordinary), scored.owner[ordinary], populations),
        flagged=_deviations(at(drawn), scored.owner[drawn], populations),
        envelopes=[
            _envelope(p.model, cutoff) for p, cutoff in zip(populations, cutoffs, strict=True)
        ],
        cutoffs=cutoffs,
        owners=scored.owner,
    )
    variables = {"score": score, "pvalue": pvalue, "outlier": outlier}
    models = {p.group: p.model for p in reversed(populations)}
    plan = plan_table(dict(reversed(models.items())), described.layout)
    unused = {name: "too few values" for p in populations for name in p.model.plan.unused}
    return OutlierResult(
        rows=xr.Dataset({k: ("obs", v) for k, v in variables.items()}, described.row_coords()),
        flagged=reasons[: len(flagged)],
        highest=reasons[len(flagged) :],
        subgroups=list(subgroups),
        unscored=described.labels[np.isnan(pvalue)],
        plan=plan,
        method=method,
        alpha=alpha,
        control=control,
        _picture=picture,
        set_aside={**described.layout.set_aside, **unused},
    )


def plan_table(models: dict[str, Model], layout: Layout) -> pd.DataFrame:
    aside = {name: ("set aside", reason) for name, reason in layout.set_aside.items()}
    rows = []
    for group, model in models.items():
        roles = model.plan.roles(model.scale.skew) | aside
        rows += [
            (name, group, *roles[name]) for name in (*layout.numbers, *layout.categories, *aside)
        ]
    name, *fields = zip(*rows, strict=True)
    plan = dict(zip(("group", "role", "detail"), fields, strict=True))
    if UNGROUPED in models:
        del plan["group"]
    return pd.DataFrame(plan, pd.Index(name, name="column"))


def _highest(scored: Scored, outlier: Array) -> Array:
    candidates = np.where(outlier | np.isnan(scored.pvalue), np.inf, scored.pvalue)
    limit = np.partition(candidates, min(_HIGHEST, len(candidates)) - 1)[:_HIGHEST].max()
    top = np.flatnonzero(candidates <= min(limit, 1))
    return np.asarray(top[np.lexsort((-scored.score[top], candidates[top]))][:_HIGHEST])


def _reason_table(
    cells: Table, positions: Array, scored: Scored, populations: Sequence[Population]
) -> pd.DataFrame:
    owners, reasons = scored.owner[positions], np.empty(len(positions), object)
    extrapolated = np.zeros(len(positions), bool)
    for owner in np.unique(owners):
        rows = np.flatnonzero(owners == owner)
        if owner == NO_POPULATION:
            found = _unseen_groups(cells.take(rows), populations)
        else:
            found = explain(populations[owner].model, cells.take(rows))
            edge = populations[owner].extrapolates_above or np.inf
            extrapolated[rows] = (scored.score[positions[rows]] > edge) & ~scored.broken[
                positions[rows]
            ]
        reasons[rows] = np.fromiter(found, object, len(found))
    kind, column, observed, expected, reason = (
        zip(*reasons, strict=True) if len(reasons) else [()] * 5
    )
    table: dict[str, Any] = {
        "kind": kind,
        "pvalue": scored.pvalue[positions],
        "column": np.array(column, object),
    }
    table |= {"observed": observed, "expected": expected, "reason": reason, "position": positions}
    if cells.groups is not None:
        table["group"] = np.asarray(cells.groups)
    if populations[0].extrapolates_above is not None:
        table["extrapolated"] = extrapolated
    return pd.DataFrame(table, cells.labels.rename(cells.labels.name or "row"))


def _unseen_groups(cells: Table, populations: Sequence[Population]) -> list[Reason]:
    assert cells.groups is not None
    known = names(population.group for population in populations)
    return [
        Reason(
            "rule",
            cells.layout.by,
            group,
            None,
            f"unseen group {quote(group)}; the reference has {known}",
        )
        for group in cells.groups
    ]


def _score_at(population: Population, level: float) -> float:
    scores = np.geomspace(0.1, 1e12, 380)
    return float(
        np.exp(
            np.interp(
                -np.log(level), -np.log(population.pvalues(scores).clip(1e-300)), np.log(scores)
            )
        )
    )


def _deviations(cells: Table, owners: Array, populations: Sequence[Population]) -> Array:
    deviations = np.zeros(cells.values.shape)
    for owner in np.unique(owners[owners >= 0]):
        model, rows = populations[owner].model, np.flatnonzero(owners == owner)
        if model.gaussian is not None:
            completed = model.gaussian.completed(model.standardise(cells.values[rows]))
            deviations[rows[:, None], model.plan.measured] = completed / np.sqrt(
                model.gaussian.variances
            )
    return deviations


def _envelope(model: Model, cutoff: float) -> Array:
    envelope = np.zeros((len(model.plan.columns),) * 2)
    if model.gaussian is not None:
        spread = np.sqrt(model.gaussian.variances)
        correlation = np.linalg.inv(model.gaussian.precision) / np.outer(spread, spread)
        envelope[np.ix_(model.plan.measured, model.plan.measured)] = cutoff * correlation
    return envelope
