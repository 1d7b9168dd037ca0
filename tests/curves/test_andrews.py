import json

import dask
import dask.array as da
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist

import curvecheck as cc
from curvecheck.curves.basis import on_even_grid


def test_worked_values():
    curves = cc.andrews_curves([[0, 0, 1], [1, 0, 0], [0, 1, 0]])
    t = curves["t"].values
    assert curves.dims == ("obs", "t")
    assert (t[0], t[-1]) == (-np.pi, np.pi)
    assert_allclose(curves, [np.cos(t), np.full_like(t, 2**-0.5), np.sin(t)], atol=1e-15)


def test_an_even_row_has_no_stray_cosine():
    curve = cc.andrews_curves([[1, 2, 3, 4]])[0]
    t = curve["t"].values
    assert_allclose(curve, 2**-0.5 + 2 * np.sin(t) + 3 * np.cos(t) + 4 * np.sin(2 * t), atol=1e-14)


def test_bank_note_96_in_both_column_orders(notes):
    row, t = [215.6, 129.9, 129.9, 9.0, 9.5, 141.7], 0.7
    terms = [2**-0.5, np.sin(t), np.cos(t), np.sin(2 * t), np.cos(2 * t), np.sin(3 * t)]
    reverse = list(notes.columns[:0:-1])
    assert_allclose(cc.andrews_curves(notes[95:105], t=t).sel(obs=95), np.dot(row, terms))
    assert_allclose(cc.andrews_curves(notes, t=t, columns=reverse)[95], np.dot(row[::-1], terms))


def test_khattree_naik_terms():
    curves = cc.andrews_curves(np.eye(4), basis="khattree-naik")
    s, c, t = np.sin, np.cos, curves["t"].values
    expected = [t**0, s(t) + c(t), s(t) - c(t), s(2 * t) + c(2 * t)]
    assert_allclose(curves, np.array(expected) / np.sqrt(2), atol=1e-15)


def test_a_callable_basis_is_recorded_for_the_checks(iris):
    curves = cc.andrews_curves(iris, basis=lambda t, d: np.vander(t, d))
    assert_allclose(curves[0], np.polyval(iris.iloc[0, :4].astype(float), curves["t"].values))
    assert cc.check_variance(iris, curves[:, ::3])
    assert not cc.check_distance_preservation(iris, curves)


def test_labels_groups_and_what_was_left_out(iris):
    iris.index = [f"f{i}" for i in range(150)]
    iris.iloc[1, 0] = np.nan
    curves = cc.andrews_curves(iris.assign(n=range(150)), by="Species", nan_policy="omit")
    assert list(curves["obs"].values[:2]) == ["f0", "f2"]
    assert curves["group"].values[-1] == "virginica"
    assert (curves.attrs["n_omitted"], curves.attrs["set_aside"]) == (1, "'n' (row counter)")


def test_scales(iris):
    values = iris.iloc[:, :4]
    standard = (values - values.mean()) / values.std()
    robust = (values - values.median()) / (values - values.median()).abs().median() * 0.67448975
    for scale, scaled in (("standard", standard), ("robust", robust)):
        assert_allclose(cc.andrews_curves(iris, scale=scale), cc.andrews_curves(scaled), atol=1e-7)
    assert_allclose(cc.andrews_curves([[1, 5], [1, 5]], scale="robust"), 0)


def test_pca_scores_become_the_coefficients(notes):
    curves = cc.andrews_curves(notes, scale="standard", order="pca")
    terms = cc.andrews_curves(np.eye(6)).values
    scores = np.linalg.lstsq(terms.T, curves.values.T, rcond=None)[0]
    # R 4.2.2: prcomp(X, scale. = TRUE)$sdev
    sdev = [
        1.71626285979,
        1.13052367428,
        0.93221915413,
        0.67064795507,
        0.51834052916,
        0.43460313258,
    ]
    assert_allclose(np.cov(scores), np.diag(np.square(sdev)), atol=1e-9)


@pytest.mark.parametrize(("order", "first"), [("loadings", "Bottom"), ("separation", "Diagonal")])
def test_columns_are_ranked(notes, order, first):
    curves = cc.andrews_curves(notes, by="Status", order=order)
    ranked = json.loads(curves.attrs["columns"])
    assert ranked[0] == first
    assert_allclose(curves, cc.andrews_curves(notes, columns=ranked))
    assert cc.check_mean_identity(notes.iloc[:, 1:].to_numpy(), curves)


def test_a_reference_supplies_scale_and_order(notes):
    options = {"scale": "standard", "order": "separation", "by": "Status"}
    few = cc.andrews_curves(notes.iloc[:3, ::-1], reference=notes, **options)
    assert_allclose(few, cc.andrews_curves(notes, **options)[:3])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"t": [0], "n_points": 5}, "not both"),
        ({"n_points": 1.5}, "n_points"),
        ({"t": [np.nan]}, "finite"),
        ({"scale": True}, "'standard'"),
        ({"order": "separation"}, "needs by="),
        ({"basis": "fourier"}, "khattree-naik"),
        ({"basis": lambda t, d: t}, "shape"),
        ({"reference": {"x": [1, 2]}}, "only reference has 'x'"),
    ],
)
def test_bad_options(iris, options, message):
    with pytest.raises(ValueError, match=message):
        cc.andrews_curves(iris, **options)


def test_impossible_sizes_are_refused_at_once():
    with pytest.raises(ValueError, match=r"8,000.0 GB.*n_points"):
        cc.andrews_curves(np.zeros((10**6, 1)), n_points=10**6)
    with pytest.raises(ValueError, match=r"8,000\.0 GB"):
        cc.squared_curve_distances(cc.andrews_curves(np.zeros((10**6, 1)), n_points=2))


def test_dask_input_stays_lazy(rng):
    def refuse(*args, **kwargs):
        raise AssertionError("computed too early")

    values = rng.normal(size=(50, 4))
    values[33, 2] = np.inf
    data = xr.DataArray(
        da.from_array(values, chunks=(20, 2)), {"row": np.arange(50) + 100}, ("row", "x")
    )
    with dask.config.set(scheduler=refuse):
        curves = cc.andrews_curves(data, by=np.arange(50) % 2)
    assert_allclose(curves[:20], cc.andrews_curves(values[:20]))
    assert list(curves["group"].values[:3]) == [0, 1, 0]
    with pytest.raises(ValueError, match="row 133, column 2"):
        curves.compute()


def test_curves_survive_a_file(notes, tmp_path):
    notes.index = [f"note {i}" for i in range(200)]
    curves = cc.andrews_curves(notes, by="Status", scale="robust", order="pca")
    curves.to_netcdf(tmp_path / "curves.nc", engine="scipy")
    assert cc.check_variance(notes, xr.load_dataarray(tmp_path / "curves.nc"))


@pytest.mark.parametrize("d", [1, 2, 5, 500])
def test_squared_distances_are_pi_times_euclidean(rng, d):
    rows = pd.DataFrame(rng.normal(size=(12, d)), index=list("abcdefghijkl"))
    rows.iloc[1], rows.iloc[2] = rows.iloc[0], rows.iloc[0] + 1e-4
    distances = cc.squared_curve_distances(cc.andrews_curves(rows))
    assert distances.dims == ("obs", "other")
    assert distances.sel(obs="a", other="b") == 0
    assert_allclose(distances, np.pi * cdist(rows, rows, "sqeuclidean"), rtol=1e-10)


def test_many_distances_are_symmetric(rng):
    rows = rng.normal(size=(1500, 3))
    distances = cc.squared_curve_distances(cc.andrews_curves(rows)).values
    assert (distances == distances.T).all()
    assert_allclose(distances, np.pi * cdist(rows, rows, "sqeuclidean"), rtol=1e-10)


@pytest.mark.parametrize("d", [1, 2, 7, 40])
def test_the_fft_route_gives_the_same_curves(rng, d):
    rows = rng.normal(size=(3, d))
    curves = cc.andrews_curves(rows)
    assert_allclose(on_even_grid(rows, curves.sizes["t"]), curves, atol=1e-12)
