"""Dask input on a real local cluster gives the in-memory results."""

import itertools
import logging
import os
import signal
import threading
import time

import dask
import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
import xarray as xr
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import curvecheck as cc


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "silence_logs": logging.CRITICAL}
    with (
        LocalCluster(n_workers=2, threads_per_worker=1, **options) as cluster,
        Client(cluster) as client,
    ):
        yield client


def table(n, seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame(rng.normal(size=(n, 3)), columns=list("abc"))
    frame = frame.assign(d=rng.lognormal(size=n), total=frame.a + frame.b, row=np.arange(n))
    frame.loc[5, "c"] = 60
    # Sorted, so that no chunk sees every group.
    return frame.assign(
        colour=rng.choice(["red", "blue"], n), shop=np.sort(rng.choice(list("xyz"), n))
    )


def assert_same(first, second):
    """Two ``to_dict()`` values, with numbers equal to 1e-9."""
    if isinstance(first, dict):
        assert first.keys() == second.keys()
        first, second = list(first.values()), [second[key] for key in first]
    if isinstance(first, list):
        for pair in zip(first, second, strict=True):
            assert_same(*pair)
    else:
        assert first == (
            pytest.approx(second, rel=1e-9, abs=1e-12) if isinstance(first, float) else second
        )


@pytest.mark.parametrize(
    "options",
    [{}, {"scale": "standard", "order": "separation"}, {"scale": "robust", "order": "pca"}],
)
def test_curves_and_their_density(client, options):
    frame = table(3000, 0)
    lazy = cc.andrews_curves(dd.from_pandas(frame, 5), by="shop", **options)
    eager = cc.andrews_curves(frame, by="shop", **options)
    assert lazy.chunks is not None
    assert lazy.attrs["set_aside"] == eager.attrs["set_aside"]
    xr.testing.assert_allclose(lazy, eager, rtol=1e-9, atol=1e-9)
    images = [
        cc.plot_curves(curves, kind="density").images[0].get_array() for curves in (lazy, eager)
    ]
    assert np.mean(images[0] != images[1]) < 1e-4


@pytest.mark.parametrize("method", ["parametric", "permutation", "auto"])
def test_compare(client, method):
    frame = table(1200, 1).drop(columns="total")
    options = {"by": "shop", "method": method, "n_resamples": 99}
    lazy, eager = (cc.compare(data, **options) for data in (dd.from_pandas(frame, 7), frame))
    assert_allclose(lazy.pairs["pvalue"], eager.pairs["pvalue"], rtol=1e-9)
    assert (lazy.pvalue, lazy.statistic) == pytest.approx((eager.pvalue, eager.statistic), rel=1e-9)
    xr.testing.assert_allclose(lazy.curves, eager.curves, rtol=1e-7)


def test_compare_arrays_with_omitted_rows(client):
    a, b = np.random.default_rng(2).normal(size=(2, 9000, 4))
    a[17, 1] = np.nan
    chunked = [xr.DataArray(da.from_array(x, (2000, 2)), dims=("row", "column")) for x in (a, b)]
    lazy, eager = (cc.compare(*pair, nan_policy="omit") for pair in (chunked, (a, b)))
    assert (lazy.pvalue, lazy.n_omitted) == (pytest.approx(eager.pvalue, rel=1e-9), 1)


@pytest.mark.parametrize(("n", "by"), [(900, "shop"), (30_000, None)])
def test_screen_and_validate(client, tmp_path, n, by):
    reference, batch = table(n, 3), table(2000, 4).assign(d=lambda t: 1.5 * t.d)
    screens = [cc.Screen.fit(data, by=by) for data in (dd.from_pandas(reference, 6), reference)]
    for place, screen in enumerate(screens):
        screen.save(tmp_path / f"{place}.json")
    assert (tmp_path / "0.json").read_text() == (tmp_path / "1.json").read_text()
    chunked = dd.from_pandas(batch, 9)
    with_empty_chunk = chunked[(chunked.row < 200) | (chunked.row > 700)]
    for lazy in (chunked, with_empty_chunk):
        for work in (screens[0].find_outliers, lambda data: cc.validate(data, screens[0])):
            assert_same(work(lazy).to_dict(), work(lazy.compute()).to_dict())


def test_a_labelled_array_is_screened_by_its_coordinates(client):
    frame = table(600, 5)
    array = xr.DataArray(frame[list("abcd")], dims=("row", "column")).assign_coords(
        shop=("row", frame["shop"].to_numpy(str))
    )
    lazy, eager = (
        cc.Screen.fit(x, by="shop").find_outliers(x, by="shop")
        for x in (array.chunk(row=100), array)
    )
    assert_same(lazy.to_dict(), eager.to_dict())


def test_nothing_is_computed_before_it_is_needed():
    def refuse(*args, **kwargs):
        raise AssertionError("computed too early")

    frame = table(300, 6)[list("abc")]
    array = xr.DataArray(frame, dims=("row", "column")).chunk(row=100)
    with dask.config.set(scheduler=refuse):
        cc.andrews_curves(array, reference=frame, scale="standard").mean("obs")
    frame.loc[250, "a"] = np.inf
    curves = cc.andrews_curves(dd.from_pandas(frame, 3))
    with pytest.raises(ValueError, match="row 250, column 'a'"):
        curves.compute(scheduler="synchronous")


def test_map_scores_on_the_cluster(client):
    rows = np.random.default_rng(7).normal(size=(700, 5))
    remote, local = (cc.embedding_quality(rows, rows[:, :2], client=c) for c in (client, None))
    xr.testing.assert_allclose(remote.points, local.points, rtol=1e-9)


def test_a_killed_worker_changes_no_result(client):
    def slowly(part):
        time.sleep(0.1)
        return part

    frame = table(4000, 8)
    screen = cc.Screen.fit(frame)
    chunked = dd.from_pandas(frame, 20)
    before = client.run(os.getpid)
    killer = threading.Timer(0.5, os.kill, (next(iter(before.values())), signal.SIGKILL))
    killer.start()
    result = screen.find_outliers(chunked.map_partitions(slowly, meta=chunked._meta))
    assert not killer.is_alive()
    assert_array_equal(result.rows["pvalue"], screen.find_outliers(frame).rows["pvalue"])
    client.wait_for_workers(2)
    assert set(client.run(os.getpid).values()) != set(before.values())


@pytest.mark.parametrize("order", [None, "pca", "loadings", "separation"])
@pytest.mark.parametrize("scale", [None, "standard", "robust"])
def test_scale_and_order_are_learnt_across_uneven_chunks(scale, order):
    frame = table(500, 9).drop(columns="total").assign(a=lambda t: 1e3 + t.a)
    chunked = dd.from_pandas(frame, 9)
    chunked = chunked[(chunked.row < 57) | (chunked.row > 200)].drop(columns="row")
    lazy, eager = (
        cc.andrews_curves(data, by="shop", scale=scale, order=order)
        for data in (chunked, chunked.compute())
    )
    assert lazy.attrs["columns"] == eager.attrs["columns"]
    xr.testing.assert_allclose(lazy, eager, rtol=1e-9, atol=1e-9)


@pytest.mark.parametrize("known", [True, False])
def test_a_declared_order_and_case_of_groups_survive_chunking(known):
    frame = table(300, 10)[["a", "b", "shop"]]
    shops = frame["shop"].map({"x": "x", "y": "X", "z": "a"})
    frame["shop"] = pd.Categorical(shops, ["x", "unused", "a", "X"])
    chunked = dd.from_pandas(frame, 6)
    if not known:
        chunked["shop"] = chunked["shop"].cat.as_unknown()
    assert list(cc.compare(chunked, by="shop").groups) == ["x", "a", "X"]
    assert len(cc.Screen.fit(chunked, by="shop").find_outliers(chunked).unscored) == 0


def test_spellings_of_a_group_are_compared_across_chunks():
    frame = table(300, 10)[["a", "b"]].assign(shop=np.repeat(["x", "X", "y"], 100))
    for work in (cc.compare, cc.Screen.fit, cc.andrews_curves):
        with pytest.raises(ValueError, match="differ only in case"):
            work(dd.from_pandas(frame, 3), by="shop")


def test_functions_that_need_all_rows_keep_a_dask_frames_labels():
    frame = table(100, 11)[list("abc")].set_axis(range(100, 200))
    assert_array_equal(cc.embed(dd.from_pandas(frame, 3), method="pca")["obs"], frame.index)


def test_dask_input_that_cannot_fit_in_memory_is_refused_before_any_work():
    def refuse(*args, **kwargs):
        raise AssertionError("computed too early")

    curves = xr.DataArray(da.zeros((10**6, 10**6), chunks=(10**4, -1)), dims=("obs", "t"))
    with dask.config.set(scheduler=refuse):
        for work in (cc.normality_test, cc.squared_curve_distances):
            with pytest.raises(ValueError, match=r"8,000\.0 GB"):
                work(curves)
        with pytest.raises(ValueError, match=r'8,000\.0 GB.*kind="density"'):
            cc.plot_curves(curves, kind="bands")


def outcome(work, data):
    result = work(data)
    if isinstance(result, xr.DataArray):
        return [result.values.tolist(), result["obs"].values.tolist()]
    return [getattr(result, "pvalue", None), dict(result.set_aside), result.summary().verdict]


FRAME = table(400, 12).drop(columns=["d", "total"]).assign(code=lambda t: t.row % 2)
CHUNKED = dd.from_pandas(FRAME, 4)
ARRAY = xr.DataArray(FRAME[["a", "b", "code"]], dims=("r", "column")).chunk(r=90)
DATASET = xr.Dataset.from_dataframe(FRAME.astype({"colour": object, "shop": object})).chunk(90)
MATRIX = da.from_array(FRAME[list("abc")].to_numpy(), (90, 2))
WAYS = {
    "groups as a dask Series": (CHUNKED, lambda t: cc.compare(t[["a", "b"]], by=t["colour"])),
    "groups as an array": (CHUNKED, lambda t: cc.compare(t[["a"]], by=FRAME["shop"].to_numpy())),
    "groups in the index": (
        dd.from_pandas(FRAME.set_index("shop"), 2),
        lambda t: cc.compare(t, by="shop"),
    ),
    "groups in an array's column": (ARRAY, lambda t: cc.andrews_curves(t, by="code")),
    "a Dataset with text": (DATASET, lambda t: cc.compare(t, by="shop")),
    "a Dataset, screened": (DATASET, lambda t: cc.Screen.fit(t).find_outliers(t)),
    "a counter split in two": (CHUNKED, lambda t: cc.compare(t[t.a > 0], t[t.a <= 0])),
    "one side in memory": (CHUNKED, lambda t: cc.compare(FRAME[FRAME.a > 0], t[t.a <= 0])),
    "pairs": (CHUNKED[["a", "b"]], lambda t: cc.compare(t, 2 * t, paired=True)),
    "huge numbers": (MATRIX * 1e160, lambda t: cc.compare(t[:200], t[200:])),
    "more columns than rows": (
        da.from_array(MATRIX.compute().reshape(20, 60), 3),
        lambda t: cc.compare(t[:10], t[10:]),
    ),
    "unknown chunk sizes": (CHUNKED[["a", "b"]].to_dask_array(), lambda t: cc.mean_test(t, 0)),
}


@pytest.mark.parametrize(("data", "work"), WAYS.values(), ids=WAYS)
def test_every_way_of_passing_a_table_works_in_chunks(data, work):
    expected = outcome(work, data.compute(scheduler="synchronous"))
    with dask.config.set(scheduler="synchronous"):
        assert_same(outcome(work, data), expected)


@pytest.mark.parametrize(
    "work", [cc.andrews_curves, cc.Screen.fit, lambda t: cc.compare(t, by="shop")]
)
def test_a_dask_table_without_rows_is_refused(work):
    with pytest.raises(ValueError, match=r"has no (complete )?rows"):
        work(CHUNKED[CHUNKED.a > 100])


def unsteady(frame, npartitions=4):
    """As after a merge: each compute gives a chunk's rows in another order, under a new index."""
    seeds = itertools.count()

    def shuffled(part):
        return part.sample(frac=1, random_state=next(seeds)).reset_index(drop=True)

    chunked = dd.from_pandas(frame, npartitions)
    return chunked.map_partitions(shuffled, meta=chunked._meta).clear_divisions()


@pytest.fixture
def synchronous():
    with dask.config.set(scheduler="synchronous"):
        yield


@pytest.mark.usefixtures("synchronous")
def test_rows_that_come_in_another_order_each_time():
    reference, batch = table(900, 13), table(400, 14)
    screen = cc.Screen.fit(reference, id="row")
    lazy, eager = (screen.find_outliers(data).flagged for data in (unsteady(batch), batch))
    assert 5 in eager.index
    assert lazy["reason"].to_dict() == eager["reason"].to_dict()

    data = unsteady(batch)
    for by in ("shop", data["shop"]):
        lazy = cc.andrews_curves(data, id="row", by=by, scale="standard")
        eager = cc.andrews_curves(batch, id="row", by="shop", scale="standard")
        xr.testing.assert_allclose(lazy.sortby("obs"), eager)


def test_a_merged_table(client):
    frame = table(2000, 15)
    left, right = (dd.from_pandas(frame[["row", *part]], 5) for part in ("ab", "cd"))
    screen = cc.Screen.fit(frame[["row", *"abcd"]][100:], id="row")
    merged = left.merge(right, on="row")
    lazy, eager = (screen.find_outliers(data).flagged for data in (merged, merged.compute()))
    assert lazy["reason"].to_dict() == eager["reason"].to_dict() != {}


@pytest.mark.usefixtures("synchronous")
def test_other_rows_each_time_are_refused():
    seeds, chunked = itertools.count(), dd.from_pandas(table(400, 16), 2)
    sampled = chunked.map_partitions(lambda part: part.sample(frac=0.5, random_state=next(seeds)))
    with pytest.raises(ValueError, match="persist"):
        cc.andrews_curves(sampled).compute()


@pytest.mark.usefixtures("synchronous")
def test_files_with_their_columns_in_another_order(tmp_path):
    frame = table(400, 17).assign(a=lambda t: 100 + t.a).drop(columns="total")
    frame[:200].to_csv(tmp_path / "1.csv", index=False)
    frame[200:].iloc[:, ::-1].to_csv(tmp_path / "2.csv", index=False)
    lazy, eager = (
        cc.Screen.fit(data, id="row").find_outliers(data).rows
        for data in (dd.read_csv(tmp_path / "*.csv"), frame)
    )
    xr.testing.assert_allclose(lazy, eager)
