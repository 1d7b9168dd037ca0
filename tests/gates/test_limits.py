"""The limits of the gate, on quantities whose true law is known."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

from curvecheck.gates.limits import between_batches, forecast, sampling
from curvecheck.gates.limits.forecast import Clock
from curvecheck.gates.limits.judge import judge_shares, judge_values
from curvecheck.gates.limits.quantities import BOTH, DOWN, UP, Shares, Values, Words

ABOUT = {"check": "", "column": "x", "label": str, "describe": lambda *_: Words("")}


def daily(n):
    return Clock(tuple(range(n)), (n,), 0)


def limits(series, error=0.1, error_now=0.1, wide=1.0, tail=8.0):
    past, each = series[:-1], np.ones(series.shape[1])
    errors = error_now * each, past, error + 0 * past
    return between_batches.limits_from_history(
        series[-1], *errors, wide * each, tail * each, daily(len(past))
    )


def test_a_short_history_forecasts_by_the_mean_and_its_prediction_variance(rng):
    past = rng.normal(size=(4, 5))
    found = forecast.forecast(past, daily(4), np.zeros(5))
    assert_allclose(found.expected, past.mean(axis=0), atol=1e-5)
    assert_allclose(found.noise * found.inflation, past.var(axis=0, ddof=1) * 5 / 4, rtol=1e-4)
    assert_array_equal(found.df, 3)


@pytest.mark.parametrize("n", [3, 10, 50])
@pytest.mark.parametrize("kind", ["level", "walk", "heavy"])
def test_limits_hold_their_level_and_are_not_needlessly_wide(rng, n, kind):
    steps = rng.standard_t(5 if kind == "heavy" else 1e6, (n + 1, 4000))
    series = steps.cumsum(axis=0) if kind == "walk" else steps
    found = limits(series)
    pvalues = 2 * stats.t.sf(np.abs(series[-1] - found.expected) / found.scale, found.df)
    assert np.mean(pvalues < 0.01) < 0.016
    assert np.mean(pvalues < 0.5) > 0.33
    assert np.median(stats.t.isf(5e-4, found.df) * found.scale) < {3: 11, 10: 13, 50: 7.5}[n]


def test_limits_are_never_inside_the_error_of_sampling():
    found = limits(np.zeros((21, 1)), error=2.0, error_now=5.0, tail=1e9)
    assert found.scale[0] == pytest.approx(np.sqrt(5**2 + 2**2 / 20))


def test_a_history_with_wild_days_gets_a_heavier_tail(rng):
    calm = rng.normal(size=(41, 200))
    wild = calm * np.where(np.arange(41) % 13 == 5, 8, 1)[:, None]
    assert np.median(limits(wild, tail=24).df) < 6 < 12 < np.median(limits(calm, tail=24).df)


def test_rare_rows_are_counted_in_bursts_of_their_size_weighted_mean():
    past = np.zeros((20, 2))
    past[:2, 0], past[:9, 1] = [2, 8], 1
    is_rare, burst = between_batches.rare_bursts(past, np.full((20, 2), 100), np.array([2, 2]))
    assert is_rare.tolist() == [True, False]
    assert burst.tolist() == [6.8, 2]


def test_a_tolerated_share_is_cohens_h_away():
    low, high = sampling.tolerated_shares(np.array([0.3, 0]), np.array(0.2))
    h = 2 * np.arcsin(np.sqrt([low[0], high[0]])) - 2 * np.arcsin(np.sqrt(0.3))
    assert_allclose([*h, low[1], high[1]], [-0.2, 0.2, 0, 0])


@pytest.mark.parametrize(("side", "sign"), [(BOTH, 1), (BOTH, -1), (UP, 1), (DOWN, -1)])
@pytest.mark.parametrize("n_past", [1, 20])
def test_a_value_at_its_printed_limit_has_the_level_as_its_p_value(rng, side, sign, n_past):
    past, edges = rng.normal(size=(n_past, 1)), []

    def judge(now):
        about = ABOUT | {"describe": lambda _, judged: edges.append(judged.edge) or Words("")}
        family = Values(
            **about, now=np.array([now]), error=np.array([0.3]), past=past,
            past_error=0.4 + 0 * past, wide=1, df=30, side=side, tolerance=0.2,
        )  # fmt: skip
        return judge_values([family], daily(n_past) if n_past > 1 else None).tests[0]

    finding = judge(20.0 * sign).describe(0, 0.01)
    assert judge(edges[0]).pvalues[0] == pytest.approx(0.01)
    error = 0.3 if n_past > 1 else 0.5
    assert finding.upper - finding.lower == pytest.approx(2 * error * stats.t.isf(0.005, 30))
    assert finding.limit == pytest.approx(0.2)
    if n_past == 1:
        reach = 0.2 + 0.5 * stats.t.isf(0.005 if side == BOTH else 0.01, 30)
        assert edges[0] == pytest.approx(past[0, 0] + sign * reach)


@pytest.mark.parametrize("n_past", [1, 20])
@pytest.mark.parametrize("count", [40, 900])
def test_a_share_has_an_exact_interval_and_fails_at_its_printed_limit(rng, n_past, count):
    past, seen = rng.binomial(1000, 0.4, (n_past, 1)).astype(float), []

    def judge(count):
        about = ABOUT | {"describe": lambda _, judged: seen.append(judged) or Words("")}
        family = Shares(
            **about, count=np.array([count]), size=1000, past=past,
            past_size=np.full(n_past, 1000), tolerance=0.1,
        )  # fmt: skip
        return judge_shares([family], daily(n_past) if n_past > 1 else None)[0]

    judge(count).describe(0, 0.01)
    exact = stats.binomtest(count, 1000).proportion_ci(0.99)
    assert_allclose([seen[0].lower, seen[0].upper], exact)
    assert judge(1000 * seen[0].edge).pvalues[0] == pytest.approx(0.01, rel=0.12)
