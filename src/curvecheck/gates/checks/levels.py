"""How often a column's cells are missing, hold each common value, or hold a new one."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from curvecheck.core.privacy import LEAST_ROWS
from curvecheck.core.types import Array
from curvecheck.core.words import join
from curvecheck.gates.batches.roles import MEASURED, TEXT
from curvecheck.gates.batches.summary import MOST_LISTED, level_key
from curvecheck.gates.checks.subject import Subject
from curvecheck.gates.history import median
from curvecheck.gates.limits.quantities import CALM, Judged, Shares, Words
from curvecheck.gates.wording import moved, share_text, value_text

_STEADY = 0.8
"""A value is common if this share of the past batches list it."""
_LEAST_SHARE = {"codes": 0.01, "measurements": 0.1}
_MOST_CODES, _MOST_UNLISTED = 12, 0.05
_SHARE_TAIL = 6.0
_MOST_MISSING_TOLERANCE, _TOGETHER = 1.0, 0.25
_NEW_BURST, _NEW_BURST_SHARE = 3.0, 0.01


def missing(subject: Subject) -> Shares:
    n, past = len(subject.cells), subject.past
    is_unreadable = pd.notna(subject.cells.unreadable.get(subject.name, np.empty(0)))
    count = n - subject.now.present - is_unreadable.sum()
    tolerance = min(subject.tolerance("missing"), _MOST_MISSING_TOLERANCE)
    return subject.share(
        "missing",
        count,
        past.sizes - past.present,
        lambda: ("is missing", subject.cells.is_missing(subject.name)),
        size=n,
        past_size=past.sizes,
        tolerance=tolerance if count < n else 0,
        tail=CALM,
    )


def missing_alone(subject: Subject, others: Sequence[Subject]) -> Iterator[Shares]:
    """Where two columns have gone missing together, as for a cancelled flight, their difference.

    It is steady even if each one's own share swings widely.
    """
    past = subject.past
    gaps = past.sizes - past.present
    if subject.is_sample or not gaps.any():
        return
    partners = [other for other in others if other is not subject]
    excesses = [gaps - (other.past.sizes - other.past.present) for other in partners]
    spreads = [np.abs(excess).sum() for excess in excesses]
    if not partners or min(spreads) > _TOGETHER * gaps.sum():
        return
    ranked = zip(
        spreads, (str(other.name) for other in partners), range(len(partners)), strict=True
    )
    place = min(ranked)[-1]
    partner = partners[place]

    def what() -> tuple[str, Array]:
        is_alone = subject.cells.is_missing(subject.name) & ~subject.cells.is_missing(partner.name)
        return f"is missing where {partner.label} is not", is_alone

    count = max(partner.now.present - subject.now.present, 0)
    sizes = {"size": len(subject.cells), "past_size": past.sizes}
    yield subject.share("missing", count, excesses[place].clip(0), what, tail=CALM, **sizes)


def levels(subject: Subject) -> Iterator[Shares]:
    if not subject.now.present or not subject.past.present.any():
        return
    matched = _Matched(subject)
    if subject.role.kind == TEXT or subject.role.kind in MEASURED:
        yield matched.common_shares()
        if subject.role.kind == TEXT or matched.are_codes:
            yield matched.unseen()
    yield matched.point_mass()


@dataclass(frozen=True)
class _Matched:
    """The batch's distinct values, set against those that the past lists."""

    subject: Subject

    @cached_property
    def places(self) -> Array:
        """For each of the batch's values, its place in the past's list, or -1."""
        keys, values = self.subject.past.listed.keys, self.subject.tally.values
        if self.subject.role.kind == TEXT:
            known = {key: place for place, key in enumerate(keys)}
            return np.array([known.get(level_key(level), -1) for level in values.tolist()], int)
        places = np.full(len(values), -1)
        if keys:
            wanted = np.array(keys)
            # Enough for single precision, but not to join distinct values.
            sd = self.subject.past.usual("sd")
            slack = np.where(wanted % 1, 1.2e-7, 1e-12) * np.abs(wanted)
            slack = np.fmin(slack, 1e-3 * sd) if sd else slack
            first = values.searchsorted(wanted - slack)
            last = values.searchsorted(wanted + slack, "right")
            for place in np.flatnonzero(last > first):
                places[first[place] : last[place]] = place
        return places

    @cached_property
    def counts(self) -> Array:
        """The batch's rows for each listed value."""
        n_listed = len(self.subject.past.listed.keys)
        return np.bincount(self.places + 1, self.subject.tally.counts, n_listed + 1)[1:]

    @property
    def is_constant(self) -> bool:
        listed = self.subject.past.listed
        return len(listed.keys) == 1 and not listed.rest.any()

    @cached_property
    def are_codes(self) -> bool:
        listed, present = self.subject.past.listed, self.subject.past.present.sum()
        is_few = 0 < len(listed.keys) <= _MOST_CODES
        return bool(is_few and listed.rest.sum() <= _MOST_UNLISTED * present)

    @cached_property
    def common(self) -> Array:
        """The places of the values whose shares are followed."""
        past = self.subject.past
        totals, n_listing = past.listed.counts.sum(axis=0), (past.listed.counts > 0).sum(axis=0)
        is_code = self.subject.role.kind == TEXT or self.are_codes
        share = _LEAST_SHARE["codes" if is_code else "measurements"]
        least = LEAST_ROWS if is_code and self.subject.is_sample else share * past.present.sum()
        is_steady = n_listing >= _STEADY * np.count_nonzero(past.present >= 2 * LEAST_ROWS)
        places = np.flatnonzero(is_steady & (totals >= max(least, LEAST_ROWS)))
        return places[np.argsort(-totals[places], kind="stable")[: 2 * MOST_LISTED]]

    def common_shares(self) -> Shares:
        subject, listed = self.subject, self.subject.past.listed
        common = self.common[:0] if self.is_constant else self.common
        unlisted = np.minimum(np.nan_to_num(subject.past.field("ceiling")), listed.rest) / 2

        def what(i: int) -> str:
            own = subject.tally.values[self.places == common[i]]
            value = own[0] if len(own) else subject.spelled(listed.shown[common[i]])
            return f"{subject.label} is {value_text(value)}"

        def describe(i: int, judged: Judged) -> Words:
            headline = (
                f"{share_text(judged.now)} of {what(i)}, {moved(judged.now, judged.expected)}"
            )
            is_up = judged.now > judged.expected
            rows = subject.rows(self._marked(self.places == common[i])) if is_up else ()
            return Words(headline, rows)

        past = listed.counts[:, common]
        return Shares(
            **subject.about("categories"),
            count=self.counts[common],
            size=subject.now.present,
            past=np.where(past > 0, past, unlisted[:, None]),
            past_size=subject.past.present,
            tolerance=subject.tolerance("categories"),
            tail=_SHARE_TAIL,
            label=what,
            describe=describe,
        )

    def unseen(self) -> Shares:
        """Against how many rows of the past would have been unseen, had they come last."""
        subject, listed = self.subject, self.subject.past.listed
        is_new = self.places < 0
        if subject.is_sample:
            is_lone = listed.counts[0] == (1 if subject.role.kind == TEXT else LEAST_ROWS)
        else:
            is_lone = (listed.counts > 0).sum(axis=0) == 1
            is_lone &= np.count_nonzero(subject.past.present) > 1
        past, sizes = listed.rest + listed.counts[:, is_lone].sum(axis=1), subject.past.present
        # Good and Turing's estimate varies about twice as much as a count of its size.
        weight = 0.5 if subject.is_sample and past.any() else 1.0

        def what() -> tuple[str, Array]:
            order = np.argsort(-subject.tally.counts[is_new], kind="stable")
            new = join(map(value_text, subject.tally.values[is_new][order].tolist()), 3)
            predicate = f"has {'an unseen level' if len(order) == 1 else 'unseen levels'} ({new})"
            if self.is_constant:
                predicate = f"is {new} in place of the constant {value_text(listed.shown[0])}"
            return predicate, self._marked(is_new)

        count = subject.tally.counts[is_new].sum()
        return subject.share(
            "unseen levels", count, weight * past, what, past_size=weight * sizes, burst=self._burst
        )

    def point_mass(self) -> Shares:
        """The commonest of the other values, against the commonest such in each past batch."""
        subject, past = self.subject, self.subject.past
        is_other = np.ones(len(past.listed.keys) + 1, bool)
        is_other[self.common] = False
        counts = subject.tally.counts * is_other[self.places]
        top = counts.argmax()
        highest = past.listed.counts[:, is_other[:-1]].max(axis=1, initial=0)
        before = np.fmax(highest, past.field("ceiling"))

        def what() -> tuple[str, Array]:
            is_hash = subject.role.kind not in (TEXT, *MEASURED)
            value = "one value" if is_hash else value_text(subject.tally.values[top])
            return f"is {value}", self._marked(np.arange(len(counts)) == top)

        shares = subject.share(
            "point mass", counts[top], before, what, burst=self._burst, tail=CALM
        )
        if subject.is_sample:  # the top is chosen among many values
            shares.penalty = float(np.clip(np.count_nonzero(counts), 1, 100))
        plain = shares.describe

        def describe(i: int, judged: Judged) -> Words:
            headline = f"{share_text(judged.now)} of {subject.label} {what()[0]}"
            usual = share_text(median(before / np.maximum(past.present, 1)))
            own = past.listed.counts[:, self.places[top]].sum() if self.places[top] >= 0 else 0
            is_zero = subject.role.kind in MEASURED and subject.tally.values[top] == 0
            own = np.nansum(past.field("zeros")) if is_zero else own
            if own or is_zero or not past.listed.rest.any():
                return plain(i, judged._replace(expected=own / past.present.sum()))
            return plain(i, judged)._replace(headline=f"{headline}, up from {usual} at most")

        shares.describe = describe
        shares.label = lambda _: f"{subject.label} at its top value, usual ones aside"
        return shares

    @property
    def _burst(self) -> float:
        return max(_NEW_BURST, _NEW_BURST_SHARE * self.subject.now.present)

    def _marked(self, is_chosen: Array) -> Array:
        """The rows that hold the chosen ones of the batch's distinct values."""
        subject, chosen = self.subject, self.subject.tally.values[is_chosen]
        if subject.name in subject.cells.levels:
            return np.asarray(subject.cells.levels[subject.name].isin(chosen))
        return np.isin(subject.numbers, chosen)
