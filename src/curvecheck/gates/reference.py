"""All that is learnt from a reference, and reading a batch as that reference was read."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from curvecheck.core.errors import Option, OptionError, TableError
from curvecheck.core.types import Name, TableLike
from curvecheck.core.words import quote
from curvecheck.gates.batches.roles import GROUP, TEXT, Role
from curvecheck.gates.batches.summary import WHOLE, BatchSummary
from curvecheck.gates.history import History
from curvecheck.gates.settings import Settings
from curvecheck.outliers.reference import RowModel
from curvecheck.tables.chunks import Source, read_source
from curvecheck.tables.table import Layout


@dataclass(frozen=True, repr=False, eq=False)
class Reference:
    """A model of the rows of each group, and summaries of the columns.

    Attributes
    ----------
    baseline
        The whole reference as one batch.
    histories
        None, one, or else one for each period that the batches to come might cover.
    time
        The column that dates the batches.
    accepted
        Columns that changed after the row models were fitted, and that those no longer judge.
    """

    layout: Layout
    row_models: tuple[RowModel, ...]
    roles: Mapping[Name, Role]
    baseline: BatchSummary
    histories: tuple[History, ...] = ()
    time: Name | None = None
    settings: Settings = field(default_factory=Settings)
    accepted: tuple[Name, ...] = ()

    @property
    def by(self) -> Name | None:
        """The column of groups."""
        return GROUP if GROUP in self.roles else self.layout.by

    @cached_property
    def as_sample(self) -> History:
        return History((self.baseline,))

    @property
    def own_history(self) -> History | None:
        """The past batches, if it is known what a batch is."""
        return next((history for history in self.histories if not history.is_guessed), None)

    @property
    def beyond_row_models(self) -> list[Name]:
        """Columns whose later values the row models cannot know."""
        calendar = [name for name, role in self.roles.items() if role.is_calendar]
        return [*self.accepted, *(calendar if self.own_history else ())]

    @cached_property
    def batch_layout(self) -> Layout:
        """The layout, with the spellings to which a batch's levels and groups are matched."""
        known: dict[Name, dict[str, None]] = {
            name: {} for name, role in self.roles.items() if role.kind == TEXT
        }
        latest = [history.batches[-1] for history in self.histories]
        for part in (part for batch in (self.baseline, *latest) for part in batch.parts.values()):
            for name in known.keys() & part.columns.keys():
                values = part.columns[name].values.tolist()  # numbers, if it has changed its type
                known[name] |= dict.fromkeys(v for v in values if isinstance(v, str))
        if self.by is not None:
            known[self.by] |= dict.fromkeys(self.baseline.parts.keys() - {WHOLE})
        spellings = {name: tuple(sorted(levels)) for name, levels in known.items()}
        return replace(self.layout, known_levels=spellings)

    def read_batch(self, batch: TableLike, *, by: Any = None, id: Any = None) -> Source:
        """For the row models, which need all their columns."""
        if by is not None and self.by is None:
            raise OptionError(
                "This screen was fitted without ",
                Option("by"),
                ", so a batch cannot have it.",
                option="by",
            )
        following = "reference", self.batch_layout
        source = read_source(
            batch, nan_policy=None, following=following, argument="batch", by=by, id=id
        )
        if self.by is not None and by is None and source.layout.by is None:
            raise self.lacks_groups()
        return source

    def lacks_groups(self) -> TableError:
        column = self.layout.by
        needed = (
            "by= with a label for each row" if column is None else f"the column {quote(column)}"
        )
        return TableError(
            f"This screen was fitted by group, so the batch needs {needed}.", column=column
        )
