import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from matplotlib.figure import Figure
from numpy.testing import assert_allclose, assert_array_equal
from scipy.spatial.distance import cdist, pdist

import curvecheck as cc
from curvecheck import strategies

SEEDS = st.integers(0, 2**32 - 1)


@given(SEEDS, st.integers(1, 5))
def test_pca_keeps_the_most_variance_and_with_every_component_all_distances(seed, d):
    rows = np.random.default_rng(seed).gamma(2, size=(25, d)) * 2.0 ** np.arange(d)
    z = cc.embed(rows, method="pca", n_components=d)
    variances = np.linalg.eigvalsh(np.atleast_2d(np.cov(rows.T)))[::-1]
    assert_allclose(pdist(z.values), pdist(rows), atol=1e-10)
    assert_allclose(z.var("obs", ddof=1), variances)
    assert_allclose(z.explained, variances / variances.sum())


@settings(max_examples=5)
@given(SEEDS, st.integers(-30, 30))
def test_tsne_ignores_the_unit(seed, power):
    rows = np.random.default_rng(seed).normal(size=(30, 3))
    assert_array_equal(cc.embed(rows), cc.embed(rows * 2.0**power))


@given(strategies.maps(min_rows=8), st.integers(1, 3))
def test_continuity_is_trustworthiness_the_other_way_round(pair, k):
    data, z = pair
    z[0, 0] = z[1, 0] + 1
    assert cc.continuity(data, z, k=k) == pytest.approx(cc.trustworthiness(z, data, k=k))
    assert cc.trustworthiness(data, data, k=k) == 1


@given(SEEDS, st.floats(2, 6))
def test_no_rescaling_of_a_map_beats_its_best_kl(seed, perplexity):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(25, 3))
    quality = cc.embedding_quality(rows, rows[:, :2], perplexity=perplexity)
    stretched = rows[:, :2] * np.exp(rng.normal(0, 2))
    best = float(quality.scores["kl_best_scale"])
    assert cc.kl_divergence(rows, stretched, perplexity=perplexity) >= best - 1e-4 > 0


@settings(max_examples=5)
@given(SEEDS)
def test_a_sweeps_scores_are_those_of_its_maps(seed):
    rows = np.random.default_rng(seed).normal(size=(30, 4))
    result = cc.sweep(rows, {"tsne": {"perplexity": [4]}}, runs=2, k=5, rng=seed)
    for setting, maps in result.maps.items():
        expected = [cc.trustworthiness(rows, z, k=5) for z in maps]
        assert_allclose(
            result.scores["trustworthiness"].sel(setting=setting)[: len(maps)], expected
        )


@settings(max_examples=15)
@given(strategies.maps(), SEEDS)
def test_a_plot_gives_each_point_its_own_rows_colour(pair, seed):
    z, rng = pd.DataFrame(pair[1]), np.random.default_rng(seed)
    color = pd.Series(rng.random(len(z)))
    ax = cc.plot_embedding(z, color=color.sample(frac=1, random_state=rng), ax=Figure().subplots())
    (dots,) = ax.collections
    nearest = z.to_numpy()[cdist(dots.get_offsets(), z).argmin(axis=1)]
    drawn = np.column_stack([nearest, dots.get_array()])
    assert sorted(drawn.tolist()) == sorted(np.column_stack([z, color]).tolist())


def test_a_kohonen_map_shows_every_row_and_counts_each_unit(iris):
    z = cc.embed(iris, method="som", by="Species", x=3, y=3)
    ax = cc.plot_embedding(z)
    dots = np.vstack([group.get_offsets() for group in ax.collections])
    counts = np.unique(z, axis=0, return_counts=True)[1]
    assert len(np.unique(dots, axis=0)) == 150
    assert [int(text.get_text()) for text in ax.texts] == counts.tolist()
    assert "3 × 3 units" in ax.get_title("left")
