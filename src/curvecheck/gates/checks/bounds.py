"""Values where the past had none: past its bounds, of a new sign, or absurdly far out."""

from collections.abc import Iterator

import numpy as np

from curvecheck.core.privacy import LEAST_ROWS
from curvecheck.core.types import Array
from curvecheck.core.words import count, number
from curvecheck.gates.checks.subject import Subject
from curvecheck.gates.evidence import Finding, Tests
from curvecheck.gates.history import median
from curvecheck.gates.limits.quantities import Shares
from curvecheck.gates.wording import value_text

_MARGIN = 3
_FIXED = 0.8
_STEADY_FLOOR = 0.15
_LIGHTEST_TAIL, _LEAST_GROSS = 3.0, 4.0
_BURST_SHARE = 0.003
_FAR_APART = 1e-3
"""How rarely sound rows that share a new value are also a whole range away from all others."""


def bounds(subject: Subject) -> Iterator[Shares]:
    past = subject.past
    if not subject.now.present or np.isnan(past.field("low")).all():
        return
    yield _beyond(subject, -1)
    yield _beyond(subject, 1)
    yield _stray_value(subject)


def gross_cells(subject: Subject, least_cells: int) -> Iterator[Tests]:
    """The chance of a cell so far out, if the past's tail went on as a power law.

    At least ``least_cells`` must be that far.
    """
    past, values = subject.past, subject.tally.values
    middle, sd = past.usual("middle"), past.usual("sd")
    if not sd > 0 or np.isnan(past.field("low")).all():
        return
    with np.errstate(over="ignore"):
        below = max(_all_but_one(middle - past.field("low")), 2 * sd)
        above = max(_all_but_one(past.field("high") - middle), 2 * sd)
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
    if side < 0 and fence > 0 and _has_floor_at_zero(subject, known):
        fence, is_fixed = 0.0, True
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
    widest = _all_but_one(ends)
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


def _all_but_one(ends: Array) -> float:
    """The widest, but in a history the second, so that one wild batch blinds nothing."""
    known = np.sort(ends[~np.isnan(ends)])
    return float(known[-2 if len(known) >= 8 else -1])


def _has_floor_at_zero(subject: Subject, lows: Array) -> bool:
    """Never negative, and not because it merely has not wandered there yet."""
    past = subject.past
    if np.nansum(past.field("negatives")):
        return False
    if np.mean(past.field("zeros") > 0) >= 0.5:
        return True
    values = subject.tally.values
    if 0 < (first := values.searchsorted(0)) < len(values):
        gap = values[first] - values[first - 1]
        if gap > past.usual("sd") / 2 and first + 1 < len(values) > 2 * first:
            return True
    return len(lows) >= 8 and bool(np.std(lows) < _STEADY_FLOOR * past.usual("sd"))


def _stray_value(subject: Subject) -> Shares:
    """A value that no past batch can have held, and that stands out in this one: a sentinel."""
    past, values, counts = subject.past, subject.tally.values, subject.tally.counts
    is_foreign = (values < np.nanmin(past.field("low"))) | (values > np.nanmax(past.field("high")))
    if not np.nansum(past.field("zeros")):
        is_foreign |= values == 0
    top = int((counts * is_foreign).argmax())
    found, penalty = 0, 1.0
    if is_foreign[top] and counts[top] > 1 and len(values) > 2:
        others = np.delete(counts, top)
        gap = np.abs(np.delete(values, top) - values[top]).min()
        is_apart = not subject.is_sample and gap > past.usual("sd")
        if is_apart or counts[top] >= 3 * others[max(0, top - 3) : top + 3].max() + LEAST_ROWS:
            found = counts[top]
        span = _all_but_one(past.field("high")) + _all_but_one(-past.field("low"))
        is_enough = counts[top] >= LEAST_ROWS or not subject.is_sample
        if gap > span > 0 and is_enough and 2 * counts.max() < counts.sum():
            found, penalty = counts[top], _FAR_APART
    return subject.share(
        "point mass",
        found,
        0 * past.field("low"),
        lambda: (f"is {value_text(values[top])}", subject.numbers == values[top]),
        penalty=penalty,
        burst=2 if penalty == 1 else 1,
    )
