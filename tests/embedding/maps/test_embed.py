import json

import numpy as np
import pytest
import xarray as xr
from scipy import stats
from scipy.cluster.hierarchy import linkage
from scipy.spatial.distance import pdist, squareform
from sklearn.manifold._t_sne import _joint_probabilities

import curvecheck as cc


@pytest.mark.parametrize("method", ["tsne", "umap", "pca", "mds", "som"])
def test_every_engine_gives_a_good_repeatable_map(notes, method):
    z = cc.embed(notes, method=method, scale="standard", by="Status")
    assert z.dims == ("obs", "component")
    assert cc.trustworthiness(notes, z) > 0.9
    xr.testing.assert_identical(z, cc.embed(notes, method=method, scale="standard", by="Status"))
    assert "seed" in json.loads(z.attrs["settings"])
    assert len(json.loads(z.attrs["versions"])) == 2


@pytest.mark.parametrize("unit", [1e-12, 1e12])
def test_tsne_copes_with_any_unit(iris, unit):
    assert cc.trustworthiness(iris, cc.embed(iris.iloc[:, :4].to_numpy() * unit).values) > 0.97


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"method": "isomap"}, "'umap'"),
        ({"perplexity": 100}, "at most 49.67"),
        ({"perplexty": 10}, "perplexty"),
        ({"method": "pca", "whiten": True}, "whiten"),
        ({"method": "pca", "n_components": 5}, "cannot give 5"),
    ],
)
def test_bad_options(iris, options, message):
    with pytest.raises(ValueError, match=message):
        cc.embed(iris, **options)


def test_sweep(notes, figure_text):
    notes = notes[::2]
    result = cc.sweep(
        notes, {"tsne": {"perplexity": [2, 20]}, "som": {}}, scale="standard", by="Status"
    )
    assert list(result.table.index) == ["pca", "tsne perplexity=2", "tsne perplexity=20", "som"]
    assert result.best_local == "tsne perplexity=20"
    assert (result.table["recall_sd"][1:] > 0).all()
    first, second, _ = result.maps["tsne perplexity=20"]
    np.testing.assert_array_equal(first, cc.embed(notes, scale="standard", perplexity=20))
    found = result.scores["trustworthiness"].sel(setting="tsne perplexity=20", run=1)
    assert found == pytest.approx(cc.trustworthiness(notes, second))
    assert set(result.misplaced) <= set(notes.index)
    assert "Best for local" in str(result)
    assert {"som", "genuine"} <= set(figure_text(result.plot()).splitlines())


def test_colours_follow_row_labels(iris):
    z = cc.embed(iris, method="pca")
    trust = cc.embedding_quality(iris, z).points["trustworthiness"]
    drawn = cc.plot_embedding(z, color=trust[::-1]).collections[0]
    np.testing.assert_allclose(drawn.get_offsets()[-1], z[int(trust.argmin("obs"))])
    assert len(cc.plot_embedding(z, color=iris["Species"]).collections) == 3


@pytest.mark.parametrize("seed", range(6))
def test_tsne_does_not_tear_a_line(seed):
    line = np.random.default_rng(seed).uniform(0, [100, 0.1, 0.1], (800, 3))
    z = cc.embed(line).values
    assert linkage(z, "single")[-1, 2] < 0.04 * np.ptp(z, axis=0).max()


def test_a_callback_sees_the_loss_and_can_stop_tsne(iris):
    losses = []
    cc.embed(iris, callbacks=lambda step, loss, z: losses.append(loss) or len(losses) == 7)
    assert len(losses) == 7
    assert 0 < losses[-1] < losses[0]


@pytest.mark.parametrize("dof", [0.6, 100])
def test_kl_uses_the_kernel_that_made_the_map(rng, dof):
    rows = rng.normal(size=(60, 4))
    z = cc.embed(rows, dof=dof)
    joint = squareform(_joint_probabilities(squareform(pdist(rows)) ** 2, 59 / 3, 0))
    kernel = (1 + pdist(z.values) ** 2 / dof) ** -dof
    expected = stats.entropy(squareform(joint), kernel)
    scores = cc.embedding_quality(rows, z, measures=["kl", "kl_best_scale"]).scores
    assert scores.kl == pytest.approx(expected, rel=1e-3)
    assert scores.kl_best_scale == pytest.approx(expected, rel=0.1)


@pytest.mark.filterwarnings("ignore:Parameter p is found")
def test_scores_use_the_parameters_of_the_metric(rng):
    rows = rng.normal(size=(60, 4))
    z = cc.embed(rows, metric="minkowski", metric_params={"p": 6})
    distances = squareform(pdist(rows, "minkowski", p=6))
    expected = cc.trustworthiness(distances, z.values, metric="precomputed")
    assert cc.trustworthiness(rows, z) == pytest.approx(expected)


def test_a_kohonen_map_by_cosine_ignores_the_length_of_a_row(rng):
    rows = rng.uniform(size=(40, 3))
    z = cc.embed(np.vstack([rows, 8 * rows]), method="som", activation_distance="cosine")
    np.testing.assert_array_equal(z[:40], z[40:])


def test_a_table_of_copies_is_reported(rng):
    rows = rng.integers(0, 2, (450, 4))
    quality = cc.embedding_quality(rows, cc.embed(rows, method="pca"))
    assert "Only 16 of the 450 rows are distinct" in str(quality)
