import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

import curvecheck as cc
from curvecheck.gates.checks.variety import rarefied
from curvecheck.gates.limits.forecast import Clock, forecast
from curvecheck.gates.limits.sampling import share_pvalues
from curvecheck.summaries.distribution import Shape, spectrum_of

few = settings(max_examples=12)


def table(rng, n, shift=0.0):
    return pd.DataFrame(
        {
            "a": rng.normal(shift, size=n),
            "b": rng.lognormal(shift / 2, 1, n),
            "c": np.where(rng.random(n) < 0.1 + shift / 10, np.nan, rng.standard_t(2, n)),
            "d": rng.poisson(0.5 + shift, n),
            "e": rng.choice(list("xyz"), n),
        }
    )


@st.composite
def cases(draw):
    """A batch that may have moved, and one table or several past batches."""
    rng, n = np.random.default_rng(draw(st.integers(0, 10**6))), draw(st.integers(30, 200))
    past = [table(rng, n) for _ in range(draw(st.sampled_from([1, 3, 9])))]
    return table(rng, n, draw(st.floats(0, 3))), past


def reference(past):
    return past if len(past) > 1 else past[0]


@few
@given(st.integers(0, 10**6), st.integers(10, 300), st.booleans())
def test_a_table_passes_against_itself(seed, n, is_dated):
    rng = np.random.default_rng(seed)
    rows = table(rng, n)
    rows.loc[0, "a"] = rng.choice([0, 1e9, np.inf])
    if is_dated:
        rows["at"] = pd.Timestamp("2026") + pd.to_timedelta(rng.lognormal(3, 1, n), "D")
    assert cc.validate(rows, rows)
    assert not cc.drift_test(rows, rows).drifted


@few
@given(cases(), st.lists(st.floats(1e-4, 1e4), min_size=4, max_size=4))
def test_the_verdict_ignores_row_order_column_order_and_units(case, units):
    def moved(rows):
        scaled = rows.assign(
            **{name: rows[name] * u for name, u in zip("abcd", units, strict=True)}
        )
        return scaled.iloc[::-1, ::-1]

    batch, past = case
    before = cc.validate(batch, reference(past))
    after = cc.validate(moved(batch), reference(list(map(moved, past))))
    assert after.passed == before.passed
    assert after.pvalue == pytest.approx(before.pvalue, rel=0.01, abs=1e-9)


@few
@given(cases(), st.floats(0, 1), st.floats(0, 2), st.floats(0.001, 0.5))
def test_more_tolerance_or_a_smaller_rate_never_fails_a_batch(case, tolerance, more, rate):
    batch, screen = case[0], cc.Screen.fit(reference(case[1]))
    strict = cc.validate(batch, screen, tolerance=tolerance, false_alarm=rate)
    lenient = cc.validate(batch, screen, tolerance=tolerance + more, false_alarm=rate / 3)
    assert lenient.pvalue >= strict.pvalue * (1 - 1e-9)
    assert (strict.passed, lenient.passed) == (strict.pvalue > rate, lenient.pvalue > rate / 3)


@few
@given(cases())
def test_update_adds_a_batch_exactly_when_it_passes(case):
    batch, screen = (
        case[0],
        cc.Screen.fit([*case[1], table(np.random.default_rng(0), len(case[0]))]),
    )
    with pytest.warns() if not cc.validate(batch, screen) else np.errstate():
        added = screen.update(batch).n_batches - screen.n_batches
    assert added == cc.validate(batch, screen).passed


def test_a_shape_is_scipys(rng):
    values = np.sort(rng.lognormal(size=400))
    shape = Shape.of(values)
    assert shape.middle == pytest.approx(stats.trim_mean(values, 0.05))
    error = stats.mstats.trimmed_stde(values, (0.05, 0.05))
    assert shape.middle_error / 20 == pytest.approx(error, rel=0.01)


def test_share_pvalues_are_near_fishers():
    for count, size, before, size_before in ((10, 1000, 0, 5000), (30, 100, 100, 1000)):
        cells = [[count, size - count], [before, size_before - before]]
        exact = stats.fisher_exact(cells, alternative="greater").pvalue
        ours = share_pvalues(*np.array([[count, size, before, size_before, 0, 1]], float).T)
        assert exact / 1.5 < ours[0] < exact * 3


def test_rarefaction_is_the_mean_of_subsamples(rng):
    values = rng.zipf(1.4, 4000)
    spectrum = spectrum_of(np.unique(values, return_counts=True)[1])
    drawn = [len(set(rng.choice(values, 500, replace=False))) for _ in range(100)]
    assert rarefied([spectrum], np.array([4000]), 500)[0] == pytest.approx(np.mean(drawn), rel=0.03)


def test_a_forecast_follows_a_trend_and_a_cycle_with_honest_errors(rng):
    days = np.arange(29)
    truth = np.stack([0 * days, 0.5 * days, 8.0 * (days % 7 == 0)], axis=1).repeat(300, axis=1)
    series = truth + rng.normal(size=truth.shape)
    found = forecast(series[:-1], Clock(tuple(range(28)), (28,), 7), series[-1])
    errors = (series[-1] - found.expected).reshape(3, -1)
    assert errors.std(axis=1).max() < 1.35
    standardised = errors / np.sqrt(found.noise * found.inflation).reshape(3, -1)
    assert np.abs(np.sqrt((standardised**2).mean(axis=1)) - 1).max() < 0.2
