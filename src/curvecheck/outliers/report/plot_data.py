"""The numbers that the plot of a screening result draws, worked out when it is drawn."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from curvecheck.core.types import Array
from curvecheck.outliers.detectors.model import Model
from curvecheck.outliers.scored import Population


@dataclass(frozen=True)
class PlotData:
    """``cells`` are those of the rows at the ascending positions ``kept``.

    They cover the positions ``ordinary`` and ``flagged``. The cut-off has the p-value ``level``.
    """

    cells: Array
    kept: Array
    ordinary: Array
    flagged: Array
    owners: Array
    populations: Sequence[Population]
    level: float

    @cached_property
    def cutoffs(self) -> Array:
        scores = np.geomspace(0.1, 1e12, 380)
        surprises = (-np.log(p.pvalues(scores).clip(1e-300)) for p in self.populations)
        return np.asarray(
            np.exp([np.interp(-np.log(self.level), own, np.log(scores)) for own in surprises])
        )

    def envelopes(self) -> list[Array]:
        """For each population, its correlations times the score at its cut-off."""
        pairs = zip(self.populations, self.cutoffs, strict=True)
        return [cutoff * _correlations(population.model) for population, cutoff in pairs]

    def deviations(self, positions: Array) -> Array:
        """The rows, standardised about their own population's centre."""
        cells, owners = self.cells[self.kept.searchsorted(positions)], self.owners[positions]
        deviations = np.zeros(cells.shape)
        for owner in np.unique(owners[owners >= 0]):
            model, rows = self.populations[owner].model, np.flatnonzero(owners == owner)
            if model.distance:
                own = model.distance.deviations(model.plan, cells[rows])
                deviations[rows[:, None], model.plan.measured] = own
        return deviations


def _correlations(model: Model) -> Array:
    """Over all numeric columns, with zeros for those outside the Gaussian."""
    correlations, measured = np.zeros((len(model.plan.columns),) * 2), model.plan.measured
    if model.distance:
        correlations[np.ix_(measured, measured)] = model.distance.correlations
    return correlations
