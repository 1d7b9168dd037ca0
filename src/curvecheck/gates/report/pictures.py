"""The numbers behind the picture of one fault."""

from typing import NamedTuple

import numpy as np

from curvecheck.core.types import Array
from curvecheck.gates.batches.roles import MEASURED, TEXT
from curvecheck.gates.batches.summary import level_key
from curvecheck.gates.checks.subject import Subject
from curvecheck.gates.evidence import Trace
from curvecheck.gates.history import PICTURED_BATCHES
from curvecheck.gates.report.causes import Fault
from curvecheck.gates.wording import value_text

_MOST_LEVELS, _QUANTILES = 10, 200


class Quantiles(NamedTuple):
    """Values at evenly spaced ranks, for each recent batch and for this one."""

    label: str
    before: list[Array]
    after: Array


class Bars(NamedTuple):
    """The shares of the levels that are commonest, or that changed most."""

    label: str
    levels: list[str]
    before: Array
    after: Array


class Picture(NamedTuple):
    trace: Trace | None
    distribution: Quantiles | Bars | None


def picture(fault: Fault, subjects: list[Subject]) -> Picture:
    cause = fault.cause
    traces = (failure.finding.trace for failure in (cause, *fault.consequences))
    own = [subject for subject in subjects if subject.name == cause.finding.column]
    subject = next((s for s in own if s.group == cause.group), None)
    distribution: Quantiles | Bars | None = None
    if subject is not None and subject.now.present and subject.past.present.any():
        if subject.role.kind == TEXT:
            distribution = _bars(subject)
        elif subject.role.kind in MEASURED:
            distribution = _quantiles(subject)
    return Picture(next(filter(None, traces), None), distribution)


def _quantiles(subject: Subject) -> Quantiles:
    recent = subject.past.columns[-PICTURED_BATCHES:]
    before = [column.slices for column in recent if column and column.slices is not None]
    ranks = (np.arange(_QUANTILES) + 0.5) / _QUANTILES * subject.now.present
    after = subject.tally.values[subject.tally.counts.cumsum().searchsorted(ranks)]
    return Quantiles(subject.label, before, after)


def _bars(subject: Subject) -> Bars:
    listed, tally = subject.past.listed, subject.tally
    texts = dict(zip(listed.keys, listed.shown, strict=True))
    texts |= {level_key(level): level for level in tally.values.tolist()}
    then = dict(
        zip(listed.keys, listed.counts.sum(axis=0) / subject.past.present.sum(), strict=True)
    )
    now = dict(zip(map(level_key, tally.values), tally.counts / subject.now.present, strict=True))
    shares = np.array([(then.get(key, 0), now.get(key, 0)) for key in texts])
    weights = shares.max(axis=1) + 3 * np.abs(shares[:, 1] - shares[:, 0])
    shown = np.argsort(-weights, kind="stable")[:_MOST_LEVELS]
    levels = [
        value_text(subject.spelled(text)) for text in np.array(list(texts.values()), object)[shown]
    ]
    return Bars(subject.label, levels, *shares[shown].T)
