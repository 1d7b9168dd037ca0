"""Every public function and subcommand, cold and warm, on small, large, wide and messy input.

Each is timed beside a peer, or a floor: the least work that any implementation must do.
"""

import subprocess
import sys
import tempfile
import warnings
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
from curves_speed import saved
from scipy import stats
from scipy.spatial.distance import cdist
from sklearn import covariance, decomposition, ensemble, manifold
from study import options, run, seconds

import curvecheck as cc


class Input:
    """A table as users have it, and its complete rows as a plain matrix for the peers."""

    def __init__(self, rng, n, d, messy=False):
        rows = rng.normal(size=(n, d)) + rng.normal(size=(n, 1))
        groups = rng.integers(0, 12 if messy else 2, n)
        if messy:  # skew, ties, missing cells, many groups, float32 and polars
            rows[:, :3], rows[:, 3] = np.exp(rows[:, :3] / 2), rows[:, 3].round()
            rows[rng.random(rows.shape) < 0.01] = np.nan
        frame = pd.DataFrame(rows.astype("f4" if messy else "f8")).add_prefix("x")
        self.frame = frame.assign(group=np.char.add("g", groups.astype(str)))
        self.table = pl.from_pandas(self.frame) if messy else self.frame
        self.matrix = frame.dropna().to_numpy("f8")
        self.halves = self.matrix[::2], self.matrix[1::2]
        self.few, self.map = self.matrix[:3000], self.matrix[:3000, :2].copy()
        self.basis = cc.andrews_curves(np.eye(d)).values
        self.curves, self.few_curves = cc.andrews_curves(self.matrix), cc.andrews_curves(self.few)
        self.screen = cc.Screen.fit(self.table)
        self.forest = ensemble.IsolationForest(random_state=0).fit(self.matrix)
        self.n, self.d = n, d


OMIT = {"nan_policy": "omit"}
PRODUCT = "matrix product", lambda i: i.matrix @ i.basis
COV = "`numpy.cov`", lambda i: np.cov(i.matrix, rowvar=False)
FOREST = "`IsolationForest`", lambda i: ensemble.IsolationForest().fit_predict(i.matrix)
KS = "`ks_2samp` by column", lambda i: stats.ks_2samp(*i.halves)
TRUST = "scikit-learn", lambda i: manifold.trustworthiness(i.few, i.map, n_neighbors=15)
CDIST = "`cdist`", lambda i: cdist(i.few, i.few, "sqeuclidean")
ROW = "one row's curve", lambda i: cc.andrews_curves(i.matrix[:1])
JOBS = {
    "andrews_curves": (lambda i: cc.andrews_curves(i.table, **OMIT), PRODUCT),
    "plot_curves": (
        lambda i: saved(cc.plot_curves(i.curves)),
        ("an empty figure", lambda i: saved(plt.subplots()[1])),
    ),
    "squared_curve_distances": (
        lambda i: cc.squared_curve_distances(i.few_curves),
        ("`cdist`", lambda i: cdist(i.few_curves, i.few_curves, "sqeuclidean")),
    ),
    "curve_variance": (lambda i: cc.curve_variance(i.d, sigma=1), ROW),
    "check_mean_identity": (lambda i: cc.check_mean_identity(i.table, **OMIT), PRODUCT),
    "check_distance_preservation": (
        lambda i: cc.check_distance_preservation(i.table, **OMIT),
        PRODUCT,
    ),
    "check_variance": (lambda i: cc.check_variance(i.table, **OMIT), PRODUCT),
    "check_sandwich": (lambda i: cc.check_sandwich(i.matrix[:3]), ROW),
    "z_test": (lambda i: cc.z_test(i.matrix[0], 0, sigma=1), ROW),
    "chi2_test": (lambda i: cc.chi2_test(i.table, 0, sigma=1, **OMIT), COV),
    "mean_test": (lambda i: cc.mean_test(i.table, 0, **OMIT), COV),
    "compare": (lambda i: cc.compare(i.table, by="group", **OMIT), COV),
    "normality_test": (lambda i: cc.normality_test(i.table, **OMIT), COV),
    "covariance_test": (lambda i: cc.covariance_test(i.table, by="group", **OMIT), COV),
    "robust_covariance": (
        lambda i: cc.robust_covariance(i.few),
        ("`MinCovDet`", lambda i: covariance.MinCovDet().fit(i.few)),
    ),
    "find_outliers": (lambda i: cc.find_outliers(i.table), FOREST),
    "Screen.fit": (
        lambda i: cc.Screen.fit(i.table),
        ("`IsolationForest.fit`", lambda i: ensemble.IsolationForest().fit(i.matrix)),
    ),
    "Screen.find_outliers": (
        lambda i: i.screen.find_outliers(i.table),
        ("`IsolationForest.predict`", lambda i: i.forest.predict(i.matrix)),
    ),
    "drift_test": (lambda i: cc.drift_test(i.table, i.screen), KS),
    "validate": (lambda i: cc.validate(i.table, i.screen), KS),
    "embed, PCA": (
        lambda i: cc.embed(i.table, method="pca", **OMIT),
        ("scikit-learn", lambda i: decomposition.PCA(2).fit_transform(i.matrix)),
    ),
    "trustworthiness": (lambda i: cc.trustworthiness(i.few, i.map), TRUST),
    "continuity": (lambda i: cc.continuity(i.few, i.map), TRUST),
    "kl_divergence": (lambda i: cc.kl_divergence(i.few, i.map), CDIST),
    "embedding_quality": (lambda i: cc.embedding_quality(i.few, i.map), TRUST),
    "sweep": (
        lambda i: cc.sweep(i.few[:150], {"mds": {}}, runs=1),
        ("`MDS`", lambda i: manifold.MDS(init="classical_mds").fit(i.few[:150])),
    ),
    "plot_embedding": (
        lambda i: saved(cc.plot_embedding(i.map)),
        ("`scatter`", lambda i: saved(plt.scatter(*i.map.T).axes)),
    ),
}
GROWING = [
    name
    for name in JOBS
    if name.startswith(
        (
            "andrews",
            "check_m",
            "check_d",
            "check_v",
            "chi2",
            "mean",
            "compare",
            "normal",
            "cova",
            "find",
            "Screen",
            "drift",
            "valid",
            "embed,",
            "plot_c",
        )
    )
]


def timed(work, argument):
    """The first call, and the best of the later ones."""
    first = seconds(lambda: work(argument), 1)
    return first, min(first, seconds(lambda: work(argument), 1 if first > 0.3 else 3))


def ms(time):
    return f"{1000 * time:,.0f}" if time > 0.01 else f"{1000 * time:.2g}"


def all_functions(args):
    rng = np.random.default_rng(args.seed)
    inputs = {
        "150×4": Input(rng, 150, 4),
        "100,000×12": Input(rng, 100_000, 12),
        "400×60": Input(rng, 400, 60),
        "Messy 20,000×8": Input(rng, 20_000, 8, messy=True),
    }
    for name, (work, (peer_name, peer)) in JOBS.items():
        row = {"Milliseconds: ours / peer": f"`{name}`", "Peer or floor": peer_name}
        for label, given in inputs.items():
            first, warm = timed(work, given)
            row.setdefault("First call", ms(first))
            with warnings.catch_warnings(action="ignore"):
                row[label] = f"{ms(warm)} / {ms(timed(peer, given)[1])}"
        yield row


def all_growth(args):
    rng = np.random.default_rng(args.seed)
    usual, tenfold = Input(rng, 100_000, 12), Input(rng, 1_000_000, 12)
    for name in GROWING:
        small, large = (timed(JOBS[name][0], given)[1] for given in (usual, tenfold))
        yield {
            "Function": f"`{name}`",
            "1,000,000×12 (ms)": ms(large),
            "Times as long as 100,000×12": f"{large / small:.1f}",
        }


def all_commands(args):
    rng = np.random.default_rng(args.seed)
    lines = [
        "fit {0}",
        "screen {0}",
        "compare {0} --by group",
        "validate {0} --reference screen.json",
        "embed {0} --method pca",
    ]
    with tempfile.TemporaryDirectory() as folder:

        def process(*words):
            done = subprocess.run(
                [sys.executable, *words], cwd=folder, capture_output=True, text=True
            )
            assert done.returncode < 2, done.stderr

        for n, options_ in ((150, {}), (100_000, {}), (100_000, {"sep": ";", "decimal": ","})):
            frame = pd.DataFrame(rng.normal(size=(n, 12)).round(4)).add_prefix("x")
            frame.assign(group=rng.choice(["a", "b"], n)).to_csv(
                Path(folder) / "t.csv", index=False, **options_
            )
            row = {"Seconds, in a new process": f"{n:,}×12" + ", decimal commas" * bool(options_)}
            floor = f"import pandas; pandas.read_csv('t.csv', **{options_})"
            row["Floor: `pandas.read_csv`"] = (
                f"{seconds(lambda floor=floor: process('-c', floor), 1):.2f}"
            )
            for line in lines:
                words = line.format("t.csv").split()
                row[f"`{words[0]}`"] = (
                    f"{seconds(lambda words=words: process('-m', 'curvecheck', *words), 1):.2f}"
                )
            row["`demo`"] = (
                f"{seconds(lambda: process('-m', 'curvecheck', 'demo'), 1):.2f}" if n == 150 else ""
            )
            yield row


if __name__ == "__main__":
    run(
        options(__doc__),
        all_functions=all_functions,
        all_growth=all_growth,
        all_commands=all_commands,
    )
