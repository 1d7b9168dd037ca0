"""Errors and cautions that carry the column or option at fault."""

from __future__ import annotations

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, Self

if TYPE_CHECKING:  # the command line starts without NumPy
    from curvecheck.core.types import Name


class Option(NamedTuple):
    """An option within a message, which each interface spells in its own way."""

    name: str
    value: Any = None
    words: str | None = None
    """What to say in Python, where it is no keyword."""

    def __str__(self) -> str:
        return self.words or f"{self.name}={'' if self.value is None else repr(self.value)}"


class CurvecheckError(ValueError):
    """Unusable input. ``column`` and ``option`` name what is at fault, or are None."""

    def __init__(
        self, *parts: str | Option, column: Name | None = None, option: str | None = None
    ) -> None:
        super().__init__(*parts)
        self.column, self.option = column, option

    def spelled(self, spell: Callable[[Option], str]) -> str:
        return "".join(spell(part) if isinstance(part, Option) else part for part in self.args)

    def __str__(self) -> str:
        return self.spelled(str)


class OptionError(CurvecheckError):
    """An option's value is wrong, or does not go with the others."""


class TableError(CurvecheckError):
    """A table cannot be read, or does not match the one that it must."""


class TooLargeError(CurvecheckError):
    """The input is past a stated limit, or would not fit in memory."""


class ScreenFileError(CurvecheckError):
    """A Screen file is damaged, or from a newer release."""


class Caution(str):
    """A result's warning as text, with the ``columns`` behind it and the ``option`` that helps."""

    columns: tuple[Name, ...]
    option: str | None

    def __new__(cls, text: str, columns: tuple[Name, ...] = (), option: str | None = None) -> Self:
        caution = super().__new__(cls, text)
        caution.columns, caution.option = columns, option
        return caution
