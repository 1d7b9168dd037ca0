import numpy as np
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist

from curvecheck.neighbours.nearest import nearest
from curvecheck.neighbours.neighbourhoods import find_neighbourhoods


def fitted(points):
    d = points.shape[1]
    return find_neighbourhoods(points.astype(np.float32), np.zeros(d), np.zeros(d, bool))


def test_nearest_agrees_with_scipy(rng):
    points, anchors = rng.normal(size=(300, 4)), rng.normal(size=(70, 4))
    expected = np.sort(cdist(points, anchors).argsort(axis=1)[:, :3])
    assert_array_equal(np.sort(nearest(points, anchors, 3)), expected)


def test_a_score_is_the_least_sum_over_the_cells_present(rng):
    found, _ = fitted(rng.normal(size=(500, 3)))
    new = np.where(rng.random((100, 3)) < 0.2, np.nan, rng.normal(size=(100, 3)))
    sums = np.nansum((new[:, None] - found.centres) ** 2 / found.variances, axis=2)
    assert_allclose(found.scores(new.astype(np.float32)), sums.min(axis=1), rtol=1e-3, atol=1e-3)


def test_a_row_left_out_scores_like_a_new_one(rng):
    rates = []
    for _ in range(10):
        found, own = fitted(rng.normal(size=(400, 5)))
        new = found.scores(rng.normal(size=(1000, 5)).astype(np.float32))
        rates.append(np.mean(new > np.quantile(own, 0.95)))
    assert 0.04 < np.mean(rates) < 0.065
