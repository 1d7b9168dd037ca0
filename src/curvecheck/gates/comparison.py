"""What a batch is compared with: the reference as one sample, or past batches like it."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.types import Name
from curvecheck.gates.batches.calendar import as_part, calendar_columns, date_parts, matching_parts
from curvecheck.gates.batches.cells import Cells
from curvecheck.gates.batches.roles import NUMBERS, TEXT
from curvecheck.gates.batches.summary import DAY, WHOLE, BatchSummary
from curvecheck.gates.checks.freshness import follow_on
from curvecheck.gates.history import History, median
from curvecheck.gates.limits.forecast import Clock
from curvecheck.gates.reference import Reference
from curvecheck.summaries.distribution import Distribution

_LONGER, _SHORTER = 1.4, 0.75


@dataclass(frozen=True)
class Comparison:
    """``clock`` is None if the batch is a sample of the reference, and so no later batch.

    ``length`` is how many times as long a period the batch covers as those of a guessed history.
    """

    history: History
    clock: Clock | None = None
    length: float = 1.0

    @property
    def is_later(self) -> bool:
        return self.clock is not None

    @property
    def is_sample(self) -> bool:
        """One past batch cannot show how batches vary, so columns are tested as random draws."""
        return len(self.history) == 1


def choose_comparison(reference: Reference, batch: BatchSummary, may_be_sample: bool) -> Comparison:
    time, sample = reference.time, Comparison(reference.as_sample)
    now = None if time is None else batch.whole.columns.get(time)
    then = None if time is None else reference.baseline.whole.columns.get(time)
    middle = now.shape.middle if now and now.shape else None
    if (history := reference.own_history) is not None:
        is_unchanged = may_be_sample and not reference.accepted
        if is_unchanged and time is not None and _spans_the_same(now, then):
            dates = history.course(WHOLE, time)
            if follow_on(dates.shapes("middle"), dates.field("high")):
                return sample
        return Comparison(history, history.clock(time, middle))
    if time is None or then is None or _spans_the_same(now, then):
        return sample
    candidates = [*reference.histories, reference.as_sample]
    history = min(candidates, key=lambda past: _mismatch(past, time, batch))
    length = 1.0
    if now is not None and now.shape is not None:
        spans, span = _spans(history, time, now)
        if span > _LONGER * spans.max() or 2 * DAY <= span < _SHORTER * median(spans):
            length = span / median(spans)
    return Comparison(history, history.clock(time, middle), length)


def _spans_the_same(now: Distribution | None, then: Distribution | None) -> bool:
    if now is None or then is None or now.shape is None or then.shape is None:
        return False
    noise, sd = 1 / np.sqrt(now.shape.n), then.shape.sd
    is_centred = abs(now.shape.middle - then.shape.middle) <= sd * (0.5 + 3 * noise) + 1e-3
    is_as_wide = now.shape.sd >= sd * (0.55 - 2 * noise)
    return bool(is_centred and is_as_wide and (now.low or 0) <= (then.high or 0))


def _spans(history: History, time: Name, now: Distribution) -> tuple[np.ndarray, float]:
    """How long the past batches last, and this one. Rows that are spread evenly over a period
    have a standard deviation of 1/√12 of it, and a bare date stands for its whole day."""
    dates = history.course(WHOLE, time)
    assert now.shape is not None
    sds = np.append(dates.shapes("sd"), now.shape.sd)
    is_daily = (np.diff(np.append(dates.field("low"), now.low or 0)) % (DAY / 5) == 0).all()
    spans = np.hypot(np.sqrt(12) * sds, DAY if is_daily else 1800)
    return spans[:-1], float(spans[-1])


def _mismatch(history: History, time: Name, batch: BatchSummary) -> float:
    """A batch's span says more about its period than its rows do, which a fault may have cut."""
    rows = median(np.array([past.whole.n for past in history.batches], float))
    mismatch = 0.4 * abs(np.log(batch.whole.n / rows))
    if (now := batch.whole.columns.get(time)) is not None and now.shape is not None:
        spans, span = _spans(history, time, now)
        mismatch += abs(np.log(span / median(spans)))
    return float(mismatch + 1 / len(history))


def new_calendar_columns(reference: Reference, history: History, cells: Cells) -> list[Name]:
    """Columns that were constant because the date had not yet turned, as a year is."""
    time = reference.time
    if time is None or time not in cells:
        return []
    constants = {}
    for name, role in reference.roles.items():
        if role.kind in (NUMBERS, TEXT) and not role.is_calendar and name in cells:
            group = next((g for g, p in history.batches[-1].parts.items() if name in p.columns), "")
            listed = history.course(group, name).listed
            if len(listed.keys) == 1 and not listed.rest.any():
                constants[name] = listed.shown[0]
    rows = np.flatnonzero(~cells.is_missing(time))
    last = history.course(WHOLE, time).shapes("middle")[-1:]
    if not constants or not len(rows) or np.isnan(last).all():
        return []
    rows = rows[:: 1 + len(rows) // 1000]
    parts, before = date_parts(cells.local_time(time)[rows]), date_parts(last)
    found = calendar_columns(cells, constants, time, [])
    for name, value in constants.items():
        own = {part: parts[part] for part in parts if as_part(value, part) == before[part][0]}
        if matching_parts(cells, name, rows, own):
            found.append(name)
    return found
