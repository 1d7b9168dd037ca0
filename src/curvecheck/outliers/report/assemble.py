"""From scored rows to a result: the flagged rows and their reasons."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd
import xarray as xr

from curvecheck.core.types import Array
from curvecheck.core.words import join, names, quote
from curvecheck.outliers.detectors.interface import Reasons
from curvecheck.outliers.detectors.model import Model
from curvecheck.outliers.detectors.neighbours import Neighbours
from curvecheck.outliers.pvalues.decision import decide
from curvecheck.outliers.pvalues.score import as_score
from curvecheck.outliers.report.plot_data import PlotData
from curvecheck.outliers.report.result import OutlierResult
from curvecheck.outliers.report.subgroup import Subgroup
from curvecheck.outliers.scored import NO_POPULATION, Population, Scored
from curvecheck.summaries.sampling import UNGROUPED
from curvecheck.tables.table import Layout, Table

_HIGHEST, _DRAWN_BULK, _DRAWN_FLAGGED = 5, 300, 60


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
    pvalue = scored.pvalue
    dimensions = max(population.model.plan.dimensions for population in populations)
    score = as_score(pvalue, dimensions)
    # Rules stand outside alpha, so they do not make the other rows easier to flag.
    significant, level = decide(np.where(scored.broken, np.nan, pvalue), alpha, control)
    outlier = significant | scored.broken
    flagged = np.flatnonzero(outlier)
    flagged = flagged[np.argsort(pvalue[flagged], kind="stable")]
    highest = _highest(scored, outlier)
    ordinary = np.arange(0, len(score), len(score) // _DRAWN_BULK + 1)
    ordinary = ordinary[~outlier[ordinary] & (scored.owner[ordinary] >= 0)]

    wanted = np.unique(np.concatenate([flagged, highest, ordinary]))
    cells, explained = fetch(wanted), np.append(flagged, highest)
    reasons = _reason_table(
        cells.take(wanted.searchsorted(explained)), explained, scored, populations
    )
    drawn = flagged[(reasons["kind"][: len(flagged)] != "code").to_numpy()][:_DRAWN_FLAGGED]
    picture = PlotData(
        cells.values,
        wanted,
        ordinary,
        drawn,
        scored.owner,
        populations,
        level,
        float(as_score(np.array(level), dimensions)),
    )
    subgroup = np.array([*(population.subgroup for population in populations), 0])[scored.owner]
    variables = {"score": score, "pvalue": pvalue, "outlier": outlier, "subgroup": subgroup}
    models = {p.group: p.model for p in reversed(populations)}
    plan = plan_table(dict(reversed(models.items())), described.layout)
    unused = {name: "too few values" for p in populations for name in p.model.plan.unused}
    return OutlierResult(
        rows=xr.Dataset({k: ("obs", v) for k, v in variables.items()}, described.row_coords()),
        flagged=reasons[: len(flagged)],
        highest=reasons[len(flagged) :],
        by_column=reasons["column"][: len(flagged)].value_counts().rename("flags"),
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
        roles = (
            model.plan.roles(
                model.distance.standardiser.skew
                if model.distance
                else np.zeros(len(model.plan.measured))
            )
            | aside
        )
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
    return np.asarray(top[np.argsort(candidates[top], kind="stable")][:_HIGHEST])


def _reason_table(
    cells: Table, positions: Array, scored: Scored, populations: Sequence[Population]
) -> pd.DataFrame:
    owners, reasons = scored.owner[positions], Reasons.blank(len(positions))
    least_ranked = np.zeros(len(positions))
    for owner in np.unique(owners):
        rows = np.flatnonzero(owners == owner)
        if owner == NO_POPULATION:
            reasons.fill(rows, _unseen_groups(cells.take(rows), populations))
        else:
            reasons.fill(rows, populations[owner].model.explain(cells.take(rows)))
            least_ranked[rows] = 1 / ((populations[owner].n_held_out or 0) + 1)
    table: dict[str, Any] = {
        "kind": reasons.kind,
        "pvalue": scored.pvalue[positions],
        "column": reasons.column,
        # As lists, so that they get a float dtype unless a level is among them.
        "observed": reasons.observed.tolist(),
        "expected": reasons.expected.tolist(),
        "reason": reasons.reason,
        "position": positions,
    }
    if cells.groups is not None:
        table["group"] = np.asarray(cells.groups)
    if populations[0].n_held_out is not None:
        table["extrapolated"] = (scored.pvalue[positions] < least_ranked) & ~scored.broken[
            positions
        ]
    return pd.DataFrame(table, cells.labels.rename(cells.labels.name or "row"))


def _unseen_groups(cells: Table, populations: Sequence[Population]) -> Reasons:
    groups, known = np.asarray(cells.groups, object), names(p.group for p in populations)
    texts = [f"unseen group {quote(group)}; the reference has {known}" for group in groups]
    return Reasons("rule", cells.layout.by, groups, None, texts)


def describe_models(models: Sequence[Model]) -> str:
    fitted = [(model.plan, model.distance) for model in models if model.distance]
    used = ["robust Mahalanobis distance", "single cells"] if fitted else ["single cells"]
    if any(isinstance(found, Neighbours) for model in models for found in model.detectors):
        used.append("nearest rows")
    text = join(used)
    if any(distance.gaussian.shrinkage for _, distance in fitted):
        text += "; correlations shrunken"
    skewed = {
        plan.columns[plan.measured[j]]: None
        for plan, distance in fitted
        for j in np.flatnonzero(distance.standardiser.skew)
    }
    return text + (f"; skew removed from {names(skewed, 4)}" if skewed else "")
