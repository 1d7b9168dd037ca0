import numpy as np
import pytest
from numpy.testing import assert_allclose

from curvecheck.neighbours.neighbourhoods import Neighbourhoods, find_neighbourhoods


def test_the_closest_neighbourhood_has_the_least_sum_over_present_cells(rng):
    near = Neighbourhoods(rng.normal(size=(30, 4)), rng.uniform(0.2, 3, (30, 4)))
    points = np.where(rng.random((200, 4)) < 0.2, np.nan, rng.normal(size=(200, 4)))
    sums = np.nansum((points[:, None] - near.centres) ** 2 / near.variances, axis=2)
    assert_allclose(near.scores(points), sums.min(axis=1))


@pytest.mark.parametrize("most", [1, 40])
def test_a_rows_own_score_is_distributed_as_a_new_rows(rng, most):
    own, new = [], []
    for points in rng.normal(size=(30, 400, 5)):
        near, scores = find_neighbourhoods(points[:200], np.zeros(5), np.zeros(5, bool), most)
        own.append(scores)
        new.append(near.scores(points[200:]))
    assert_allclose(*(np.quantile(x, [0.5, 0.95]) for x in (own, new)), rtol=0.1)
    if most == 1:
        assert np.mean(new) == pytest.approx(5, rel=0.03)


def test_the_outward_share_is_a_squared_cosine_and_none_when_inwards():
    near = Neighbourhoods(np.array([[3.0, 0]]), np.array([[4.0, 1]]))
    points = np.array([[9.0, 0], [9, 3], [3, 5], [1, 0]])
    assert_allclose(near.outward_share(points), [1, 0.5, 0, 0])


def test_a_small_neighbourhood_does_not_trust_its_own_variances(rng):
    points = rng.normal(size=(2000, 1)) * np.ones(2) + rng.normal(0, 0.3, (2000, 2))
    points += 50 * np.arange(2000)[:, None].astype(float) % 20_000
    near = find_neighbourhoods(points, np.zeros(2), np.zeros(2, bool), 400)[0]
    assert np.quantile(near.variances, 0.1) > 0.55 * np.median(near.variances)
