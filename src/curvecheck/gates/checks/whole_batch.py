"""The batch as a whole: how many rows it has, and whether they or all of it came twice."""

from collections.abc import Iterator
from functools import partial

import numpy as np
import pandas as pd

from curvecheck.core.types import Array, Name
from curvecheck.core.words import count
from curvecheck.gates.batches.cells import Cells
from curvecheck.gates.batches.summary import BatchSummary
from curvecheck.gates.checks.subject import first_rows
from curvecheck.gates.checks.variety import common_size, rarefied
from curvecheck.gates.evidence import Finding, Tests
from curvecheck.gates.history import History, median
from curvecheck.gates.limits.quantities import CALM, STEADY, UP, Judged, Shares, Values, Words
from curvecheck.gates.settings import Settings
from curvecheck.gates.wording import moved, share_text

_WIDE = 0.25
_FLOOR = 3.0
"""Holidays move even the steadiest number of rows, so this many tolerances always pass."""


def volume(n_rows: int, history: History, settings: Settings, length: float) -> Iterator[Values]:
    """``length`` is how many times as long a period the batch covers as the past ones."""
    past = history.n_rows[:, None]
    if np.isnan(past).all():
        return

    def describe(_: int, judged: Judged) -> Words:
        return Words(
            f"the batch has {count(n_rows, 'row')}, in place of about {judged.expected:,.0f}",
            detail=f"the limit is {judged.edge:,.0f}",
        )

    usual = median(history.n_rows)
    allowance = abs(np.log(length)) if (n_rows - usual) * (length - 1) > 0 else 0
    tolerance = settings.tolerance_for("volume", None)
    yield Values(
        check="volume",
        column=None,
        now=np.log([n_rows]),
        error=np.array([_count_error(history.n_rows)]),
        past=np.log(past),
        past_error=np.full(past.shape, _count_error(history.n_rows)),
        tolerance=allowance,
        floor=_FLOOR * tolerance + allowance,
        wide=_WIDE,
        tail=CALM,
        shown=lambda logs: np.exp(logs.clip(max=50)),
        label=lambda _: "rows",
        describe=describe,
    )


def _count_error(past: Array) -> float:
    """As for rows that arrive at random, unless the batches are steadier than that."""
    return float(min(median(past) ** -0.5, np.nanstd(np.log(past))))


def duplicate_rows(
    cells: Cells, now: BatchSummary, history: History, settings: Settings
) -> Iterator[Shares | Tests]:
    sizes = np.array([batch.whole.n for batch in history.batches], float)
    spectra = [batch.twins for batch in history.batches]
    if all(spectrum is None for spectrum in spectra):
        return
    size = common_size(len(cells), sizes)
    distinct, once = rarefied([*spectra, now.twins], np.append(sizes, len(cells)), size)
    sizes = np.append(np.minimum(sizes, size), size)

    def describe(_: int, judged: Judged) -> Words:
        is_repeat = pd.Index(cells.row_hashes).duplicated()
        before = 1 - np.nansum(distinct[:-1]) / sizes[:-1][~np.isnan(distinct[:-1])].sum()
        headline = f"{share_text(is_repeat.mean())} of rows are duplicates"
        if size > 0.5 * len(cells) or judged.is_new:
            headline = f"{headline}, {moved(1, round(before, 6))}"
        else:
            headline = f"{headline}, which is more than before"
        return Words(headline, first_rows(cells, is_repeat), detail="")

    # A few rows that come many times move the first share, and a bad join moves the second.
    for label, repeats, among in (
        ("duplicate rows", sizes - distinct, sizes + 0 * distinct),
        ("distinct rows that repeat", distinct - once, distinct),
    ):
        repeats, among = repeats.round(6).clip(0), np.nan_to_num(among).round(6)
        yield Shares(
            check="duplicates",
            column=None,
            count=repeats[-1:],
            size=among[-1],
            past=repeats[:-1, None],
            past_size=among[:-1],
            side=UP,
            tolerance=settings.tolerance_for("duplicates", None) / 2,
            tail=STEADY,
            burst=1.0,
            label=partial(_named, label),
            describe=describe,
        )
    yield _loaded_again(cells, now, spectra)


def _named(label: str, _: int) -> str:
    return label


def _loaded_again(cells: Cells, now: BatchSummary, spectra: list[Array | None]) -> Tests:
    """Every row's count has a common factor, which each does by chance at most half the time."""
    pvalue, times = 1.0, 1
    had_single_rows = all(spectrum is None or spectrum[0] for spectrum in spectra)
    if now.twins is not None and not now.twins[0] and had_single_rows:
        counts = np.unique(cells.row_hashes, return_counts=True)[1]
        times = int(np.gcd.reduce(counts))
        pvalue = 0.5 ** min(len(counts) - 1, 1000) if times > 1 else 1.0
    often = "twice" if times == 2 else f"{times} times"
    headline = f"the batch was loaded {often}: every row has a duplicate"
    return Tests.single("duplicates", Finding(None, headline, is_cause=True), pvalue)


def sent_again(now: BatchSummary, history: History, time: Name | None) -> Iterator[Tests]:
    """Unless past batches have been the same as each other, as those of a small list may be."""
    before = [batch.fingerprint for batch in history.batches if batch.fingerprint]
    is_varied = now.twins is not None and now.twins.sum() > 10
    if is_varied and now.fingerprint in before and len(set(before)) == len(before):
        ago = [batch.fingerprint for batch in history.batches[::-1]].index(now.fingerprint) + 1
        which = "the last batch" if ago == 1 else f"the one {ago} batches ago"
        headline = f"the batch is a repeat: it has the very rows of {which}"
        yield Tests.single("freshness", Finding(time, headline, is_cause=True))
