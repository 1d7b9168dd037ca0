"""A subgroup, and what sets it apart."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.types import Array, Name
from curvecheck.core.words import column_label, join, numbers
from curvecheck.outliers.columns.plan import Plan
from curvecheck.summaries.sampling import UNGROUPED

_MOST_NAMED, _MOST_ROWS = 3, 1001


@dataclass(frozen=True)
class Subgroup:
    """A far cluster: its row labels, and the column that sets it apart most."""

    rows: pd.Index
    size: int
    group: Any
    column: Name | None
    description: str


def describe_subgroup(
    group: str, labels: pd.Index, plan: Plan, own: Array, main: Array
) -> Subgroup:
    """By the columns in which its rows' median is farthest from that of the ``main`` rows.

    Both are in a random order.
    """
    sides = [pd.DataFrame(values[:_MOST_ROWS, plan.measured]) for values in (own, main)]
    middle, usual = (side.median() for side in sides)
    spread = (sides[0] - middle).abs().median() + (sides[1] - usual).abs().median()
    apart = ((middle - usual).abs() / spread).fillna(0).nlargest(_MOST_NAMED)
    shown = apart.index[apart >= apart.iloc[0] / 2]
    columns, gaps = (
        [plan.columns[plan.measured[j]] for j in shown],
        np.asarray((middle - usual)[shown]),
    )
    medians = zip(columns, numbers(middle[shown], gaps), numbers(usual[shown], gaps), strict=True)
    words = join(f"{column_label(name)} is {a} against {b}" for name, a, b in medians)
    label = None if group == UNGROUPED else group
    return Subgroup(labels, len(labels), label, columns[0], f"typically {words}")
