"""Several visits of each subject, and pairs as the differences within them."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.errors import Option, TableError
from curvecheck.core.types import NanPolicy
from curvecheck.core.words import names, quote
from curvecheck.significance.design.design import Design, combine, means_by_code, representatives
from curvecheck.significance.design.reader import Reader
from curvecheck.significance.design.study import Study
from curvecheck.tables.matching import check_same_length


def subjects_by_label(reader: Reader) -> pd.Series:
    """Without ``id``, rows belong together by their labels, or else by their places."""
    first, *others = (frame.cells.index for frame in reader.frames)
    labels = first.append(others)
    if others:
        has_labels = all(frame.has_labels for frame in reader.frames)
        is_leftover = first.equals(others[0]) and first.has_duplicates and first.name is None
        if not has_labels:
            check_same_length(("a", len(first)), ("b", len(others[0])), "rows")
        if is_leftover or not has_labels:
            labels = np.tile(np.arange(len(first)), 2)
    return pd.Series(labels, name="row label")


def with_comparisons(study: Study, by: Any, nan_policy: NanPolicy) -> Study:
    """Without the subjects seen at one visit only."""
    design, visits = study.design, study.design.factors[by]
    assert design.subjects is not None
    cells = representatives(combine([design.subjects, visits.codes], design.n))
    alone = (np.bincount(design.subjects[cells]) == 1)[design.subjects]
    if not alone.any():
        return study
    if alone.all() or (len(visits.categories) == 2 and nan_policy == "raise"):
        listed = (
            f"only {quote(visit)} has {names(pd.unique(study.table.labels[rows]), 4)}"
            for visit in visits.categories.tolist()[:2]
            if (rows := alone & (visits == visit)).any()
        )
        raise TableError(
            f"Some rows have no partner: {'; '.join(listed)}. Pairs are matched by row label: ",
            Option("id"),
            " names a column that identifies them, and ",
            Option("nan_policy", "omit"),
            " leaves out those without one.",
            option="id",
        )
    kept = study.take(np.flatnonzero(~alone))
    # A pair that lost one row to a missing value is already counted.
    omitted = max(study.table.n_omitted, int(alone.sum()))
    omitted = omitted if len(visits.categories) == 2 else study.table.n_omitted + int(alone.sum())
    return replace(kept, table=replace(kept.table, n_omitted=omitted))


def differences(study: Study, by: Any) -> Study:
    """One row for each subject of two visits: its first mean less its second."""
    design = study.design
    assert design.subjects is not None
    cells = combine([design.subjects, design.factors[by].codes], design.n)
    means = means_by_code(study.table.values, cells)
    first = study.take(representatives(design.subjects))
    table = replace(first.table, values=means[::2] - means[1::2], categories={})
    return Study(table, Design(len(table), ((),), clusters=first.design.clusters))
