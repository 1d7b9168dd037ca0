"""How far a sound batch strays from its forecast. Every check's limits from a history are here."""

from typing import NamedTuple

import numpy as np
from scipy import special

from curvecheck.core.types import Array
from curvecheck.gates.limits.forecast import Clock, forecast
from curvecheck.gates.limits.quantities import STEADY

SHORT_HISTORY = 8
_PRIOR_DF = 6
_HEAVIEST = 6.0
_RARE = 0.25


class Limits(NamedTuple):
    """A sound value is ``expected`` + ``scale`` × t, on ``df`` degrees of freedom."""

    expected: Array
    scale: Array
    df: Array


def limits_from_history(
    now: Array, error: Array, past: Array, past_error: Array, wide: Array, tail: Array, clock: Clock
) -> Limits:
    """``error`` and ``past_error`` are from sampling alone; the history shows the rest.

    ``tail`` is the degrees of freedom of the lightest tail that batches are trusted to have.
    """
    expected, noise, inflation, errors, df = forecast(past, clock, now)
    is_known = ~np.isnan(past)
    usual = np.where(is_known, past_error**2, 0).sum(axis=0) / is_known.sum(axis=0)
    variance = np.maximum(noise * inflation, usual * (1 + 1 / (df + 1)))
    variance += np.maximum(error**2 - usual, 0)

    # Days differ with heavier tails than rows do, and the more so where the history shows it.
    squares = (errors / np.maximum(np.abs(errors).max(axis=0), 1e-300)) ** 2
    kurtosis = df * (squares**2).sum(axis=0) / np.maximum(squares.sum(axis=0) ** 2, 1e-300)
    shown = 4 + 6 / np.maximum(kurtosis - 3, 1e-9)  # the t that has this kurtosis
    tail = np.clip(shown, np.where(tail < STEADY, np.minimum(tail / 2, _HEAVIEST), tail / 2), tail)
    learnt_df = 1 / (1 / np.maximum(df, 1e-9) + 1 / tail)
    scale = np.sqrt(variance * (1 - 1 / tail))
    # Batches that vary far less than samples would are judged by sampling, which has no such tail.
    shown_share = np.clip(2 * noise * inflation / np.maximum(variance, 1e-300), 0.3, 1)
    learnt_df /= np.where(df + 1 < SHORT_HISTORY, 1, shown_share**2)

    # A few batches cannot show how much they vary, so a generous guess may stand in.
    guessed = np.sqrt(np.maximum(variance, 2 * wide**2 + error**2))
    guessed_df = np.full(len(df), float(_PRIOR_DF))
    is_guessed = (df + 1 < SHORT_HISTORY) & (
        (df < 2) | (_reach(guessed, guessed_df) < _reach(scale, np.maximum(learnt_df, 1)))
    )
    return Limits(
        expected, np.where(is_guessed, guessed, scale), np.where(is_guessed, guessed_df, learnt_df)
    )


def _reach(scale: Array, df: Array) -> Array:
    """The limit at a level typical of one test among many."""

    return np.asarray(-special.stdtrit(df, 5e-5) * scale)


def rare_bursts(past: Array, past_size: Array, least: Array) -> tuple[Array, Array]:
    """Which kinds of row most batches lack altogether, and how many come at a time.

    Such a series is too lumpy to forecast, but its bursts can be counted as single rows are.
    """
    counts = np.nan_to_num(past)
    is_rare = (counts > 0).sum(axis=0) <= _RARE * (past_size > 0).sum(axis=0)
    usual = (counts**2).sum(axis=0) / np.maximum(counts.sum(axis=0), 1e-300)
    return is_rare, np.maximum(least, usual)
