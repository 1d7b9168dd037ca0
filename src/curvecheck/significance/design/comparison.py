"""The design that the options of ``compare`` describe."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.errors import Option, OptionError
from curvecheck.core.types import Name, NanPolicy, TableLike
from curvecheck.core.words import quote
from curvecheck.significance.design.design import combine, representatives
from curvecheck.significance.design.reader import Reader
from curvecheck.significance.design.repeated_measures import subjects_by_label, with_comparisons
from curvecheck.significance.design.study import Study
from curvecheck.tables.groups import as_groups
from curvecheck.tables.lazy_sources import as_chunked


def is_column_list(data: TableLike, by: Any) -> bool:
    """Whether ``by`` lists columns, as opposed to a label for each row."""
    if not isinstance(by, list | tuple) or not by or not all(isinstance(x, str) for x in by):
        return False
    if len(set(by)) < len(by):
        return False
    return any(name in as_chunked(data, "data").empty.cells.columns for name in by[:8])


def read_comparison(
    tables: Sequence[TableLike],
    by: Any,
    adjust: Any,
    cluster: Any,
    id: Any,
    paired: bool,
    *,
    columns: Sequence[Name] | None,
    nan_policy: NanPolicy,
    ranks: bool,
) -> tuple[Study, Name | None]:
    """The study, whose first term is the one compared, and the name of its clusters."""
    reader = Reader(*tables)
    if len(tables) == 2:
        groups = pd.Series(np.repeat(["a", "b"], [len(frame.cells) for frame in reader.frames]))
    elif is_column_list(tables[0], by):
        groups = _combinations([reader.column(name, "by") for name in by])
    else:
        groups = reader.column(by, "by")
    compared: Name = by if isinstance(by, str) else "the group"
    predictors, as_factors, taken = {compared: groups}, {compared}, {compared, *reader.used}
    for name in _listed(adjust):
        if name not in reader.names and (written := re.fullmatch(r"C\((.*)\)", str(name))):
            as_factors.add(name := written[1])
        if name in taken:
            hint = f" names {quote(name)}, which is what is compared."
            raise OptionError(Option("adjust"), hint, column=name, option="adjust")
        predictors[name] = reader.column(name, "adjust")

    clusters, subjects = reader.clusters(cluster, id), None
    if paired:
        subjects = reader.column(id, "id") if id is not None else clusters
        subjects = subjects_by_label(reader) if subjects is None else subjects
        clusters = subjects if clusters is None else clusters
    study = reader.study(
        [(name,) for name in predictors],
        predictors,
        as_factors=as_factors,
        clusters=clusters,
        subjects=subjects,
        columns=columns,
        nan_policy=nan_policy,
        ranks=ranks,
    )
    if paired:
        study = with_comparisons(study, compared, nan_policy)
    return study, None if clusters is None else clusters.name


def _listed(adjust: Any) -> list[Name]:
    names = [] if adjust is None else adjust if isinstance(adjust, list | tuple) else [adjust]
    if not all(isinstance(name, str | int) for name in names):
        raise OptionError(Option("adjust"), " takes a column's name, or a list.", option="adjust")
    return list(names)


def _combinations(columns: Sequence[pd.Series]) -> pd.Series:
    """Labels such as "Adelie, female", in the order of each column's levels."""
    factors, n = list(map(as_groups, columns)), len(columns[0])
    codes = combine([factor.codes + np.intp(1) for factor in factors], n)
    first = representatives(codes)
    cells = zip(*(factor[first].tolist() for factor in factors), strict=True)
    labels = pd.Series([", ".join(map(str, cell)) for cell in cells])
    labels = labels.mask(np.any([factor.codes[first] < 0 for factor in factors], axis=0))
    return pd.Series(pd.Categorical(labels, labels.dropna().unique())[codes])
