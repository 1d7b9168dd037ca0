"""Shares, levels and times as they stand in a finding."""

import numpy as np

from curvecheck.core.privacy import is_hashed
from curvecheck.core.words import count, number, percent, quote

_UNITS = {"day": 86_400, "hour": 3600, "minute": 60, "second": 1}


def share_text(share: float) -> str:
    digits = 3 if share > 0.99 else 2
    return percent(float(f"{share:.{digits}g}"))


def moved(now: float, expected: float) -> str:
    """``up from none``, or ``down from 12%``."""
    before = share_text(expected) if expected else "none"
    return f"{'up' if now > expected else 'down'} from {before}"


def value_text(value: str | float) -> str:
    if isinstance(value, str):
        return "one of its levels" if is_hashed(value) else quote(value)
    return f"{value:.15g}" if float(value).is_integer() else f"{value:.7g}"


def date_text(seconds: float) -> str:
    text = str(np.datetime64(round(seconds), "s").astype("datetime64[m]"))
    return text.removesuffix("T00:00").replace("T", " ")


def duration_text(seconds: float) -> str:
    for unit, length in _UNITS.items():
        if seconds >= 0.99 * length:
            return count(round(seconds / length), unit)
    return f"{number(seconds)} seconds"


def batches_text(n: int) -> str:
    return f"{n:,} past batch{'' if n == 1 else 'es'}"
