"""Each public function with its peer, or its floor: a part of the job that anyone must do.

Libraries and inputs load on first use, so that a new process pays only for what its job needs.
"""

import io
import pickle
import tempfile
from collections.abc import Callable
from functools import cached_property
from importlib import import_module as lib
from pathlib import Path
from typing import NamedTuple

import numpy as np

import curvecheck as cc


class Input:
    """A table as users have it, and its complete rows as a plain matrix for the peers."""

    def __init__(self, rng, n, d, messy=False, n_groups=2, n_batches=14):
        rows = rng.normal(size=(n, d)) + rng.normal(size=(n, 1))
        groups = rng.integers(0, 12 if messy else n_groups, n)
        if messy:  # skew, ties, missing cells, many groups, float32 and polars
            rows[:, :3], rows[:, 3] = np.exp(rows[:, :3] / 2), rows[:, 3].round()
            rows[rng.random(rows.shape) < 0.01] = np.nan
        numbers = lib("pandas").DataFrame(rows.astype("f4" if messy else "f8")).add_prefix("x")
        frame = numbers.assign(group=np.char.add("g", groups.astype(str)))
        self.table = lib("polars").from_pandas(frame) if messy else frame
        self.numbers, self.matrix = numbers, numbers.dropna().to_numpy("f8")
        self.codes = groups[numbers.notna().all(axis=1)]
        self.batches = [numbers[start::n_batches] for start in range(n_batches)]
        self.clustered = frame.assign(subject=groups * n + frame.index // (6 * n_groups))
        self.halves = self.matrix[::2], self.matrix[1::2]
        self.few, self.fewer = self.matrix[:3000], self.matrix[:400]
        self.map, self.d = self.few[:, :2].copy(), d
        self.basis = cc.andrews_curves(np.eye(d)).values

    @cached_property
    def curves(self):
        return cc.andrews_curves(self.matrix)

    @cached_property
    def few_curves(self):
        return cc.andrews_curves(self.few)

    @cached_property
    def screen(self):
        return cc.Screen.fit(self.table)

    @cached_property
    def history(self):
        return cc.Screen.fit(self.batches)

    @cached_property
    def forest(self):
        return forest().fit(self.matrix)


class StoredInput:
    """An ``Input`` whose parts were pickled into a folder."""

    def __init__(self, folder):
        self.folder = Path(folder)

    def __getattr__(self, name):
        return pickle.loads((self.folder / name).read_bytes())

    def store(self, given):
        for name in {*vars(given), "curves", "few_curves", "screen", "history", "forest"}:
            (self.folder / name).write_bytes(pickle.dumps(getattr(given, name)))


class Job(NamedTuple):
    ours: Callable
    peer_name: str
    peer: Callable
    takes_all_rows: bool = True


def saved(ax):
    ax.figure.savefig(io.BytesIO(), format="png")
    lib("matplotlib.pyplot").close(ax.figure)


def forest():
    return lib("sklearn.ensemble").IsolationForest(random_state=0)


def through_a_file(save, load):
    with tempfile.TemporaryDirectory() as folder:
        save(Path(folder) / "model.json")
        load(Path(folder) / "model.json")


def by_group(i):
    return [i.matrix[i.codes == code] for code in np.unique(i.codes)]


def manova(i):
    design = np.eye(i.codes.max() + 1)[i.codes]
    contrasts = np.diff(np.eye(design.shape[1]), axis=0)
    return (
        lib("statsmodels.multivariate.manova").MANOVA(i.matrix, design).mv_test([("", contrasts)])
    )


def box_m(i):
    groups = by_group(i)
    covariances = [np.cov(rows, rowvar=False) for rows in groups]
    return lib("statsmodels.stats.multivariate").test_cov_oneway(covariances, [*map(len, groups)])


def embedded(method, peer_name, peer):
    return Job(lambda i: cc.embed(i.fewer, method=method), peer_name, peer, False)


def mds(i):
    return lib("sklearn.manifold").MDS(init="classical_mds").fit(i.fewer)


def kohonen(i):
    side = int(np.ceil(np.sqrt(5 * np.sqrt(len(i.fewer)))))
    som = lib("minisom").MiniSom(side, side, i.d, sigma=side / 3)
    som.train(i.fewer, 100 * side**2, random_order=True)


def quietly(assertion, *arguments, **options):
    try:
        assertion(*arguments, **options)
    except AssertionError as error:
        return str(error)


OMIT = {"nan_policy": "omit"}
PRODUCT = "floor: matrix product", lambda i: i.matrix @ i.basis
COV = "floor: `numpy.cov`", lambda i: np.cov(i.matrix, rowvar=False)
ROW = "floor: one row's curve", lambda i: cc.andrews_curves(i.matrix[:1]), False
KS = "floor: `ks_2samp` by column", lambda i: lib("scipy.stats").ks_2samp(*i.halves)
NIGHT = (
    "floor: `ks_2samp` by column",
    lambda i: lib("scipy.stats").ks_2samp(i.matrix[::14], i.matrix),
)
FOREST = "`IsolationForest`", lambda i: forest().fit_predict(i.matrix)
TRUST = (
    "scikit-learn's `trustworthiness`",
    lambda i: lib("sklearn.manifold").trustworthiness(i.few, i.map, n_neighbors=15),
    False,
)
JOBS = {
    "andrews_curves": Job(lambda i: cc.andrews_curves(i.table, **OMIT), *PRODUCT),
    "plot_curves": Job(
        lambda i: saved(cc.plot_curves(i.curves)),
        "floor: an empty figure",
        lambda i: saved(lib("matplotlib.pyplot").subplots()[1]),
    ),
    "squared_curve_distances": Job(
        lambda i: cc.squared_curve_distances(i.few_curves),
        "`cdist`",
        lambda i: lib("scipy.spatial.distance").cdist(*[i.few_curves] * 2, "sqeuclidean"),
        False,
    ),
    "curve_variance": Job(lambda i: cc.curve_variance(i.d, sigma=1), *ROW),
    "check_mean_identity": Job(lambda i: cc.check_mean_identity(i.table, **OMIT), *PRODUCT),
    "check_distance_preservation": Job(
        lambda i: cc.check_distance_preservation(i.table, **OMIT), *PRODUCT
    ),
    "check_variance": Job(lambda i: cc.check_variance(i.table, **OMIT), *PRODUCT),
    "check_sandwich": Job(lambda i: cc.check_sandwich(i.matrix[:3]), *ROW),
    "z_test": Job(lambda i: cc.z_test(i.matrix[0], 0, sigma=1), *ROW),
    "chi2_test": Job(lambda i: cc.chi2_test(i.table, 0, sigma=1, **OMIT), *COV),
    "mean_test": Job(
        lambda i: cc.mean_test(i.table, 0, **OMIT),
        "floor: statsmodels' `test_mvmean`",
        lambda i: lib("statsmodels.stats.multivariate").test_mvmean(i.matrix),
    ),
    "compare": Job(
        lambda i: cc.compare(i.table, by="group", **OMIT), "floor: statsmodels' `MANOVA`", manova
    ),
    "manova": Job(
        lambda i: cc.manova(i.table, "group + x0", **OMIT), "floor: statsmodels' `MANOVA`", manova
    ),
    "compare, clustered": Job(
        lambda i: cc.compare(i.clustered, by="group", cluster="subject", **OMIT),
        "floor: statsmodels' `MANOVA`",
        manova,
    ),
    "compare, by ranks": Job(
        lambda i: cc.compare(i.table, by="group", method="rank", **OMIT),
        "floor: `kruskal` by column",
        lambda i: lib("scipy.stats").kruskal(*by_group(i)),
    ),
    "normality_test": Job(lambda i: cc.normality_test(i.table, **OMIT), *COV),
    "covariance_test": Job(
        lambda i: cc.covariance_test(i.table, by="group", **OMIT),
        "floor: statsmodels' χ² form",
        box_m,
    ),
    "robust_covariance": Job(
        lambda i: cc.robust_covariance(i.few),
        "`MinCovDet`",
        lambda i: lib("sklearn.covariance").MinCovDet().fit(i.few),
        False,
    ),
    "find_outliers": Job(lambda i: cc.find_outliers(i.table), *FOREST),
    "Screen.fit": Job(
        lambda i: cc.Screen.fit(i.table), "`IsolationForest.fit`", lambda i: forest().fit(i.matrix)
    ),
    "Screen.find_outliers": Job(
        lambda i: i.screen.find_outliers(i.table),
        "`IsolationForest.predict`",
        lambda i: i.forest.predict(i.matrix),
    ),
    "Screen.save, load": Job(
        lambda i: through_a_file(i.screen.save, cc.Screen.load),
        "the forest through joblib",
        lambda i: through_a_file(lambda to: lib("joblib").dump(i.forest, to), lib("joblib").load),
        False,
    ),
    "drift_test": Job(lambda i: cc.drift_test(i.table, i.screen), *KS),
    "validate": Job(lambda i: cc.validate(i.table, i.screen), *KS),
    "Screen.fit, batches": Job(
        lambda i: cc.Screen.fit(i.batches),
        "`IsolationForest.fit`",
        lambda i: forest().fit(i.matrix),
    ),
    "validate, with a history": Job(lambda i: cc.validate(i.batches[0], i.history), *NIGHT),
    "Screen.update": Job(lambda i: i.history.update(i.batches[0]), *NIGHT),
    "embed, PCA": Job(
        lambda i: cc.embed(i.table, method="pca", **OMIT),
        "scikit-learn, from a DataFrame",
        lambda i: lib("sklearn.decomposition").PCA(2).fit_transform(i.numbers.dropna()),
    ),
    "embed, t-SNE": embedded(
        "tsne", "scikit-learn", lambda i: lib("sklearn.manifold").TSNE().fit_transform(i.fewer)
    ),
    "embed, UMAP": embedded(
        "umap", "floor: its engine", lambda i: lib("umap").UMAP(random_state=0).fit(i.fewer)
    ),
    "embed, MDS": embedded("mds", "floor: its engine", mds),
    "embed, Kohonen": embedded("som", "floor: its engine", kohonen),
    "place_on_map": Job(
        lambda i: cc.place_on_map(i.few, i.few, np.tanh(i.map)),
        "floor: nearest rows' mean",
        lambda i: lib("sklearn.neighbors").KNeighborsRegressor(10).fit(i.few, i.map).predict(i.few),
        False,
    ),
    "trustworthiness": Job(lambda i: cc.trustworthiness(i.few, i.map), *TRUST),
    "continuity": Job(lambda i: cc.continuity(i.few, i.map), *TRUST),
    "kl_divergence": Job(
        lambda i: cc.kl_divergence(i.few, i.map),
        "floor: both distance matrices",
        lambda i: [lib("scipy.spatial.distance").cdist(x, x) for x in (i.few, i.map)],
        False,
    ),
    "embedding_quality": Job(
        lambda i: cc.embedding_quality(i.few, i.map), f"floor: {TRUST[0]}", *TRUST[1:]
    ),
    "sweep": Job(lambda i: cc.sweep(i.fewer, {"mds": {}}, runs=1), "floor: one MDS", mds, False),
    "plot_embedding": Job(
        lambda i: saved(cc.plot_embedding(i.map)),
        "floor: `scatter`",
        lambda i: saved(lib("matplotlib.pyplot").scatter(*i.map.T).axes),
        False,
    ),
    "assert_valid": Job(lambda i: quietly(cc.testing.assert_valid, i.table, i.screen), *KS),
    "assert_no_drift": Job(lambda i: quietly(cc.testing.assert_no_drift, i.table, i.screen), *KS),
    "assert_no_outliers": Job(lambda i: quietly(cc.testing.assert_no_outliers, i.table), *FOREST),
    "assert_andrews_properties": Job(
        lambda i: cc.testing.assert_andrews_properties(i.table, **OMIT), *PRODUCT
    ),
    "assert_embedding_quality": Job(
        lambda i: cc.testing.assert_embedding_quality(i.few, i.map, trustworthiness=0.1), *TRUST
    ),
    "embedding_baseline": Job(
        lambda i: cc.testing.embedding_baseline(i.few, [i.map] * 3),
        f"{TRUST[0]}, six times",
        lambda i: [TRUST[1](i) for _ in range(6)],
        False,
    ),
    "AndrewsTransformer": Job(
        lambda i: lib("curvecheck.estimators").AndrewsTransformer().fit_transform(i.matrix),
        *PRODUCT,
    ),
    "OutlierScreen": Job(
        lambda i: lib("curvecheck.estimators").OutlierScreen().fit_predict(i.matrix), *FOREST
    ),
}
