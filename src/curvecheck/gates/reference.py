"""All that is learnt from a reference table, and reading a batch as that table was read."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Self

from curvecheck.core.blocks import progress, single_threaded_blas
from curvecheck.core.errors import Option, OptionError, TableError
from curvecheck.core.types import TableLike
from curvecheck.core.words import quote
from curvecheck.gates.baseline import Baseline
from curvecheck.outliers.columns.plan import LEAST_ROWS, make_plan
from curvecheck.outliers.columns.requirements import check_sizes
from curvecheck.outliers.detectors.model import SAMPLED_ROWS
from curvecheck.outliers.reference import RowModel
from curvecheck.summaries.sampling import (
    UNGROUPED,
    profile_groups,
    sample_groups,
)
from curvecheck.tables.chunks import Source, read_source
from curvecheck.tables.table import Layout


@dataclass(frozen=True, repr=False, eq=False)
class Reference:
    """For each group, a model of its rows and a baseline of its columns."""

    layout: Layout
    row_models: tuple[RowModel, ...]
    baselines: tuple[Baseline, ...]
    n_ungrouped: int

    @classmethod
    def learn(cls, reference: TableLike, *, with_rows: bool = True, **roles: Any) -> Self:
        source = read_source(
            reference, nan_policy=None, argument="reference", read_text=True, **roles
        )
        profiles, chunk_sizes = profile_groups(source)
        check_sizes(profiles, LEAST_ROWS, "reference")
        samples = sample_groups(source, profiles, chunk_sizes, SAMPLED_ROWS)
        row_models, baselines = [], []
        with single_threaded_blas():
            for name, sample in progress(samples.items(), "Fitting groups", len(samples)):
                plan = make_plan(sample := sample.shuffled())
                baselines.append(Baseline.fit(name, plan, sample))
                if with_rows:
                    row_models.append(RowModel.fit(name, plan, sample))
        n_ungrouped = sum(chunk_sizes) - sum(profile.n for profile in profiles.values())
        return cls(source.layout, tuple(row_models), tuple(baselines), n_ungrouped)

    @property
    def is_grouped(self) -> bool:
        return self.baselines[0].name != UNGROUPED

    def read_batch(self, batch: TableLike, *, by: Any = None, id: Any = None) -> Source:
        if by is not None and not self.is_grouped:
            raise OptionError(
                "This screen was fitted without ",
                Option("by"),
                ", so a batch cannot have it.",
                option="by",
            )
        following, column = ("reference", self.layout), self.layout.by
        source = read_source(
            batch, nan_policy=None, following=following, argument="batch", by=by, id=id
        )
        if self.is_grouped and by is None and source.layout.by is None:
            needed = (
                "by= with a label for each row" if column is None else f"the column {quote(column)}"
            )
            raise TableError(
                f"This screen was fitted by group, so the batch needs {needed}.", column=column
            )
        return source
