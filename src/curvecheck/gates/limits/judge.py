"""From quantities to tests, against one reference sample or against a history."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from scipy import special

from curvecheck.core.types import Array
from curvecheck.core.words import numbers
from curvecheck.gates.evidence import Finding, Tests, Trace
from curvecheck.gates.limits.between_batches import (
    SHORT_HISTORY,
    Limits,
    limits_from_history,
    rare_bursts,
)
from curvecheck.gates.limits.forecast import Clock
from curvecheck.gates.limits.quantities import (
    BOTH,
    DOWN,
    STEADY,
    UP,
    Judged,
    Quantities,
    Shares,
    Values,
)
from curvecheck.gates.limits.sampling import share_pvalues, t_pvalues, tolerated_shares
from curvecheck.gates.wording import share_text

_WIDE_SHARE = 0.15
_LEAST_LOST = 5


@dataclass(frozen=True)
class JudgedValues:
    """``limits`` are on the scale of each ``Values``, one after another."""

    tests: list[Tests]
    limits: list[Limits]


def judge_values(families: Sequence[Values], clock: Clock | None) -> JudgedValues:
    """Without a ``clock`` the past is one sample, from the batch's own source."""
    if not families:
        return JudgedValues([], [])
    sizes = [len(family.now) for family in families]
    spread = partial(_spread_out, families, sizes)
    now, error, tolerance, side = map(spread, ("now", "error", "tolerance", "side"))
    past = np.concatenate([family.past for family in families], axis=1)
    past_error = np.concatenate([family.past_error for family in families], axis=1)
    if clock is None:
        limits = Limits(past[0], np.hypot(error, past_error[0]), spread("df"))
    else:
        limits = limits_from_history(
            now, error, past, past_error, spread("wide"), spread("tail"), clock
        )
    limits = limits._replace(scale=np.maximum(limits.scale, 1e-9))
    pvalues = t_pvalues(now - limits.expected, tolerance, limits.scale, limits.df, side)
    pvalues = _weighed(pvalues, spread("penalty"))
    pvalues[np.abs(now - limits.expected) < spread("floor")] = 1
    judged = JudgedValues([], [])
    for family, part in zip(families, _slices(sizes), strict=True):
        own = Limits(*(field[part] for field in limits))
        describe = partial(_value_finding, family, own, tolerance[part], clock is not None)
        judged.tests.append(_tests(family, pvalues[part], describe))
        judged.limits.append(own)
    return judged


def judge_shares(families: Sequence[Shares], clock: Clock | None) -> list[Tests]:
    families = [f for f in families if f.size and len(f.count) and f.past_size.any()]
    if not families:
        return []
    sizes = [len(family.count) for family in families]
    spread = partial(_spread_out, families, sizes)
    count, size, tolerance, side = map(spread, ("count", "size", "tolerance", "side"))
    past_size = np.repeat(np.transpose([family.past_size for family in families]), sizes, axis=1)
    past = np.where(past_size > 0, np.concatenate([f.past for f in families], axis=1), np.nan)
    before, size_before = np.nansum(past, axis=0), past_size.sum(axis=0)
    shares = _JudgedShares(count, size, past, past_size, tolerance, side, np.ones(len(count)))
    if clock is None:
        pvalues = share_pvalues(count, size, before, size_before, tolerance, side)
    else:
        pvalues = shares.against_history(spread("burst"), spread("tail"), clock)
    pvalues = _weighed(pvalues, spread("penalty"))
    return [
        _tests(family, pvalues[part], partial(shares.finding, family, part.start))
        for family, part in zip(families, _slices(sizes), strict=True)
    ]


@dataclass
class _JudgedShares:
    count: Array
    size: Array
    past: Array
    past_size: Array
    tolerance: Array
    side: Array
    burst: Array
    limits: Limits | None = None
    is_rare: Array | None = None

    def against_history(self, least_burst: Array, tail: Array, clock: Clock) -> Array:
        is_rare, burst = rare_bursts(self.past, self.past_size, least_burst)
        is_usual, gap = rare_bursts(self.past_size - self.past, self.past_size, least_burst)
        self.is_rare, self.burst = is_rare | is_usual, np.where(is_rare, burst, gap)
        totals = np.nansum(self.past, axis=0)
        self.is_rare &= (tail < STEADY) | (totals == 0) | (totals == self.past_size.sum(axis=0))
        with np.errstate(divide="ignore"):
            errors = 1 / np.sqrt(self.size), 1 / np.sqrt(self.past_size)
        now, past = _angle(self.count, self.size), _angle(self.past, self.past_size)
        wide = np.full(len(now), _WIDE_SHARE)
        limits = limits_from_history(now, errors[0], past, errors[1], wide, tail, clock)
        self.limits = limits = self._with_lost_rows(limits, past, errors[0])
        change = now - limits.expected
        forecast = t_pvalues(change, self.tolerance, limits.scale, limits.df, self.side)
        return np.where(self.is_rare, self._counted(self.count, slice(None)), forecast)

    def _with_lost_rows(self, limits: Limits, past: Array, error: Array) -> Limits:
        """A heavy tail allows for wild days, but not for the loss of what every batch had. Nor do
        such rows vary by chance if the history shows that they do not, as with a row for each shop.
        """
        n_known, least = (self.past_size > 0).sum(axis=0), np.nanmin(self.past, axis=0)
        is_lost = (self.count == 0) & (least > 0) & (n_known >= SHORT_HISTORY)
        usual_size = self.past_size.sum(axis=0) / n_known
        is_fixed = is_lost & (np.nanstd(past, axis=0) < usual_size**-0.5 / 4)
        is_fixed &= 2 * self.size >= usual_size
        is_lost &= is_fixed | (least >= _LEAST_LOST)
        self.tolerance = np.where(is_fixed, 0, self.tolerance)
        scale = np.where(is_fixed, error / 4, limits.scale)
        return Limits(limits.expected, scale, np.where(is_lost, n_known - 1, limits.df))

    def _counted(self, count: Array, at: Any) -> Array:
        before, size_before = np.nansum(self.past[:, at], axis=0), self.past_size[:, at].sum(axis=0)
        in_bursts = (x / self.burst[at] for x in (count, self.size[at], before, size_before))
        return share_pvalues(*in_bursts, self.tolerance[at], self.side[at])  # type: ignore[call-arg]

    def finding(self, family: Shares, start: int, i: int, level: float) -> Finding:
        at = start + i
        x, m = self.count[at], self.size[at]
        lower = special.betaincinv(x, m - x + 1, level / 2) if x > 0 else 0.0
        upper = special.betaincinv(x + 1, m - x, 1 - level / 2) if x < m else 1.0
        pooled = np.nansum(self.past[:, at]) / self.past_size[:, at].sum()
        expected, low, high = self._edges(at, pooled, level / family.penalty)
        is_up = x / m > expected
        tolerated = float(tolerated_shares(np.array(expected), self.tolerance[at])[int(is_up)])
        edge = high if is_up else low
        judged = Judged(x / m, lower, upper, expected, edge, tolerated, pooled in (0, 1))
        shown = list(map(share_text, (lower, upper, edge)))
        detail = f"interval {shown[0]} to {shown[1]}; the limit is {shown[2]}"
        trace = None
        if self.limits is not None:
            past = 100 * self.past[:, at] / np.maximum(self.past_size[:, at], 1)
            trace = Trace(f"{family.label(i)} (%)", past, 100 * x / m, 100 * low, 100 * high)
        return _finding(family, i, judged, detail, trace, family.column)

    def _edges(self, at: int, pooled: float, level: float) -> tuple[float, float, float]:
        """The share expected, and the least and the most that would pass."""
        if self.limits is None or self.is_rare is None or self.is_rare[at]:
            shares = np.sin(np.linspace(0, np.pi / 2, 2001)) ** 2
            passing = shares[self._counted(shares * self.size[at], [at]) > level]
            return pooled, passing.min(initial=pooled), passing.max(initial=pooled)
        own = Limits(*(field[at] for field in self.limits))
        angles = np.array([own.expected, *_band(own, self.tolerance[at], self.side[at], level)])
        expected, low, high = np.sin(angles.clip(0, np.pi) / 2) ** 2
        return expected, low, high


def _weighed(pvalues: Array, penalty: Array) -> Array:
    """Other evidence may strengthen a test, but only one that has some of its own."""
    return np.where((pvalues < 0.5) | (penalty > 1), np.minimum(1, pvalues * penalty), pvalues)


def _angle(count: Array, size: Array) -> Array:
    """Shares on the scale where one row's variance is 1."""
    return np.asarray(2 * np.arcsin(np.sqrt((count / np.maximum(size, 1e-300)).clip(0, 1))))


def _band(limits: Limits, tolerance: float, side: int, level: float) -> tuple[float, float]:
    tail = min(level / 2 if side == BOTH else level, 0.5)
    reach = tolerance - special.stdtrit(limits.df, tail) * limits.scale
    low = -np.inf if side == UP else limits.expected - reach
    return float(low), float(np.inf if side == DOWN else limits.expected + reach)


def _value_finding(
    family: Values, limits: Limits, tolerance: Array, has_history: bool, i: int, level: float
) -> Finding:
    own, now = Limits(*(field[i] for field in limits)), family.now[i]
    expected = float(own.expected)
    low, high = _band(own, tolerance[i], family.side, level / family.penalty)
    low, high = min(low, expected - family.floor), max(high, expected + family.floor)
    direction = 1 if now > own.expected else -1
    error = family.error[i] if has_history else own.scale
    margin = -special.stdtrit(family.df, level / 2) * error
    edge, tolerated = high if direction > 0 else low, own.expected + direction * tolerance[i]
    on_scale = [now, now - margin, now + margin, own.expected, edge, tolerated]
    judged = Judged(*family.shown(np.array(on_scale)).tolist())
    shown = numbers([judged.lower, judged.upper, judged.edge], judged.now - judged.expected)
    detail = f"the limit is {shown[2]}"
    if margin:
        detail = f"interval {shown[0]} to {shown[1]}; {detail}"
    trace = None
    if has_history:
        band = family.shown(np.array([low, high]))
        trace = Trace(family.label(i), family.shown(family.past[:, i]), judged.now, *band)
    column = family.columns(i) if family.columns else family.column
    return _finding(family, i, judged, detail, trace, column)


def _finding(
    family: Quantities, i: int, judged: Judged, detail: str, trace: Trace | None, column: Any
) -> Finding:
    words = family.describe(i, judged)
    now, lower, upper, expected, _, tolerated, _ = judged
    return Finding(
        column,
        words.headline,
        detail if words.detail is None else words.detail,
        words.rows,
        change=now - expected,
        lower=lower - expected,
        upper=upper - expected,
        limit=abs(tolerated - expected),
        is_cause=words.is_cause,
        others=words.others,
        trace=trace,
    )


def _tests(family: Quantities, pvalues: Array, describe: Callable[[int, float], Finding]) -> Tests:
    return Tests(family.check, family.group, family.column, pvalues, describe)


def _spread_out(families: Sequence[Quantities], sizes: list[int], field: str) -> Array:
    """A field of every family, with a value for each quantity."""
    spread = np.empty(sum(sizes))
    for family, part in zip(families, _slices(sizes), strict=True):
        spread[part] = getattr(family, field)
    return spread


def _slices(sizes: list[int]) -> Iterator[slice]:
    start = 0
    for size in sizes:
        yield slice(start, start + size)
        start += size
