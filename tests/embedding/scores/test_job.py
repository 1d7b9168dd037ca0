"""The engine against plain definitions and other libraries, and the laws its scores obey."""

from dataclasses import replace
from unittest.mock import patch

import numpy as np
import pytest
import xarray as xr
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose
from scipy import optimize, sparse, stats
from scipy.spatial.distance import cdist, pdist
from sklearn import manifold

import curvecheck as cc
from curvecheck import strategies
from curvecheck.embedding.measures import MEASURES
from curvecheck.embedding.scores.finish import finish
from curvecheck.embedding.scores.job import Job
from curvecheck.neighbours.distances import make_space
from curvecheck.neighbours.pruning import huddles, pruned_block
from curvecheck.neighbours.ranks import Block

UNLABELLED = frozenset(MEASURES) - {"neighborhood_hit"}


def ranks_and_members(points, k):
    distances = cdist(points, points, "sqeuclidean")
    np.fill_diagonal(distances, np.inf)
    rank = 1 + (distances[:, None, :] < distances[:, :, None]).sum(axis=2)
    tied = (distances[:, None, :] == distances[:, :, None]).sum(axis=2)
    return rank, np.clip((k - rank + 1) / tied, 0, 1)


def brute_force(data, z, k):
    n, (rank, member), (map_rank, map_member) = (
        len(z),
        ranks_and_members(data, k),
        ranks_and_members(z, k),
    )
    worst = k * (2 * n - 3 * k - 1) / 2 if k < n / 2 else (n - k) * (n - k - 1) / 2
    return {
        "trustworthiness": 1 - (map_member * np.maximum(rank - k, 0)).sum(axis=1) / worst,
        "continuity": 1 - (member * np.maximum(map_rank - k, 0)).sum(axis=1) / worst,
        "recall": np.minimum(member, map_member).sum(axis=1) / k,
    }


def job_for(data, z, k, perplexity=2.0):
    return Job(make_space(data), [make_space(z)], [1], UNLABELLED, np.array([k]), perplexity)


@given(strategies.maps(max_rows=70), st.data())
def test_equals_brute_force_at_any_block_size(pair, draw):
    n = len(pair[0])
    k, size = draw.draw(st.integers(1, 3) | st.integers(1, n - 2)), draw.draw(st.integers(1, n))
    job = replace(job_for(*pair, k), block_rows=size).prepared(np.arange(n), None)
    with (
        patch("curvecheck.neighbours.ranks._CROWDED", draw.draw(st.sampled_from([1, 3, 8]))),
        patch("curvecheck.neighbours.ranks._SHORT_ROW", draw.draw(st.sampled_from([0, n]))),
    ):
        (terms,) = job.terms(np.arange(n), None)
    scores, expected = finish(job, terms), brute_force(*pair, k)
    for name, rows in expected.items():
        assert_allclose(scores[name][0][:, 0], rows, atol=1e-12)
    assert_allclose(
        terms["rnx"][:, k - 1], ((n - 1) * expected["recall"] - k) / (n - 1 - k), atol=1e-12
    )


@given(strategies.maps(max_rows=40), st.booleans(), st.data())
def test_neighbours_from_a_tree_equal_brute_force(pair, untied, draw):
    data, z = pair
    z = z + untied * np.random.default_rng(0).random(z.shape)
    k = draw.draw(st.integers(1, len(z) - 2))
    with patch("curvecheck.neighbours.distances._LEAST_TREE_ROWS", 0):
        points = cc.embedding_quality(data, z, k=k, measures=["trustworthiness", "recall"]).points
    for name in points:
        assert_allclose(points[name], brute_force(data, z, k)[name], atol=1e-12)


@given(strategies.maps(max_rows=60), st.booleans(), st.data())
def test_leaving_out_far_rows_changes_no_score(pair, untied, draw):
    rng = np.random.default_rng(0)
    apart = rng.integers(0, 4, (len(pair[0]), 1)) * 8.0
    data, z = (x + apart * max(1, np.abs(x).max()) for x in pair)
    z = z + untied * rng.random(z.shape)
    job = replace(job_for(data, z, draw.draw(st.integers(1, 3))), block_rows=6)
    names = draw.draw(st.sets(st.sampled_from(["trustworthiness", "continuity"]), min_size=1))
    (whole,) = replace(job, measures=names).terms(np.arange(len(z)), None)
    with (
        patch("curvecheck.neighbours.distances._LEAST_TREE_ROWS", 0),
        patch("curvecheck.neighbours.pruning._LEAST_ROWS", 0),
    ):
        job = replace(job, measures=names, maps=[make_space(z)])
        (pruned,) = job.terms(np.arange(len(z)), None)
    for name in names:
        assert_allclose(pruned[name], whole[name], atol=1e-12)


def test_clusters_are_scored_without_most_of_their_distances(rng):
    data = rng.normal(size=(2400, 6)) + rng.normal(0, 9, (8, 6)).repeat(300, axis=0)
    space, z = make_space(data), data[:, :3]
    blocks = [pruned_block(space, rows, 15, []) for rows in huddles(space, np.arange(2400), 64)]
    assert sum(block.squared.size for block in blocks) < 2400**2 / 3
    assert cc.trustworthiness(data, z) == pytest.approx(
        manifold.trustworthiness(data, z, n_neighbors=15), abs=1e-12
    )
    assert cc.continuity(data, z) == pytest.approx(
        manifold.trustworthiness(z, data, n_neighbors=15), abs=1e-12
    )


def test_distances_that_differ_in_their_last_bits_are_ranked_in_order():
    distances = 1 + 2.0**-43 * np.arange(2000.0)[::-1]
    block = Block(make_space(np.ones((1, 1)) - 1, "precomputed"), np.array([0]), distances[None])
    assert block.all_ranks().low[0].tolist() == list(range(2000, 0, -1))


@given(strategies.maps())
def test_scores_are_in_range(pair):
    quality = cc.embedding_quality(*pair, k=3)
    assert np.isfinite(quality.points.to_dataarray()).all()
    for name in ("trustworthiness", "continuity", "recall", "mrre_false", "mrre_missing", "stress"):
        assert 0 <= quality.scores[name] <= 1 + 1e-12
    assert -1 <= quality.scores["shepard"] <= 1
    assert 0 <= quality.scores["kl_best_scale"] <= quality.scores["kl"]
    assert quality.scores["cross_entropy"] >= 0


@given(strategies.maps(min_rows=8), st.floats(1.1, 6))
def test_affinities_sum_to_one_at_the_asked_perplexity(pair, perplexity):
    rows = np.arange(len(pair[0]))
    job = job_for(*pair, 2, perplexity).prepared(rows, None)
    block, found = Block.of(job.data, rows), job.bandwidths
    joint = found.affinities(block)
    assert joint.sum() == pytest.approx(1)
    assert_allclose(joint, joint.T, atol=1e-9)
    weights = np.exp(-found.precision[:, None] * (block.squared - found.nearest[:, None]))
    reached = np.exp(stats.entropy(weights, axis=1))
    assert_allclose(reached[~found.saturated], perplexity, rtol=1e-5)
    assert (reached[found.saturated] >= perplexity * (1 - 1e-6)).all()


@given(strategies.maps(), st.integers(0, 2**32 - 1))
def test_rotation_translation_and_row_order_change_nothing(pair, seed):
    rng = np.random.default_rng(seed)
    order = rng.permutation(len(pair[0]))
    moved = [
        (x @ np.linalg.qr(rng.normal(size=(x.shape[1],) * 2))[0] + rng.normal(0, 50))[order]
        for x in pair
    ]
    expected, found = cc.embedding_quality(*pair, k=3), cc.embedding_quality(*moved, k=3)
    xr.testing.assert_allclose(found.scores, expected.scores, rtol=1e-4, atol=1e-5)


@pytest.fixture
def pair(rng):
    data = rng.normal(size=(700, 6))
    return data, data[:, :2] + 0.3 * rng.normal(size=(700, 2))


@pytest.mark.parametrize("metric", ["euclidean", "cosine", "manhattan"])
@pytest.mark.parametrize("k", [1, 15, 200])
def test_equals_scikit_learn(pair, metric, k):
    data, z = pair
    expected = manifold.trustworthiness(data, z, n_neighbors=k, metric=metric)
    distances = cdist(data, data, metric.replace("manhattan", "cityblock"))
    for given_as, how in (
        (data, metric),
        (sparse.csr_matrix(data), metric),
        (distances, "precomputed"),
    ):
        assert cc.trustworthiness(given_as, z, k=k, metric=how) == pytest.approx(
            expected, abs=1e-10
        )
    assert cc.continuity(data, z, k=k) == pytest.approx(
        manifold.trustworthiness(z, data, n_neighbors=k), abs=1e-10
    )


def test_kl_equals_exact_tsne_and_its_minimum_over_scale(pair):
    data = pair[0][:150]
    tsne = manifold.TSNE(method="exact", perplexity=20, random_state=0)
    z = tsne.fit_transform(data).astype(float)
    assert cc.kl_divergence(data, z, perplexity=20) == pytest.approx(tsne.kl_divergence_, abs=1e-4)
    best = optimize.minimize_scalar(lambda s: cc.kl_divergence(data, z * np.exp(s)), (-1, 1))
    quality = cc.embedding_quality(data, z / 1000)
    assert quality.scores["kl_best_scale"] == pytest.approx(best.fun, abs=1e-5)
    assert quality.kl_scale == pytest.approx(1000 * np.exp(best.x), rel=0.003)


def test_all_pairs_measures_equal_their_definitions(pair):
    data, z = (x[:200] for x in pair)
    scores = cc.embedding_quality(data, z, k=10).scores
    d, e = pdist(data), pdist(z)
    assert scores["shepard"] == pytest.approx(np.corrcoef(d, e)[0, 1])
    assert scores["stress"] == pytest.approx(np.linalg.lstsq(e[:, None], d)[1][0] / (d @ d))

    distances = cdist(data, data) + np.diag(np.full(200, np.inf))
    graph = np.zeros((200, 200))
    for i, row in enumerate(distances):
        near = np.argsort(row)[:9]
        gaps = row[near] - row.min()
        sigma = optimize.brentq(lambda s, g=gaps: np.exp(-g / s).sum() - np.log2(10), 1e-6, 1e3)
        graph[i, near] = np.exp(-gaps / sigma)
    fuzzy = np.minimum(graph + graph.T - graph * graph.T, 1)[np.triu_indices(200, 1)]
    weights = 1 / (1 + 1.57694346 * e ** (2 * 0.89506088))
    entropy = stats.entropy([fuzzy, 1 - fuzzy], [weights, 1 - weights]).sum()
    assert scores["cross_entropy"] == pytest.approx(2 * entropy / 200)


def test_rows_that_coincide_on_the_map_cost_a_bounded_cross_entropy(pair):
    data = pair[0][:200]
    quality = cc.embedding_quality(data, np.zeros((200, 2)), k=2, measures=["cross_entropy"])
    near = cdist(data, data).argsort(axis=1)[:, 1]
    n_linked = 2 - np.mean(near[near] == np.arange(200))
    expected = (199 - n_linked) * np.log(1e6)
    assert quality.scores["cross_entropy"] == pytest.approx(expected, rel=1e-5)
    assert quality.chance["cross_entropy"] == pytest.approx(expected, rel=1e-5)


def test_the_rnx_area_is_close_to_its_sum_over_every_size(pair):
    sizes = np.arange(1, 699)
    recall = cc.embedding_quality(*(x for x in pair), k=sizes[:60], measures=["recall", "rnx_area"])
    ranks = [stats.rankdata(cdist(x, x), axis=1) - 1 for x in pair]
    kept = np.bincount(np.maximum(*ranks).astype(int).ravel())[1:-1].cumsum() / 700 / sizes
    assert_allclose(recall.scores["recall"], kept[:60])
    area = np.average((699 * kept - sizes) / (699 - sizes), weights=1 / sizes)
    assert recall.scores["rnx_area"] == pytest.approx(area, abs=1e-3)


def test_chance_is_what_shuffled_maps_score(pair, rng):
    data, z = pair[0][:120].round(), pair[1][:120]
    options = {"k": 8, "labels": data[:, 0] > 0}
    shuffled = cc.embedding_quality(data, {i: rng.permutation(z) for i in range(40)}, **options)
    chance = cc.embedding_quality(data, z, **options).chance
    xr.testing.assert_allclose(shuffled.scores.mean("map"), chance, rtol=0.15, atol=0.012)
    assert shuffled.scores["trustworthiness"].mean() == pytest.approx(
        float(chance["trustworthiness"]), abs=0.006
    )
