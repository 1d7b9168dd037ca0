"""``find_outliers``: screening one table against itself."""

from collections.abc import Sequence
from typing import Any

from curvecheck.core.blocks import progress, single_threaded_blas
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.options import check_choice
from curvecheck.core.types import Name, TableLike
from curvecheck.outliers.columns.plan import LEAST_ROWS
from curvecheck.outliers.columns.requirements import check_sizes
from curvecheck.outliers.one_table import Screening
from curvecheck.outliers.pvalues.decision import check_decision
from curvecheck.outliers.report.assemble import describe_models, report
from curvecheck.outliers.report.result import OutlierResult
from curvecheck.summaries.sampling import (
    named_groups,
    profile_groups,
)
from curvecheck.tables.frames import is_lazy
from curvecheck.tables.read import read_cells


def find_outliers(
    data: TableLike,
    *,
    by: Any = None,
    id: Any = None,
    alpha: float = 0.05,
    control: str = "fdr",
    model: str = "auto",
    columns: Sequence[Name] | None = None,
) -> OutlierResult:
    """Find the rows that do not belong in a table, and say why.

    The null hypothesis for each row is that it comes from the same source as the others. A row is
    judged by its robust Mahalanobis distance, by its single cells and levels, and by how it differs
    from its nearest rows, on the cells that it has. Rows in company are not outliers: a far cluster
    is reported as a subgroup, and screened on its own. There is no contamination setting.

    Parameters
    ----------
    data
        A table in memory, with at least 10 rows in each group.
    by, id, columns
        Screen each group on its own; the row-label column; which columns to use.
    alpha, control
        ``"fdr"`` limits the expected share of false flags to ``alpha``, ``"fwer"`` the chance of
        any false flag, and ``"row"`` the chance for each sound row.
    model
        ``"auto"`` removes skew and fits the tail of the scores. ``"normal"`` assumes normal rows:
        slightly more power on those, and many false flags on anything else.

    Returns
    -------
    OutlierResult
        Every row's p-value, the flagged rows with their reasons, and any subgroups.

    Notes
    -----
    One table cannot always tell a few mild outliers from a heavy tail, and then it flags nothing.
    Given a sound reference table, ``Screen`` needs no assumption about shape.

    References
    ----------
    Cerioli (2010), Journal of the American Statistical Association 105, 147-156.

    Examples
    --------
    >>> import curvecheck as cc
    >>> iris = cc.datasets.iris()
    >>> iris.loc[70, "Sepal.Width"] = 32.0
    >>> cc.find_outliers(iris, by="Species").flagged[["column", "observed"]]
              column  observed
    row
    70   Sepal.Width      32.0
    """
    check_decision(alpha, control)
    check_choice("model", model, ("auto", "normal"))
    if is_lazy(data):
        raise CurvecheckError(
            "find_outliers needs the table in memory. Compute it first, or use "
            "Screen.fit(data).find_outliers(data), which works chunk by chunk."
        )
    table = read_cells(data, columns=columns, by=by, id=id, read_text=True)
    search = Screening(table, model == "normal")
    groups = dict(named_groups(table))
    profiles, _ = profile_groups(table)
    check_sizes(profiles, LEAST_ROWS, "data")
    with single_threaded_blas():
        for name, rows in progress(groups.items(), "Screening groups", len(groups)):
            search.screen(name, rows, profiles[name])
    return report(
        table,
        search.scored,
        search.populations,
        table.take,
        alpha=alpha,
        control=control,
        method=describe_models([population.model for population in search.populations]),
        subgroups=search.subgroups,
    )
