"""Whether a column of dates that has moved on with every batch has moved on again."""

from collections.abc import Iterator

import numpy as np

from curvecheck.core.types import Array
from curvecheck.gates.checks.subject import Subject
from curvecheck.gates.evidence import Finding, Tests
from curvecheck.gates.history import median
from curvecheck.gates.limits.quantities import Shares
from curvecheck.gates.wording import date_text, duration_text

_MOSTLY = 0.8
_LEAST_STEPS = 4
_FARTHEST_STEPS = 100
_STRAY_STEPS, _BURST = 10, 2.5


def follow_on(middles: Array, highs: Array) -> bool:
    """Whether each batch mostly lies after the last, as loads do and snapshots do not."""
    return len(middles) > 1 and bool(np.mean(middles[1:] > highs[:-1]) >= _MOSTLY)


def freshness(subject: Subject, is_the_time: bool) -> Iterator[Tests | Shares]:
    past, shape = subject.past, subject.now.shape
    is_known = ~np.isnan(past.shapes("middle"))
    if shape is None or subject.now.high is None or not is_known.any():
        return
    middles, highs = past.shapes("middle")[is_known], past.field("high")[is_known]
    if follow_on(middles, highs) or (is_the_time and len(middles) == 1):
        # A few mistyped years must not put the last batch's end in the future.
        end = min(highs[-1], middles[-1] + 3 * past.shapes("width")[is_known][-1])
        yield _moved_on(subject, shape.middle, middles, end)
        if len(middles) > 1 and shape.middle > end:
            yield from _stray_dates(subject, middles, shape.middle)
    elif len(steps := np.diff(highs)) >= _LEAST_STEPS and (steps > 0).all():
        slack = max(0, 2 * (median(steps) - steps.min()) - steps.min())
        yield _moved_on(subject, subject.now.high, highs, highs[-1] - slack)


def _moved_on(subject: Subject, now: float, past: Array, end: float) -> Tests:
    steps, last = np.diff(past), past[-1]
    farthest = max(_FARTHEST_STEPS * median(steps), 3 * steps.max()) if len(steps) else np.inf
    where = f"it is around {date_text(now)}, and the last batch was around {date_text(last)}"
    if now > last + farthest:
        headline = f"{subject.label} jumps {duration_text(now - last)} ahead: {where}"
    else:
        headline = f"{subject.label} is stale: {where}"
    is_fresh = end < now <= last + farthest
    return Tests.single("freshness", Finding(subject.name, headline), float(is_fresh))


def _stray_dates(subject: Subject, middles: Array, middle: float) -> Iterator[Shares]:
    """Rows from an earlier batch's time, or from far ahead, where the past had at most a few."""
    past, seconds = subject.past, subject.numbers
    is_known = ~np.isnan(past.shapes("middle"))
    few = np.where(is_known, 0.0, np.nan)
    lows, highs = past.field("low")[is_known], past.field("high")[is_known]
    if (lows[1:] > middles[:-1]).all():
        is_old = seconds <= middles[-1]
        what = f"is no later than the last batch, of {date_text(middles[-1])}"
        yield subject.share("freshness", is_old.sum(), few, lambda: (what, is_old), burst=_BURST)
    reach = _STRAY_STEPS * median(np.diff(middles))
    if (highs - middles < reach / 2).all():
        is_ahead = seconds > middle + reach
        ahead = f"is over {duration_text(reach)} ahead of the rest"
        yield subject.share(
            "freshness", is_ahead.sum(), few, lambda: (ahead, is_ahead), burst=_BURST
        )
