"""A first look at a sample: its bulk, and whether the rows outside that are alone or in company."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from curvecheck.core.types import Array
from curvecheck.outliers.bulk.company import in_company
from curvecheck.outliers.bulk.distance import find_bulk
from curvecheck.outliers.columns.codes import without_codes
from curvecheck.outliers.columns.features import Features
from curvecheck.outliers.columns.plan import Plan, least_company
from curvecheck.outliers.detectors.cell_residual import CellResidual
from curvecheck.outliers.detectors.interface import (
    Training,
)
from curvecheck.outliers.detectors.model import Model
from curvecheck.outliers.detectors.neighbours import Neighbours
from curvecheck.outliers.detectors.odd_cell import OddCell
from curvecheck.outliers.detectors.rare_level import RareLevel
from curvecheck.outliers.pvalues.decision import decide
from curvecheck.summaries.sampling import GroupSample

_MOST_MEASURED = 1000
"""A wider table has no Mahalanobis distance, whose cost grows as the cube of its columns."""
SUSPECT_LEVEL = 0.05


def survey(plan: Plan, sample: GroupSample, assume_normal: bool = False) -> tuple[Training, Array]:
    """What to fit the detectors to, and each row's p-value at this first look."""
    table, blanked = sample.rows, without_codes(sample.rows, plan.codes)
    bulk, everywhere = None, np.ones(len(table), bool)
    if 0 < len(plan.measured) <= _MOST_MEASURED:
        bulk = find_bulk(plan, blanked, sample.profile.n, assume_normal)
    first = Training(plan, table, bulk, everywhere, ~everywhere)
    verdicts = Model.fit(first, left_out=(CellResidual, Neighbours, OddCell, RareLevel))[1]
    pvalue = np.where(verdicts.broken, np.nan, verdicts.pvalue)
    suspects = decide(pvalue, SUSPECT_LEVEL, "fdr")[0]
    if bulk:
        suspects |= bulk.score > bulk.tail.suspect_above
    accompanied = ~everywhere
    if suspects.sum() >= least_company(len(table)):
        points = Features.fit(plan, blanked).encode(plan, blanked)
        accompanied = in_company(np.nan_to_num(points), pvalue, suspects)
    return replace(first, sound=~suspects | accompanied, accompanied=accompanied), verdicts.pvalue
