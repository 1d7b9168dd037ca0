"""The numbers that the plot of a screening result draws, worked out when it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Array
from curvecheck.outliers.columns.codes import blanked
from curvecheck.outliers.detectors.model import Model
from curvecheck.outliers.scored import Population


@dataclass(frozen=True)
class PlotData:
    """``cells`` are those of the rows at the ascending positions ``kept``.

    They cover the positions ``ordinary`` and ``flagged``. ``cutoff`` is the score at p = ``level``.
    """

    cells: Array
    kept: Array
    ordinary: Array
    flagged: Array
    owners: Array
    populations: Sequence[Population]
    level: float
    cutoff: float

    def envelopes(self) -> list[Array]:
        """For each population, its correlations times the distance that would reach the cut-off."""
        models = [population.model for population in self.populations]
        return [_reach(model, self.level) * _correlations(model) for model in models]

    def deviations(self, positions: Array) -> Array:
        """The rows, standardised about their own population's centre."""
        cells, owners = self.cells[self.kept.searchsorted(positions)], self.owners[positions]
        deviations = np.zeros(cells.shape)
        for owner in np.unique(owners[owners >= 0]):
            model, rows = self.populations[owner].model, np.flatnonzero(owners == owner)
            if model.distance:
                own = model.distance.deviations(model.plan, blanked(cells[rows], model.plan.codes))
                deviations[rows[:, None], model.plan.measured] = own
        return deviations


def _reach(model: Model, level: float) -> float:
    if (detector := model.mahalanobis) is None:
        return 0
    scores = np.geomspace(0.1, 1e12, 380)
    surprise = -np.log(detector.tail.pvalues(scores).clip(1e-300))
    share = model.shares[[found is detector for found in model.detectors].index(True)]
    return float(np.exp(np.interp(-np.log(level * share), surprise, np.log(scores))))


def _correlations(model: Model) -> Array:
    """Over all numeric columns, with zeros for those outside the Gaussian."""
    correlations, measured = np.zeros((len(model.plan.columns),) * 2), model.plan.measured
    if model.distance:
        correlations[np.ix_(measured, measured)] = model.distance.correlations
    return correlations
