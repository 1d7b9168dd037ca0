"""Values that no past batch can have held, and that stand apart in this one.

They are what a pipeline writes: a sentinel, a filled-in mean, a lost sign.
"""

from collections.abc import Iterator

import numpy as np

from curvecheck.core.privacy import LEAST_ROWS
from curvecheck.core.types import Array
from curvecheck.gates.checks.bounds import all_but_one, has_steady_floor
from curvecheck.gates.checks.subject import Subject
from curvecheck.gates.limits.between_batches import SHORT_HISTORY
from curvecheck.gates.limits.quantities import Shares
from curvecheck.gates.wording import value_text

_FAR_APART = 1e-4
"""How rarely sound rows of a new kind are also that far from all the others."""


def strays(subject: Subject) -> Iterator[Shares]:
    if subject.now.present and not np.isnan(subject.past.field("low")).all():
        yield _stray_value(subject)
        yield _new_sign(subject)


def _stray_value(subject: Subject) -> Shares:
    past, values, counts = subject.past, subject.tally.values, subject.tally.counts
    is_foreign = (values < np.nanmin(past.field("low"))) | (values > np.nanmax(past.field("high")))
    if not np.nansum(past.field("zeros")):
        is_foreign |= values == 0
    is_too_fine = _has_other_digits(subject)
    top = int((counts * (is_foreign | is_too_fine)).argmax())
    found, penalty = counts[top] * is_too_fine[top], 1.0
    if is_foreign[top] and counts[top] > 1 and len(values) > 2:
        others = np.delete(counts, top)
        gap = np.abs(np.delete(values, top) - values[top]).min()
        is_apart = not subject.is_sample and gap > past.usual("sd")
        is_under_floor = values[top] == 0 and has_steady_floor(subject)
        if (
            is_apart
            or is_under_floor
            or counts[top] >= 3 * others[max(0, top - 3) : top + 3].max() + LEAST_ROWS
        ):
            found = counts[top]
        span = all_but_one(past.field("high")) + all_but_one(-past.field("low"))
        is_far = gap > span > 0 or (is_apart and values[top] == 0)
        is_enough = counts[top] >= LEAST_ROWS or not subject.is_sample
        if is_far and is_enough and 2 * counts.max() < counts.sum():
            found, penalty = counts[top], _FAR_APART
    return subject.share(
        "point mass",
        found,
        0 * past.field("low"),
        lambda: (f"is {value_text(values[top])}", subject.numbers == values[top]),
        penalty=penalty,
        burst=2.0 if penalty == 1 else 1.0,
    )


def _has_other_digits(subject: Subject) -> Array:
    """Values that fill a twentieth of the column, with decimals that the past never had."""
    past, tally = subject.past, subject.tally
    is_too_fine = np.zeros(len(tally.values), bool)
    places = np.flatnonzero(tally.counts >= max(LEAST_ROWS, subject.now.present / 20))
    finest = past.field("finest")[~np.isnan(past.field("finest"))]
    if len(places) and len(finest):
        powers = range(int(finest.max()), int(finest.max()) + 6)
        usual = [power for power in powers if np.nanmin(past.share_round(power)) >= 0.75]
        if usual:
            # Two more decimals than usual, since a few sound values may have one more.
            scaled = tally.values[places] / 10.0 ** max(usual[-1] - 1, usual[0])
            is_too_fine[places] = np.abs(scaled - scaled.round()) > 2e-7 * np.abs(scaled)
            is_too_fine[places] &= ~np.isin(tally.values[places], past.listed.keys)
    return is_too_fine


def _new_sign(subject: Subject) -> Shares:
    """Negative values where there were none, across a gap that a slow drift would not leave."""
    past, values, counts = subject.past, subject.tally.values, subject.tally.counts
    first, lows = int(values.searchsorted(0)), past.field("low")
    found, penalty = 0, 1.0
    if 0 < 2 * first < len(values) and not np.nansum(past.field("negatives")):
        gap = values[first] - values[first - 1]
        found = counts[:first].sum() * (gap > past.usual("sd") / 2)
        is_sure = np.count_nonzero(~np.isnan(lows)) >= SHORT_HISTORY
        if is_sure and gap > max(past.usual("sd"), 3 * np.nanstd(lows)):
            penalty = _FAR_APART

    def what() -> tuple[str, Array]:
        predicate = f"is {value_text(values[0])}" if first == 1 else "is negative"
        return predicate, subject.numbers < 0

    burst = 2.0 if penalty == 1 else 1.0
    return subject.share("bounds", found, 0 * lows, what, penalty=penalty, burst=burst)
