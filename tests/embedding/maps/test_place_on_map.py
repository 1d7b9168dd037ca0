import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import curvecheck as cc


def bent(rows):
    """Someone's map, which is not linear in the data."""
    return np.column_stack([np.sinh(rows[:, 0]), rows[:, 1] + rows[:, 0] ** 2])


@settings(max_examples=10)
@given(st.integers(0, 10_000), st.integers(2, 6))
def test_a_row_of_the_data_goes_to_its_own_place(seed, d):
    rows = np.random.default_rng(seed).normal(size=(80, d))
    assert_allclose(cc.place_on_map(rows[:20], rows, bent(rows)), bent(rows)[:20], atol=1e-6)


def test_pca_places_a_row_by_its_own_formula(notes):
    z = cc.embed(notes, method="pca", scale="standard")
    assert_allclose(cc.place_on_map(notes[150:], notes[:150], z[:150]), z[150:], atol=1e-9)


def test_a_row_between_clusters_joins_one_and_is_marked(rng, figure_text):
    rows = rng.normal(size=(400, 2)) + np.repeat([[-12, 0], [12, 0]], 200, axis=0)
    z = np.column_stack([100 * np.sign(rows[:, 0]) + rows[:, 0] % 1, rows[:, 1]])
    placed = cc.place_on_map(pd.DataFrame([[0, 0], [12, 0]], index=["gap", "in"]), rows, z)
    assert np.abs(placed[:, 0]).min() > 90
    assert placed["pvalue"].sel(obs="gap") < 0.005 < 0.2 < placed["pvalue"].sel(obs="in")
    assert "unlike the data (1)" in figure_text(cc.plot_embedding(z, new=placed))


def test_a_map_of_distances_is_refused(rng):
    rows = rng.normal(size=(30, 3))
    z = cc.embed(rows, method="pca").assign_attrs(metric="precomputed")
    with pytest.raises(cc.OptionError, match="precomputed"):
        cc.place_on_map(rows, rows, z)


def test_a_column_of_the_data_as_a_colour_says_how(iris):
    with pytest.raises(cc.OptionError, match=r"data\['Petal.Width'\]"):
        cc.plot_embedding(cc.embed(iris, method="pca"), color="Petal.Width")


def test_trust_has_one_scale_and_the_title_names_the_method(iris, figure_text):
    z = cc.embed(iris, method="pca", scale="standard")
    ax = cc.plot_embedding(z, color=cc.embedding_quality(iris, z).points["trustworthiness"])
    assert ax.collections[0].get_clim() == (0.5, 1)
    assert "PCA" in figure_text(ax)
    assert "95.8% of the variance" in figure_text(ax)  # as summary(prcomp(scale.=TRUE)) in R
