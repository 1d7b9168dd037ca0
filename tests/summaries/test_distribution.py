import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from curvecheck.summaries.distribution import Shape, Tally, of_numbers


def summary(values):
    ordered = np.sort(values)
    return of_numbers(ordered, Tally.of(ordered), 30)


@pytest.mark.parametrize("n", [1000, 100_000])
def test_a_shape_is_its_definition(rng, n):
    values = np.sort(rng.gamma(2, size=n))
    shape, distances = Shape.of(values), np.abs(values - np.median(values))
    expected = [
        stats.trim_mean(values, 0.05),
        stats.mstats.trimmed_mean(distances, (1e-9, 0.05)),
        stats.mstats.trimmed_stde(distances, (1e-9, 0.05)) * np.sqrt(n),
        stats.mstats.winsorize(values, 0.005).std(),
    ]
    assert_allclose([shape.middle, shape.width, shape.width_error, shape.sd], expected, rtol=0.002)


def test_bounds_are_just_outside_the_values_and_exact_where_rows_sit_on_them(rng):
    values = np.maximum(rng.normal(size=500), -1)
    found = summary(values)
    assert found.low == -1
    assert values.max() < found.high < 1.06 * values.max()
    assert_allclose(found.slices, np.sort(values).reshape(len(found.slices), -1).mean(axis=1))


def test_roundness_is_the_share_of_multiples_of_each_power():
    found = summary(np.arange(1001, 1101) / 100)
    assert [found.share_round(power) for power in (-9, -2, -1, 0, 3)] == [1, 1, 0.1, 0.01, 0]


def test_beside_a_dominant_value_the_others_are_summed_up_in_logs(rng):
    others = rng.lognormal(size=200)
    found = summary(np.append(5 + others, np.full(300, 5)))
    assert found.others.middle == pytest.approx(stats.trim_mean(np.log(others), 0.05))
    assert (found.values.tolist(), found.counts.tolist(), found.ceiling) == ([5], [300], 1)
