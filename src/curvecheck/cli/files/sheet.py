"""What the reader of each format is told, and what it gives back."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from curvecheck.tables.frames import plain_name


@dataclass(frozen=True)
class FileOptions:
    """``labels`` are the columns whose cells are names even where they look like numbers, as
    ``007`` does."""

    encoding: str = "utf-8"
    separator: str | None = None
    decimal: str | None = None
    header: int | None = None
    sheet: str | None = None
    format: str | None = None
    labels: tuple[str, ...] = ()

    def is_label(self, name: str) -> bool:
        return folded(name) in map(folded, self.labels)


@dataclass(frozen=True)
class Style:
    """What a copy of a file's rows keeps of the file."""

    is_text: bool = False
    separator: str = ","
    has_byte_order_mark: bool = False
    has_header: bool = True
    metadata: Mapping[Any, Any] | None = None


@dataclass(frozen=True)
class Sheet:
    """``table`` is for analysis. ``original`` gives the same rows, with cells as they came."""

    table: pd.DataFrame
    original: Callable[[], pd.DataFrame]
    style: Style = Style()
    notes: list[str] = field(default_factory=list)


def folded(name: object) -> str:
    return str(plain_name(str(name))).casefold()
