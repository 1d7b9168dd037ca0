"""What a result has to say, and its text and HTML forms."""

import functools
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import pandas as pd

from curvecheck.core.words import number

_WIDTH = 100


@dataclass(frozen=True)
class Summary:
    """The verdict first, then findings, small tables and the method."""

    verdict: str
    findings: Sequence[str] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    method: Sequence[str] = ()

    def text(self) -> str:
        lines = [_wrap(self.verdict, ""), *(_wrap(line, "  ") for line in self.findings)]
        for title, table in self.tables.items():
            lines += [f"  {title}:", *_aligned(*cells(table))]
        return "\n".join([*lines, *(_wrap(line, "  ") for line in self.method)])

    def html(self) -> str:
        return render("summary.html", summary=self)


def cells(table: pd.DataFrame) -> tuple[list[list[str]], list[bool]]:
    """The header and rows as text, and which columns hold numbers."""
    flat = table.reset_index(allow_duplicates=True)
    body = [[_cell(value) for value in row] for row in flat.itertuples(index=False)]
    return [list(map(str, flat.columns)), *body], [kind.kind in "iuf" for kind in flat.dtypes]


def render(template: str, **context: Any) -> str:
    return str(_templates().get_template(template).render(cells=cells, **context))


@functools.cache
def _templates() -> Any:
    import jinja2

    loader = jinja2.PackageLoader("curvecheck.core")
    return jinja2.Environment(loader=loader, autoescape=True, trim_blocks=True, lstrip_blocks=True)


def _cell(value: object) -> str:
    if isinstance(value, float):
        return number(value) if value == value else ""
    return "" if value is None else str(value)


def _wrap(line: str, indent: str) -> str:
    return textwrap.fill(
        line,
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _aligned(rows: list[list[str]], numeric: list[bool]) -> list[str]:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if right else str.ljust for right in numeric]
    padded = ([pad(c, w) for c, w, pad in zip(row, widths, pads, strict=True)] for row in rows)
    return [f"    {'  '.join(row)}".rstrip() for row in padded]
