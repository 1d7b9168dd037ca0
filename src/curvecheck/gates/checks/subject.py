"""One column of the batch beside its past: what every check of columns is given."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from curvecheck.core.privacy import is_hashed
from curvecheck.core.types import Array, Name
from curvecheck.core.words import column_label
from curvecheck.gates.batches.cells import Cells
from curvecheck.gates.batches.roles import DURATIONS, Role
from curvecheck.gates.batches.summary import level_key
from curvecheck.gates.evidence import WORST_ROWS
from curvecheck.gates.history import Course
from curvecheck.gates.limits.quantities import UP, Judged, Shares, Words
from curvecheck.gates.settings import Settings
from curvecheck.gates.wording import moved, share_text
from curvecheck.summaries.distribution import Distribution, Tally


@dataclass(frozen=True)
class Subject:
    """``is_sample`` says that the past is one table, of which a sound batch is a random draw."""

    name: Name
    role: Role
    group: str | None
    cells: Cells
    now: Distribution
    tally: Tally
    past: Course
    is_sample: bool
    settings: Settings
    spellings: tuple[str, ...] = ()

    @property
    def label(self) -> str:
        unit = " (in seconds)" if self.role.kind == DURATIONS else ""
        return column_label(self.name) + unit

    @property
    def numbers(self) -> Array:
        return self.cells.numbers[self.name]

    def spelled(self, value: Any) -> Any:
        """A level that is rare in each batch may be common enough in the whole to have a name."""
        if not is_hashed(value):
            return value
        return next((s for s in self.spellings if s != value and level_key(s) == value), value)

    def tolerance(self, check: str) -> float:
        return self.settings.tolerance_for(check, self.name)

    def about(self, check: str) -> dict[str, Any]:
        """The fields that every quantity of this column has."""
        return {"check": check, "column": self.name, "group": self.group}

    def rows(self, is_marked: Array) -> list[Any]:
        return first_rows(self.cells, is_marked)

    def top_rows(self, sizes: Array) -> list[Any]:
        order = np.argsort(-sizes, kind="stable")[:WORST_ROWS]
        return list(self.cells.labels[order].tolist())

    def share(
        self,
        check: str,
        count: float,
        past: Array,
        what: Callable[[], tuple[str, Array]],
        **options: Any,
    ) -> Shares:
        """One kind of value that may become commoner. ``what()`` ends the sentence "5% of x ...",
        and marks its rows."""

        def describe(_: int, judged: Judged) -> Words:
            predicate, is_marked = what()
            headline = f"{share_text(judged.now)} of {self.label} {predicate}"
            return Words(f"{headline}, {moved(judged.now, judged.expected)}", self.rows(is_marked))

        known = np.where(np.isnan(past), 0, self.past.present)
        defaults: dict[str, Any] = {
            "size": self.now.present,
            "past_size": known,
            "tolerance": self.tolerance(check),
        }
        return Shares(
            **self.about(check),
            count=np.array([count]),
            past=past[:, None],
            side=UP,
            label=lambda _: f"{self.label} {what()[0]}",
            describe=describe,
            **{**defaults, **options},
        )


def first_rows(cells: Cells, is_marked: Array) -> list[Any]:
    return list(cells.labels[np.flatnonzero(is_marked)[:WORST_ROWS]].tolist())
