"""What a result has to say, and its text and HTML forms."""

import functools
import re
import textwrap
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Self

import pandas as pd

from curvecheck.core.terminal import printable, without_controls
from curvecheck.core.words import number

_WIDTH = 100
_MARKUP = re.compile(r"[\\`*\[\]<>|~&$#@!]|(?<![^\W_])_|_(?![^\W_])")


class Folded(str):
    """A finding with lesser ones ``beneath`` it."""

    beneath: Sequence[str]

    def __new__(cls, text: str, beneath: Sequence[str] = ()) -> Self:
        line = super().__new__(cls, text)
        line.beneath = beneath
        return line


@dataclass(frozen=True)
class Summary:
    """The verdict first, then findings, small tables and the method."""

    verdict: str
    findings: Sequence[str] = ()
    tables: Mapping[str, pd.DataFrame] = field(default_factory=dict)
    method: Sequence[str] = ()

    def text(self) -> str:
        lines = [_wrap(self.verdict, "")]
        for line in self.findings:
            lines.append(_wrap(line, "  "))
            lines += [_wrap(f"- {lesser}", "    ") for lesser in getattr(line, "beneath", ())]
        for title, table in self.tables.items():
            lines += [_wrap(f"{title}:", "  "), *_aligned(*cells(table))]
        return "\n".join([*lines, *(_wrap(line, "  ") for line in self.method)])

    def markdown(self) -> str:
        lines = [f"### {_literal(self.verdict)}", ""]
        for line in self.findings:
            lines.append(f"- {_literal(line)}")
            lines += [f"  - {_literal(lesser)}" for lesser in getattr(line, "beneath", ())]
        for title, table in self.tables.items():
            (header, *body), numeric = cells(table)
            rule = "| " + " | ".join("--:" if right else "---" for right in numeric) + " |"
            first, *rest = ("| " + " | ".join(map(_literal, row)) + " |" for row in (header, *body))
            lines += ["", f"**{_literal(title)}**", "", first, rule, *rest]
        for line in self.method:
            lines += ["", _literal(line)]
        return "\n".join(lines) + "\n"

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


def _literal(text: str) -> str:
    """Users' text, safe from Markdown."""
    return _MARKUP.sub(r"\\\g<0>", without_controls(text).replace("\n", " "))


def _wrap(line: str, indent: str) -> str:
    return textwrap.fill(
        printable(line),
        _WIDTH,
        initial_indent=indent,
        subsequent_indent=indent + "  ",
        break_long_words=False,
        break_on_hyphens=False,
    )


def _aligned(rows: list[list[str]], numeric: list[bool]) -> list[str]:
    rows = [[printable(cell).replace("\n", " ") for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    pads = [str.rjust if right else str.ljust for right in numeric]
    padded = ([pad(c, w) for c, w, pad in zip(row, widths, pads, strict=True)] for row in rows)
    return [f"    {'  '.join(row)}".rstrip() for row in padded]
