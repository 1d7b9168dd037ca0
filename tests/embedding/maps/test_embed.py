import json

import numpy as np
import pytest
import xarray as xr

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
