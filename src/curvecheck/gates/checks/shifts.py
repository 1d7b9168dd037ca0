"""Each numeric column's location and spread.

Each asks whether the change exceeds the tolerance, so that a large batch cannot fail on nothing.
"""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np

from curvecheck.core.types import Array
from curvecheck.core.words import number, numbers
from curvecheck.gates.checks.subject import Subject
from curvecheck.gates.history import median
from curvecheck.gates.limits.between_batches import SHORT_HISTORY
from curvecheck.gates.limits.quantities import Judged, Values, Words
from curvecheck.gates.wording import value_text
from curvecheck.summaries.distribution import Shape

_WIDE_LOCATION, _WIDE_SPREAD = 0.35, 0.2
_LEAST_WIDTH = 0.1
_MORE_DIGITS = 1e-4
"""How much likelier a change of unit makes new decimals than a sound batch does."""


def shifts(subject: Subject) -> Iterator[Values]:
    shape, past = subject.now.shape, subject.past
    if shape is None or np.isnan(past.usual("sd")) or _is_two_valued(subject):
        return
    most_common = past.listed.counts.max(axis=1, initial=0).sum()
    is_dominated = 2 * most_common >= past.present.sum()
    if subject.is_sample or not is_dominated:
        moved = location(subject, shape)
        yield moved
        if not subject.is_sample and _has_more_digits(subject):
            yield _with_more_digits(subject, moved)
        yield _spread(subject, shape)
    if subject.now.others is not None and not np.isnan(past.shapes("middle", "others")).all():
        yield from _other_values(subject, subject.now.others)


def _with_more_digits(subject: Subject, moved: Values) -> Values:
    """A conversion leaves new decimals, so with them a smaller shift is enough."""

    def describe(_: int, judged: Judged) -> Words:
        now, then = numbers([judged.now, judged.expected], judged.now - judged.expected)
        return Words(f"{subject.label} has gained decimals, and moved from {then} to {now}")

    return replace(
        moved, check="rounding", penalty=_MORE_DIGITS, describe=describe, is_location=False
    )


def unit_of(subject: Subject) -> float:
    """The past's standard deviation, or some other size where it has none."""
    shape, past = subject.now.shape, subject.past
    assert shape is not None
    return past.usual("sd") or shape.sd or abs(shape.middle - past.usual("middle")) or 1.0


def location(subject: Subject, shape: Shape) -> Values:
    past, unit, origin = subject.past, unit_of(subject), subject.past.usual("middle")

    def describe(_: int, judged: Judged) -> Words:
        change, now, then = judged.now - judged.expected, judged.now, judged.expected
        headline = (
            f"{subject.label} is {'higher' if change > 0 else 'lower'} by {number(abs(change))}, "
            f"at {number(now, change)} against {number(then, change)}"
        )
        rows = subject.top_rows(np.sign(change) * subject.numbers)
        width = past.usual("width")
        ratio = now / then if abs(then) > 0.2 * unit and width > 0 else 1
        if ratio > 0 and abs(np.log(ratio)) > 0.4 and abs(shape.width / width / ratio - 1) < 0.3:
            hint = f"and its spread changed alike: a change of unit by a factor of {ratio:.3g}?"
            return Words(f"{headline}, {hint}", rows, is_cause=True)
        return Words(headline, rows)

    middles = np.append(past.shapes("middle"), shape.middle)
    in_logs = _grows_by_factors(subject, shape)
    changes = origin * np.log(middles / origin) if in_logs else middles - origin

    def shown(values: Array) -> Array:
        if in_logs:
            return np.asarray(origin * np.exp((unit * values / origin).clip(max=300)))
        return origin + unit * values

    return Values(
        **subject.about("location"),
        **_errors(subject, shape, "middle_error", unit),
        now=_bounded(changes[-1] / unit),
        past=changes[:-1, None] / unit,
        tolerance=subject.tolerance("location") * past.usual("sd") / unit,
        wide=_WIDE_LOCATION,
        shown=shown,
        label=lambda _: f"trimmed mean of {subject.label}",
        is_location=True,
        describe=describe,
    )


def _spread(subject: Subject, shape: Shape) -> Values:
    """In a history the scale is logarithmic, because a wide day's spread varies more."""
    past, width = subject.past, subject.past.usual("width")
    unit, as_sd = width or unit_of(subject), unit_of(subject)
    errors = _errors(subject, shape, "width_error", unit)
    now, then = _bounded(shape.width / unit), past.shapes("width")[:, None] / unit
    tolerance = subject.tolerance("spread") * width / unit
    if not subject.is_sample:
        errors["error"] /= min(now[0], 1 + shape.width_error / unit) + _LEAST_WIDTH
        errors["error"] = np.minimum(errors["error"], 2 / np.sqrt(shape.n))
        errors["past_error"] /= np.maximum(then, 1) + _LEAST_WIDTH
        now, then = np.log(now + _LEAST_WIDTH), np.log(then + _LEAST_WIDTH)

    def shown(values: Array) -> Array:
        widths = values if subject.is_sample else np.exp(values.clip(max=300)) - _LEAST_WIDTH
        return np.asarray(as_sd * np.maximum(widths, 0))

    def describe(_: int, judged: Judged) -> Words:
        is_wider = judged.now > judged.expected
        headline = (
            f"{subject.label} has a {'wider' if is_wider else 'narrower'} spread: standard "
            f"deviation {number(judged.now)} against {number(judged.expected)}"
        )
        far = np.abs(subject.numbers - shape.middle)
        return Words(headline, subject.top_rows(far) if is_wider else ())

    return Values(
        **subject.about("spread"),
        **errors,
        now=now,
        past=then,
        tolerance=tolerance,
        wide=_WIDE_SPREAD,
        shown=shown,
        label=lambda _: f"standard deviation of {subject.label}",
        describe=describe,
    )


def _other_values(subject: Subject, others: Shape) -> Iterator[Values]:
    """Where one value fills much of a column, the size of the others, on a log scale."""
    past, mode = subject.past, subject.now.values[0]
    has_that_mode = [c is not None and c.others and c.values[0] == mode for c in past.columns]
    middles = np.where(np.array(has_that_mode, bool), past.shapes("middle", "others"), np.nan)
    if np.count_nonzero(~np.isnan(middles)) < len(middles) / 5:
        return
    what = f"{subject.label}, where it is not {value_text(mode)},"

    def describe(_: int, judged: Judged) -> Words:
        headline = f"{what} is {judged.now / judged.expected:.3g} times as far from it as usual"
        return Words(headline, subject.rows(subject.numbers != mode))

    sd = median(past.shapes("sd", "others"))
    errors = _errors(subject, others, "middle_error", 1.0, "others")
    # Trimming can leave counts such as 1, 1, 1, 2 with no error at all.
    errors["error"] = np.maximum(errors["error"], max(sd, others.sd, 0.3) / np.sqrt(others.n))
    yield Values(
        **subject.about("location"),
        **errors,
        now=np.array([others.middle]),
        past=middles[:, None],
        tolerance=subject.tolerance("location") * max(sd, 1),
        wide=_WIDE_LOCATION,
        shown=lambda logs: np.exp(logs.clip(max=700)),
        label=lambda _: f"distance of {subject.label} from {value_text(mode)}",
        describe=describe,
    )


def _errors(
    subject: Subject, shape: Shape, field: str, unit: float, of: str = "shape"
) -> dict[str, Any]:
    """A skewed sample that lacks large values understates its error, so the larger one serves."""
    own, past, sizes = getattr(shape, field), *(subject.past.shapes(f, of) for f in (field, "n"))
    usual = median(past)
    if subject.is_sample:
        own = usual = max(own, usual)
    else:
        own = max(usual, min(own, 2 * usual))
    return {
        "error": _bounded(own / unit / np.sqrt(shape.n)),
        "past_error": np.minimum(usual / unit, 1e100) / np.sqrt(sizes)[:, None],
        "df": 0.9 * min(shape.n, median(sizes)) - 1,
    }


def _bounded(value: float) -> Array:
    return np.array([min(max(value, -1e100), 1e100)])


def _is_two_valued(subject: Subject) -> bool:
    spectra = [c.spectrum for c in subject.past.columns if c and c.spectrum is not None]
    return bool(spectra) and all(spectrum.sum() <= 2 for spectrum in spectra)


def _has_more_digits(subject: Subject) -> bool:
    """Most values have decimals that nearly all those of nearly every past batch lacked."""
    now = subject.now
    if now.finest is None or now.roundness is None or len(subject.tally.values) <= 3:
        return False
    power = now.finest + int(np.count_nonzero(now.roundness > 0.5))
    before = subject.past.share_round(power)[subject.past.field("finest") <= power]
    return bool(len(before) and np.mean(before >= 0.75) >= 0.9)


def _grows_by_factors(subject: Subject, shape: Shape) -> bool:
    """Whether a positive column's spread follows its level from batch to batch, as prices do."""
    past = subject.past
    middles, widths = past.shapes("middle"), past.shapes("width")
    is_known = ~np.isnan(middles)
    middles, widths = middles[is_known], widths[is_known]
    if len(middles) < SHORT_HISTORY or np.nansum(past.field("negatives")):
        return False
    if min(middles.min(), widths.min(), shape.middle) <= 0 or middles.max() < 1.5 * middles.min():
        return False
    return bool(np.std(np.log(widths / middles)) < np.std(np.log(widths)))
