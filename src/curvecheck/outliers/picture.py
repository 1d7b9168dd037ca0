"""The numbers that the plot of a screening result draws."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array
from curvecheck.outliers.model import Model
from curvecheck.outliers.scored import Population
from curvecheck.tables.table import Table


@dataclass(frozen=True)
class Picture:
    """What the plot draws: rows as standardised deviations from their own population's centre."""

    bulk: Array
    flagged: Array
    envelopes: list[Array]
    """For each population, its covariance times the score at its cut-off."""
    cutoffs: Array
    owners: Array


def make_picture(
    cells_at: Callable[[Array], Table],
    ordinary: Array,
    flagged: Array,
    owners: Array,
    populations: Sequence[Population],
    level: float,
) -> Picture:
    """Of the rows at the positions ``ordinary`` and ``flagged``; the cut-off has p = ``level``."""
    cutoffs = np.array([_score_at(population, level) for population in populations])
    return Picture(
        bulk=_deviations(cells_at(ordinary), owners[ordinary], populations),
        flagged=_deviations(cells_at(flagged), owners[flagged], populations),
        envelopes=[_envelope(p.model, c) for p, c in zip(populations, cutoffs, strict=True)],
        cutoffs=cutoffs,
        owners=owners,
    )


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
