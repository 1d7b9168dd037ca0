"""Numbers and names as they appear in verdicts and error messages."""

import difflib
from collections.abc import Iterable

import numpy as np
from numpy.typing import ArrayLike

_FORMATS = np.array([f".{digits}g" for digits in range(16)], object)


def quote(label: object) -> str:
    """A label as the user would type it."""
    return repr(label.item() if isinstance(label, np.str_ | np.number | np.bool_) else label)


def join(items: Iterable[object], most: int = 8) -> str:
    """``a, b and c``, or ``a, b and 7 more``."""
    words = [str(item) for item in items]
    if len(words) > most:
        words = [*words[:most], f"{len(words) - most:,} more"]
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def names(labels: Iterable[object], most: int = 8) -> str:
    return join(map(quote, labels), most)


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"


def numbers(values: ArrayLike, resolution: ArrayLike = np.inf) -> list[str]:
    """Four significant digits, or as many more as show a change of ``resolution``."""
    values = np.asarray(values, np.float64).ravel() + 0.0
    with np.errstate(divide="ignore", invalid="ignore"):
        size = np.floor(np.log10(np.abs(values))) + 1
        finest = np.floor(np.log10(np.abs(np.ravel(resolution))))
        needed = np.where(np.isfinite(finest), size - finest + 1, 0)
    digits = np.fmin(np.fmax(np.fmax(needed, np.where(size <= 9, size, 0)), 4), 15).astype(int)
    return list(map(format, values.tolist(), _FORMATS[digits].tolist()))


def number(value: float, resolution: float = np.inf) -> str:
    return numbers(value, resolution)[0]


def percent(share: float) -> str:
    return f"{100 * share:.4g}%"


def p_equals(pvalue: float) -> str:
    return "p < 1e-300" if pvalue < 1e-300 else f"p = {pvalue:.3g}"


def suggestion(wanted: object, known: Iterable[object]) -> str:
    """A sentence that offers the nearest name, or lists those that exist."""
    by_text = {str(name).casefold(): name for name in known}
    close = difflib.get_close_matches(str(wanted).casefold(), by_text, n=1)
    if close:
        return f"Did you mean {quote(by_text[close[0]])}?"
    return f"Choose from {names(by_text.values(), 12)}."


def column_label(column: str | int) -> str:
    """A column's name as it stands in a sentence."""
    return f"column {column}" if isinstance(column, int) else column
