"""Tests of means beside SciPy, statsmodels vegan and the cost of plain linear algebra."""

import subprocess
import tempfile

import numpy as np
import pandas as pd
from scipy import stats
from statsmodels.multivariate.manova import MANOVA
from study import options, race, run, seconds

import curvecheck as cc


def largest_t(a, b, axis):
    """Rows arrive as positions, so that SciPy shuffles whole curves."""
    first, second = largest_t.curves[a], largest_t.curves[b]
    return np.abs(stats.ttest_ind(first, second, axis=-2, equal_var=False).statistic).max(axis=-1)


def compare_speed(args):
    rng = np.random.default_rng(args.seed)
    a, b = rng.normal(size=(2, 1000, 6))
    largest_t.curves = cc.andrews_curves(np.vstack([a, b])).values
    halves = np.arange(1000), np.arange(1000, 2000)
    peer = seconds(
        lambda: stats.permutation_test(halves, largest_t, alternative="greater", batch=8), 1
    )
    ours = seconds(lambda: cc.compare(a, b, method="permutation"))
    yield race("9,999 permutations, 2,000×6", ours, "`scipy.stats.permutation_test`", peer)

    rows, by = rng.normal(size=(1_000_000, 20)), rng.choice(["control", "treated"], 1_000_000)
    frame = pd.DataFrame(rows).add_prefix("x").assign(group=by)
    floor = seconds(lambda: np.cov(rows, rowvar=False), 5)
    ours = seconds(lambda: cc.compare(rows[:500_000], rows[500_000:]), 5)
    yield race("`compare`, 1,000,000×20, two arrays", ours, "`numpy.cov`", floor)
    ours = seconds(lambda: cc.compare(frame, by="group"), 5)
    yield race("`compare`, 1,000,000×20, DataFrame with text groups", ours, "`numpy.cov`", floor)

    iris = cc.datasets.iris().set_axis([*"abcd", "g"], axis=1)
    peer = seconds(lambda: MANOVA.from_formula("a + b + c + d ~ g", iris).mv_test(), 20)
    ours = seconds(lambda: cc.compare(iris, by="g", equal_cov=True), 20)
    yield race(
        "`compare` on iris, with band, drivers and pairs", ours, "statsmodels `MANOVA`", peer
    )

    many = pd.DataFrame(rng.normal(size=(6000, 5))).assign(group=np.arange(6000) // 30)
    model = many.set_axis([*"abcde", "g"], axis=1)
    floor = seconds(lambda: MANOVA.from_formula("a + b + c + d + e ~ C(g)", model).mv_test())
    ours = seconds(lambda: cc.compare(many.iloc[:, :5], by=many.group))
    yield race("`compare`, 200 groups of 30×5, with all pairs", ours, "statsmodels `MANOVA`", floor)


ADONIS = """
suppressMessages(library(vegan)); d <- read.csv(commandArgs(TRUE), stringsAsFactors = TRUE)
test <- function() adonis2(d[1:8] ~ a + b + x, d, 999, "euclidean", by = "margin")
cat(system.time(test())[["elapsed"]])
"""


def three_terms(rng, n, d):
    design = {
        "a": rng.choice(list("uvw"), n),
        "b": rng.choice(list("pq"), n),
        "x": rng.normal(size=n),
    }
    return pd.DataFrame(rng.normal(size=(n, d))).add_prefix("y").assign(**design)


def manova_speed(args):
    rng = np.random.default_rng(args.seed)
    small = three_terms(rng, 1000, 8)
    with tempfile.TemporaryDirectory() as folder:
        small.to_csv(f"{folder}/small.csv", index=False)
        command = ["Rscript", "-e", ADONIS.strip().replace("\n", "; "), f"{folder}/small.csv"]
        peer = float(subprocess.run(command, capture_output=True, check=True).stdout)
    ours = seconds(lambda: cc.manova(small, "a + b + x", method="permutation", n_resamples=999))
    yield race("Three terms, 999 permutations, 1,000×8", ours, "`vegan::adonis2`", peer)

    large = three_terms(rng, 1_000_000, 20)
    predictors = pd.get_dummies(large[["a", "b", "x"]], drop_first=True).assign(one=1)
    predictors, responses = predictors.to_numpy(float), large.iloc[:, :20].to_numpy()
    floor = seconds(lambda: np.linalg.lstsq(predictors, responses))
    ours = seconds(lambda: cc.manova(large, "a + b + x"))
    yield race("Three terms by formula, 1,000,000×20", ours, "`numpy.linalg.lstsq`", floor)


if __name__ == "__main__":
    run(options(__doc__), compare_speed=compare_speed, manova_speed=manova_speed)
