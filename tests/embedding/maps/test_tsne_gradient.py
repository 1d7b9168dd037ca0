import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from scipy.spatial.distance import squareform
from sklearn.manifold._t_sne import _kl_divergence

import curvecheck as cc
from curvecheck.embedding.maps.tsne_gradient import exact_gradient


@given(st.integers(0, 2**32 - 1), st.integers(5, 80), st.sampled_from([1e-4, 1, 30]))
def test_equals_scikit_learns_exact_gradient_for_any_number_of_jobs(seed, n, spread):
    rng = np.random.default_rng(seed)
    pairs = rng.random(n * (n - 1) // 2) ** 8
    pairs /= 2 * pairs.sum()
    z, affinities = rng.normal(0, spread, (n, 2)), sparse.csr_matrix(squareform(pairs))
    one, three = (
        exact_gradient(z, affinities, n_jobs=jobs, should_eval_error=True) for jobs in (1, 3)
    )
    error, gradient = _kl_divergence(z.ravel(), pairs, 1, n, 2)
    assert one[0] == pytest.approx(error, abs=1e-3)
    assert_allclose(4 * one[1].ravel(), gradient, atol=1e-3 * np.abs(gradient).max())
    assert_array_equal(one[1], three[1])


@pytest.mark.parametrize(
    ("options", "used"),
    [({}, "exact"), ({"theta": 0.2}, "bh"), ({"dof": 2}, "bh"), ({"n_components": 3}, "bh")],
)
def test_options_that_need_the_tree_get_it(iris, options, used):
    z = cc.embed(iris[::4], n_iter=5, early_exaggeration_iter=5, **options)
    assert json.loads(z.settings)["negative_gradient_method"] == used
    if options:
        with pytest.raises(ValueError, match="needs two components"):
            cc.embed(iris[::4], negative_gradient_method="exact", **options)
