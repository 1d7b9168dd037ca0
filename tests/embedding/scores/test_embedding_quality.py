import json
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest
import xarray as xr
from sklearn.datasets import load_wine

import curvecheck as cc


@pytest.fixture
def data(rng):
    return pd.DataFrame(rng.normal(size=(200, 5)), [f"r{i}" for i in range(200)], list("abcde"))


def same(first, second):
    xr.testing.assert_allclose(first.scores, second.scores, rtol=1e-5, atol=1e-6)


@pytest.mark.parametrize("levels", [2, 3])
def test_tied_data(rng, levels):
    rows, order = rng.integers(0, levels, (300, 5)) * 0.1, rng.permutation(300)
    z = rows[:, :2] + 0.3 * rows[:, 2:4]
    same(cc.embedding_quality(rows[order], z[order]), cc.embedding_quality(rows, z))
    same(cc.embedding_quality(rows + 1e8, z), cc.embedding_quality(rows, z))
    itself = cc.embedding_quality(rows, rows).scores
    for name in ("trustworthiness", "continuity", "recall", "rnx_area", "shepard"):
        assert itself[name] == pytest.approx(1)


def test_a_collapsed_map_is_at_chance(data):
    quality = cc.embedding_quality(data, np.zeros((200, 2)))
    assert quality.scores["trustworthiness"] == pytest.approx(quality.chance["trustworthiness"])
    assert quality.scores["trustworthiness"] < 0.55
    assert (quality.scores["continuity"], quality.scores["stress"]) == pytest.approx((1, 1))


def test_an_offset_changes_neither_scores_nor_map(data):
    z = cc.embed(data)
    same(cc.embedding_quality(data + 1e8, z), cc.embedding_quality(data, z))
    assert cc.trustworthiness(data, cc.embed(data + 1e8)) == pytest.approx(
        cc.trustworthiness(data, z), abs=0.01
    )


def test_tight_clusters_far_apart_keep_their_neighbours(rng):
    rows = rng.normal(size=(100, 3))
    near, far = (rows + np.repeat([0, gap], 50)[:, None] for gap in (100, 1e9))
    assert cc.continuity(far, rows[:, :2], k=5) == pytest.approx(
        cc.continuity(near, rows[:, :2], k=5), abs=1e-4
    )


def test_seven_points_and_k_of_five(rng):
    scores = [cc.trustworthiness(*rng.normal(size=(2, 7, 2)), k=5) for _ in range(50)]
    assert 0 <= min(scores) < max(scores) <= 1
    with pytest.raises(ValueError, match="at most 5"):
        cc.trustworthiness(*rng.normal(size=(2, 7, 2)))


def test_rows_are_matched_by_label_and_mirroring_is_harmless(data):
    z = data[["a", "b"]]
    same(
        cc.embedding_quality(data, (z @ [[0.6, 0.8], [0.8, -0.6]])[::-1]),
        cc.embedding_quality(data, z),
    )
    with pytest.raises(ValueError, match="only data has 'r0'"):
        cc.trustworthiness(data, z[1:])


def test_identical_rows_are_an_error():
    for call in (cc.embed, lambda rows: cc.embedding_quality(rows, rows[:, :2])):
        with pytest.raises(ValueError, match="100 rows of data are identical"):
            call(np.ones((100, 3)))


def test_many_copies_of_a_row(data):
    data.iloc[:50] = 9.0
    quality = cc.embedding_quality(data, cc.embed(data))
    assert np.isfinite(quality.scores["kl"])
    assert quality.n_duplicates == 50
    assert "duplicates" in str(quality)


def test_a_dominant_column_is_named_and_the_recorded_scale_applied():
    wine = load_wine(as_frame=True).data
    assert "'proline' holds 99.8%" in str(cc.embedding_quality(wine, cc.embed(wine, method="pca")))
    z = cc.embed(wine, method="pca", scale="standard")
    quality = cc.embedding_quality(wine, z)
    assert not quality.cautions
    same(quality, cc.embedding_quality((wine - wine.mean()) / wine.std(), z.values))
    with pytest.raises(ValueError, match="different columns, scales"):
        cc.embedding_quality(wine, {"scaled": z, "raw": cc.embed(wine, method="pca")})


def test_several_maps_and_sizes_equal_single_calls(data):
    maps = {"ab": data[["a", "b"]], "cd": data[["c", "d"]]}
    together = cc.embedding_quality(data, maps, k=[5, 20], measures=["continuity", "kl", "recall"])
    assert dict(together.points["recall"].sizes) == {"map": 2, "obs": 200, "k": 2}
    assert together.scores["continuity"].sel(map="cd", k=5) == pytest.approx(
        cc.continuity(data, maps["cd"], k=5)
    )
    assert together.scores["kl"].sel(map="cd") == pytest.approx(cc.kl_divergence(data, maps["cd"]))
    assert "Of 2 maps" in str(together)
    json.dumps(together.to_dict(), allow_nan=False)


def test_sampled_queries_estimate_the_whole(rng):
    rows = rng.normal(size=(1500, 6))
    whole = cc.embedding_quality(rows, rows[:, :2])
    sampled = cc.embedding_quality(rows, rows[:, :2], n_queries=200)
    assert whole.stderr is None
    assert (abs(sampled.scores - whole.scores) < 4 * sampled.stderr).to_dataarray().all()
    same(sampled, cc.embedding_quality(rows[::-1], rows[::-1, :2], n_queries=200))


def test_labels_are_not_part_of_the_data(data):
    labelled = data.assign(kind=100 * (data.c > 0))
    quality = cc.embedding_quality(labelled, data[["c"]], labels="kind")
    same(quality, cc.embedding_quality(data, data[["c"]], labels=labelled["kind"][::-1]))
    assert quality.scores["neighborhood_hit"] > 0.95


def test_scores_need_no_extra():
    program = (
        "import sys; sys.modules.update(dict.fromkeys(['sklearn', 'umap', 'openTSNE', 'numba']));"
        "import curvecheck as cc; iris = cc.datasets.iris();"
        "cc.embedding_quality(iris, cc.embed(iris, method='pca')); cc.embed(iris)"
    )
    error = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True).stderr
    assert "This needs openTSNE, which comes with the 'embed' extra" in error


@pytest.mark.parametrize(
    ("kind", "shown"),
    [
        ("auto", "recall above chance"),
        ("map", "trustworthiness"),
        ("k", "size k"),
        ("shepard", "Shepard"),
    ],
)
def test_plots(data, figure_text, kind, shown):
    assert shown in figure_text(cc.embedding_quality(data, data[["a", "b"]]).plot(kind=kind))
