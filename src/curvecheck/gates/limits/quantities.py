"""What a check measures: values and shares, in this batch and in each past one.

A reference without a history is a past of one batch. Arrays of the past have a row for each batch,
with NaN where it is unknown.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from curvecheck.core.types import Array, Name

UP, DOWN, BOTH = 1, -1, 0
CALM = 24.0
"""The tail of what only a rare day moves far."""
STEADY = 60.0
"""The tail of what the pipeline sets, and the weather and holidays do not."""


class Judged(NamedTuple):
    """One quantity in the user's units: ``now`` with its interval, what was ``expected``, and the
    ``edge`` past which it fails. ``is_new`` says that the past never differed from the expected."""

    now: float
    lower: float
    upper: float
    expected: float
    edge: float
    tolerated: float
    is_new: bool = False


class Words(NamedTuple):
    """A fault in plain words, and the worst rows. ``detail`` replaces the usual figures."""

    headline: str
    rows: Sequence[Any] = ()
    detail: str | None = None
    is_cause: bool = False
    """It explains the column's other findings, whichever checks made them."""
    others: Sequence[Name] | None = ()


@dataclass(kw_only=True)
class Quantities:
    """Some quantities of one column. ``describe(i, judged)`` words a failure of the i-th, and
    ``label(i)`` names it on an axis. Each p-value is multiplied by ``penalty``. Between batches the
    quantities have a t tail on at most ``tail`` degrees of freedom."""

    check: str
    column: Name | None
    label: Callable[[int], str]
    describe: Callable[[int, Judged], Words]
    side: int = BOTH
    tolerance: Any = 0.0
    penalty: float = 1.0
    tail: float = 8.0
    group: str | None = None


@dataclass(kw_only=True)
class Values(Quantities):
    """Values on a scale where errors are about normal, which ``shown`` turns into units.

    ``wide`` is a generous standard deviation between batches, for a history too short to show its
    own. A change under ``floor`` always passes. ``df`` belongs to the sampling errors.
    ``columns(i)`` names whom the i-th is about.
    """

    now: Array
    error: Array
    past: Array
    past_error: Array
    wide: float
    floor: float = 0.0
    df: float = np.inf
    shown: Callable[[Array], Array] = np.asarray
    columns: Callable[[int], Name | None] | None = None
    is_location: bool = False


@dataclass(kw_only=True)
class Shares(Quantities):
    """``count`` of ``size`` rows. The tolerance is in standard deviations of a 0/1 column (Cohen's
    h), and does not apply to what never happened. In a history, rare rows come together, at least
    ``burst`` at a time."""

    count: Array
    size: float
    past: Array
    past_size: Array
    burst: float = 2.0
