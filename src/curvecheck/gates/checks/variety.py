"""How many distinct values a column has, how finely it is rounded, and whether a key repeats.

Batches differ in size, so counts of distinct values are compared at one size, by rarefaction.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.words import count
from curvecheck.gates.checks.subject import Subject
from curvecheck.gates.evidence import Finding, Tests
from curvecheck.gates.history import median
from curvecheck.gates.limits.quantities import DOWN, STEADY, Judged, Shares, Values, Words
from curvecheck.gates.wording import moved
from curvecheck.summaries.distribution import DIGIT_ROWS, LEAST_VALUES

_TIMES = np.array([1, 2, 3, *(2 ** (np.arange(4, 80) / 2 + 0.25) - 0.4)])
"""About how often the values in each bin of a spectrum occur."""
_WIDE, _TOLERANCE = 0.15, 2.0
_LEAST_STEP, _ROWS_PER_VALUE = 0.01, 5
_HEAPING = 0.4
"""Where only a few values were finer, as imputed ones are, losing them is no rounding."""


def rarefied(spectra: Sequence[Array | None], sizes: Array, size: float) -> tuple[Array, Array]:
    """How many distinct values, and values that occur once, ``size`` of each batch's rows would
    have on average. A smaller batch is left as it is, and an unknown one gives NaN."""
    known = [spectrum for spectrum in spectra if spectrum is not None]
    table = np.full((len(spectra), max(map(len, known), default=1)), np.nan)
    for row, spectrum, n in zip(table, spectra, sizes, strict=True):
        if spectrum is not None and n:
            row[:] = 0
            row[: len(spectrum)] = spectrum
    times, kept = _TIMES[: table.shape[1]], np.minimum(size / np.maximum(sizes, 1), 1)[:, None]
    missed = (1 - kept) ** (times - 1)
    return (table * (1 - missed * (1 - kept))).sum(axis=1), (table * times * kept * missed).sum(1)


def common_size(size: int, past_sizes: Array) -> float:
    """One that this batch and half the past ones reach."""
    known = np.sort(past_sizes[past_sizes > 0])
    return float(min(size, known[(len(known) - 1) // 2])) if len(known) else 0.0


def variety(subject: Subject) -> Iterator[Values]:
    past, now = subject.past, subject.now
    size = common_size(now.present, past.present)
    spectra = [column.spectrum if column else None for column in past.columns]
    if size < LEAST_VALUES or all(spectrum is None for spectrum in spectra):
        return
    distinct, once = rarefied([*spectra, now.spectrum], np.append(past.present, now.present), size)
    usual = median(distinct[:-1])
    if not usual > 0:
        return
    # The count varies about as the values seen once do, or as the repeats if those are fewer.
    variance = min(median(once[:-1]), size - usual) + 1

    def describe(_: int, judged: Judged) -> Words:
        among = "" if size == now.present else f" in {count(round(size), 'row')}"
        return Words(
            f"{subject.label} has {count(round(judged.now), 'distinct value')}{among}, "
            f"down from {judged.expected:,.0f}"
        )

    errors = np.sqrt(variance / (usual * np.minimum(distinct, usual)))
    yield Values(
        **subject.about("variety"),
        now=np.log(distinct[-1:]),
        error=errors[-1:],
        past=np.log(distinct[:-1, None]),
        past_error=errors[:-1, None],
        side=DOWN,
        tolerance=_TOLERANCE * subject.tolerance("variety"),
        wide=_WIDE,
        shown=lambda logs: np.exp(logs.clip(max=50)),
        label=lambda _: f"distinct values of {subject.label}",
        describe=describe,
    )


def rounding(subject: Subject) -> Iterator[Shares]:
    """The share of values that are not multiples of the batch's own step, which is none."""
    now, past = subject.now, subject.past
    is_known = ~np.isnan(past.field("finest"))
    if not is_known.any():
        return
    power, before = 0, np.where(is_known, 0.0, np.nan)
    if now.finest is not None and now.roundness is not None and now.roundness[0] == 1:
        power = now.finest + int(np.count_nonzero(now.roundness == 1)) - 1
        # An export that cuts an unrounded column to a few decimals loses nothing.
        was_rounded = past.share_round(int(np.nanmax(past.field("finest"))))[is_known].min() > 0.9
        matters = was_rounded or 10.0**power >= _LEAST_STEP * past.usual("sd")
        if matters and len(subject.tally.values) > 1:
            before = 1 - past.share_round(power)
    # Equal values are no further evidence.
    size = min(
        now.present - (now.zeros or 0), DIGIT_ROWS, _ROWS_PER_VALUE * len(subject.tally.values)
    )
    sizes = np.where(is_known, np.minimum(past.present, DIGIT_ROWS), 0)
    step = "whole numbers" if power == 0 else f"multiples of {10.0**power:g}"

    def describe(_: int, judged: Judged) -> Words:
        return Words(
            f"{subject.label} is rounded to {step}: 100% of it, {moved(1, 1 - judged.expected)}",
            detail="",
        )

    yield Shares(
        **subject.about("rounding"),
        count=np.zeros(1),
        size=max(size, 1),
        past=(before * sizes)[:, None],
        past_size=sizes,
        side=DOWN,
        tolerance=_HEAPING if subject.is_sample else _HEAPING / 4,
        tail=STEADY,
        label=lambda _: f"{subject.label} finer than {step}",
        describe=describe,
    )


def repeated_keys(subject: Subject) -> Iterator[Tests]:
    """In a column that never repeated. A key may not; other text may by chance, in any pair."""
    past, tally = subject.past, subject.tally
    if not past.present.any() or np.nanmax(past.field("ceiling")) != 1:
        return
    repeats = subject.now.present - len(tally.values)
    pairs, pairs_before = subject.now.present**2, past.present @ past.present
    pvalue = (pairs / (pairs + pairs_before)) ** (repeats / (1 if subject.is_sample else 2))
    if subject.role.is_key and repeats:
        pvalue = 0.0

    def describe(*_: float) -> Finding:
        rows = subject.rows(np.isin(subject.numbers, tally.values[tally.counts > 1]))
        headline = f"{subject.label} repeats in {count(repeats, 'row')}, and never did before"
        return Finding(subject.name, headline, rows=rows)

    yield Tests("duplicates", subject.group, subject.name, np.array([pvalue]), describe)
