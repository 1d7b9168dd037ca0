"""The base of every result: frozen evidence that prints its verdict."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, TypeVar, dataclass_transform

from curvecheck.core.plain import to_plain
from curvecheck.core.report import write_report
from curvecheck.core.summary import Summary
from curvecheck.core.types import Name
from curvecheck.core.words import count, join, quote

if TYPE_CHECKING:
    from matplotlib.axes import Axes

T = TypeVar("T")


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(field,))
def result_class(cls: type[T]) -> type[T]:
    """A frozen, keyword-only dataclass that keeps the printed verdict as its repr."""
    return dataclass(frozen=True, kw_only=True, repr=False, eq=False)(cls)


@result_class
class Result(ABC):
    """Evidence from one call. It has no truth value, so ``assert result`` cannot pass by accident.

    Attributes
    ----------
    set_aside
        Columns that were not used, each with the reason.
    n_omitted
        Rows left out under ``nan_policy="omit"``.
    """

    set_aside: Mapping[Name, str] = field(default_factory=dict)
    n_omitted: int = 0

    @abstractmethod
    def _summary(self) -> Summary: ...

    @abstractmethod
    def plot(self, ax: Axes | None = None) -> Axes:
        """Draw the result, on ``ax`` if given, and return the main Axes."""

    def _full_summary(self) -> Summary:
        return self._summary()

    def summary(self, *, full: bool = False) -> Summary:
        """The verdict, findings and method that printing shows; ``full`` has longer tables."""
        summary = self._full_summary() if full else self._summary()
        method = list(summary.method)
        if self.set_aside:
            reasons = (f"{quote(name)} ({reason})" for name, reason in self.set_aside.items())
            method.append(f"Set aside: {join(reasons, most=20)}.")
        if self.n_omitted:
            method.append(f"Omitted {count(self.n_omitted, 'row')} with missing values.")
        return replace(summary, method=method)

    def to_dict(self) -> dict[str, Any]:
        """Every public field as plain JSON values, with the ``verdict`` sentence."""
        return {"verdict": self._summary().verdict, **to_plain(self)}

    def to_html(self, path: str | os.PathLike[str], *, title: str | None = None) -> None:
        """Write one self-contained page: the verdict, the figure, the tables and the method."""
        write_report(path, [(self.summary(full=True), self.plot)], title)

    def __repr__(self) -> str:
        return self.summary().text()

    def _repr_html_(self) -> str:
        return self.summary().html()

    def __bool__(self) -> bool:
        raise TypeError(
            f"A {type(self).__name__} is neither true nor false. "
            "Test one of its fields, as in `result.pvalue < 0.05`."
        )


@result_class
class Check(Result):
    """A result that passes or fails, and is truthy exactly when it passes."""

    passed: bool

    def __bool__(self) -> bool:
        return self.passed
