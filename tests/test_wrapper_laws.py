"""The assertions and estimators agree with the functions that they wrap."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats

import curvecheck as cc
from curvecheck import strategies
from curvecheck.estimators import AndrewsTransformer, OutlierScreen

SEEDS = st.integers(0, 2**32 - 1)

SHIFTS = st.sampled_from([0, 0.3, 0.6, 1, 10])
QUICK = settings(max_examples=15)


def fails(assertion, *arguments, **options):
    try:
        assertion(*arguments, **options)
    except AssertionError:
        return True
    return False


def pair(seed, shift):
    batch, reference = np.random.default_rng(seed).normal(size=(2, 120, 3))
    batch[:, 0] += shift
    return batch, reference


@QUICK
@given(SEEDS, SHIFTS)
def test_gates_fail_exactly_when_their_reports_do(seed, shift):
    batch, reference = pair(seed, shift)
    screen = cc.Screen.fit(reference)
    drifted = cc.drift_test(batch, screen, alpha=0.01).drifted
    assert fails(cc.testing.assert_no_drift, batch, screen) == drifted
    assert fails(cc.testing.assert_valid, batch, screen) != cc.validate(batch, screen).passed
    assert drifted or shift < 10


@QUICK
@given(SEEDS)
def test_a_larger_shift_is_never_less_sure(seed):
    screen = cc.Screen.fit(pair(seed, 0)[1])
    pvalues = [cc.drift_test(pair(seed, shift)[0], screen).pvalue for shift in (0.6, 1, 2)]
    assert pvalues == sorted(pvalues, reverse=True)


@QUICK
@given(SEEDS, st.floats(0, 12))
def test_the_outlier_assertion_fails_exactly_on_a_finding(seed, far):
    rows = pair(seed, 0)[0]
    rows[0, 1] = far
    found = cc.find_outliers(rows, alpha=0.01).has_findings
    assert fails(cc.testing.assert_no_outliers, rows) == found


@QUICK
@given(strategies.tables(min_columns=2, max_exponent=2), st.floats(1.001, 2))
def test_true_curves_pass_and_stretched_ones_fail(table, factor):
    table.iloc[0, 1] = table.abs().to_numpy().max() * 2 + 1
    curves = cc.andrews_curves(table)
    cc.testing.assert_andrews_properties(table, curves)
    assert fails(cc.testing.assert_andrews_properties, table, factor * curves)


@QUICK
@given(strategies.maps(min_rows=8), st.floats(0, 1))
def test_a_floor_fails_exactly_the_maps_below_it(maps, floor):
    is_below = cc.trustworthiness(*maps, k=2) < floor
    assert fails(cc.testing.assert_embedding_quality, *maps, k=2, trustworthiness=floor) == is_below


@QUICK
@given(SEEDS, st.integers(3, 6))
def test_a_baseline_sets_students_prediction_limit(seed, runs):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(40, 3))
    maps = [rows[:, :2] + rng.normal(0, 0.3, (40, 2)) for _ in range(runs)]
    scores = [cc.trustworthiness(rows, z, k=5) for z in maps]
    width = stats.t.isf(0.1, runs - 1) * np.sqrt(1 + 1 / runs)
    limit = np.mean(scores) - width * max(np.std(scores, ddof=1), 0.001)
    baseline = cc.testing.embedding_baseline(rows, maps, k=5, measures=["trustworthiness"])
    with pytest.raises(AssertionError, match=f"limit of {limit:.4f}"):
        cc.testing.assert_embedding_quality(
            rows, rng.normal(size=(40, 2)), baseline=baseline, false_alarm=0.1
        )


@QUICK
@given(SEEDS, st.sampled_from([None, "standard", "robust"]), st.sampled_from([None, "pca"]))
def test_the_transformer_gives_the_curves_under_its_training_rows(seed, scale, order):
    batch, reference = pair(seed, 1)
    transformer = AndrewsTransformer(scale=scale, order=order).fit(reference)
    curves = cc.andrews_curves(batch, scale=scale, order=order, reference=reference)
    assert_allclose(transformer.transform(batch), curves, atol=1e-12)


@QUICK
@given(SEEDS, SHIFTS, st.integers(1, 119))
def test_a_rows_label_is_the_screens_whatever_its_company(seed, shift, size):
    batch, reference = pair(seed, shift)
    rows = cc.Screen.fit(reference).find_outliers(batch, control="row").rows
    labels = OutlierScreen().fit(reference).predict(batch[:size])
    assert_array_equal(labels == -1, rows["outlier"][:size])
