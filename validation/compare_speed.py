"""Tests of means beside SciPy, statsmodels and the cost of a covariance matrix."""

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


if __name__ == "__main__":
    run(options(__doc__), compare_speed=compare_speed)
