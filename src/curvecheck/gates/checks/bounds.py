"""Values where the past had none: past its bounds, of a new sign, or absurdly far out."""

from collections.abc import Iterator

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.words import count, number
from curvecheck.gates.checks.subject import Subject
from curvecheck.gates.evidence import Finding, Tests
from curvecheck.gates.history import median
from curvecheck.gates.limits.between_batches import SHORT_HISTORY
from curvecheck.gates.limits.quantities import Shares
from curvecheck.gates.wording import value_text

_MARGIN = 3
_FIXED = 0.8
_STEADY_FLOOR = 0.15
_LIGHTEST_TAIL, _LEAST_GROSS = 3.0, 4.0
_BURST_SHARE = 0.003


def bounds(subject: Subject) -> Iterator[Shares]:
    past = subject.past
    if not subject.now.present or np.isnan(past.field("low")).all():
        return
    yield _beyond(subject, -1)
    yield _beyond(subject, 1)


def gross_cells(subject: Subject, least_cells: int) -> Iterator[Tests]:
    """The chance of a cell so far out, if the past's tail went on as a power law.

    At least ``least_cells`` must be that far.
    """
    past, values = subject.past, subject.tally.values
    middle, sd = past.usual("middle"), past.usual("sd")
    if not sd > 0 or np.isnan(past.field("low")).all():
        return
    with np.errstate(over="ignore"):
        below = max(all_but_one(middle - past.field("low")), 2 * sd)
        above = max(all_but_one(past.field("high") - middle), 2 * sd)
        distances = np.maximum(
            (middle - subject.numbers) / below, (subject.numbers - middle) / above
        )
    is_far = distances > _LEAST_GROSS
    if subject.is_sample:
        is_far &= np.isfinite(distances)  # the check of rows knows if the reference had infinity
    pvalue, n_far = 1.0, int(is_far.sum())
    if n_far >= least_cells:
        # Rows at the commonest value say nothing about the tail.
        n = max(past.present.sum() - past.listed.counts.max(axis=1, initial=0).sum(), 1)
        m = max(subject.now.present - subject.tally.counts.max(initial=1), 1)
        scale = past.usual("width") or sd
        reach = above if subject.numbers[is_far][distances[is_far].argmax()] > middle else below
        index = min(0.75 * np.log(max(n / 3, 1)) / np.log(max(reach / scale, 2)), _LIGHTEST_TAIL)
        ratio = np.sort(distances[is_far])[-least_cells]
        pvalue = min(1.0, 2 * max(m / n, 0.1) * ratio**-index)

    def describe(*_: float) -> Finding:
        worst = subject.numbers[np.nanargmax(distances)]
        low, high = np.nanmin(past.field("low")), np.nanmax(past.field("high"))
        headline = (
            f"{subject.label} is {'infinite' if np.isinf(worst) else value_text(worst)}, far "
            f"beyond the past range of {number(low)} to {number(high)}"
        )
        detail = f"{count(n_far, 'row')} like that"
        return Finding(subject.name, headline, detail, subject.top_rows(distances)[:n_far])

    if len(values) or n_far:
        yield Tests("gross outliers", subject.group, subject.name, np.array([pvalue]), describe)


def _beyond(subject: Subject, side: int) -> Shares:
    """Rows past a fence on one side. Values are multiplied by ``side``, so that outwards is up."""
    past, tally = subject.past, subject.tally
    ends = side * past.field("high" if side > 0 else "low")
    known = ends[~np.isnan(ends)]
    fence, is_fixed = _fence(subject, side, known)
    if side < 0 and fence > 0 and _has_floor_at_zero(subject):
        fence, is_fixed, ends = 0.0, True, np.minimum(ends, 0)
    fence += 1.2e-7 * min(abs(fence), 1e3 * past.usual("sd") or np.inf)  # single precision
    is_beyond = side * tally.values > fence

    def what() -> tuple[str, Array]:
        values, counts = tally.values[is_beyond], tally.counts[is_beyond]
        predicate = f"is {'above' if side > 0 else 'below'} {number(side * fence)}"
        if len(values) and counts.max() > 0.9 * counts.sum():
            predicate = f"is {value_text(values[counts.argmax()])}"
        elif len(values) and side < 0 and not np.nansum(past.field("negatives")):
            predicate = "is negative" if values[-1] < 0 <= -fence + 1e-300 else predicate
        return predicate, side * subject.numbers > fence

    # How many rows of a past batch were beyond the fence is not kept.
    before = np.where(np.isnan(ends), np.nan, 2.0 * (ends > fence))
    burst = max(2.0, _BURST_SHARE * subject.now.present * (1 if is_fixed else 2))
    return subject.share("bounds", tally.counts[is_beyond].sum(), before, what, burst=burst)


def _fence(subject: Subject, side: int, ends: Array) -> tuple[float, bool]:
    """A bound that rows sit on is fixed. Any other moves out with the bulk of the batch, whose
    shifts have their own checks and tolerance."""
    past, shape = subject.past, subject.now.shape
    widest = all_but_one(ends)
    is_listed = side * widest in past.listed.keys
    if is_listed and np.mean(ends == widest) >= _FIXED:
        return widest, True
    usual = median(ends)
    upper = float(np.sort(ends)[int(0.9 * (len(ends) - 1) + 0.5)])
    fence = max(widest, upper + _MARGIN * (upper - usual))
    if not subject.is_sample:
        fence += past.usual("sd") * 2 / len(ends)
    if shape is not None and (width := past.usual("width")):
        reach = fence - side * past.usual("middle")
        stretch = shape.width / width if subject.is_sample else 1.0
        fence = max(fence, side * shape.middle + reach * max(1, min(stretch, 1e100)))
    return fence, False


def all_but_one(ends: Array) -> float:
    """The widest, but in a history the second, so that one wild batch blinds nothing."""
    known = np.sort(ends[~np.isnan(ends)])
    return float(known[-2 if len(known) >= SHORT_HISTORY else -1])


def _has_floor_at_zero(subject: Subject) -> bool:
    """Never negative, and not because it merely has not wandered there yet."""
    past = subject.past
    if np.nansum(past.field("negatives")):
        return False
    return bool(np.mean(past.field("zeros") > 0) >= 0.5) or has_steady_floor(subject)


def has_steady_floor(subject: Subject) -> bool:
    past = subject.past
    lows = past.field("low")[~np.isnan(past.field("low"))]
    return len(lows) >= SHORT_HISTORY and bool(np.std(lows) < _STEADY_FLOOR * past.usual("sd"))
