"""How often z_test over the whole curve rejects a true null, at a nominal 5%."""

import numpy as np
from scipy import stats
from study import options, rate, run, simulate

import curvecheck as cc


def trial(rng, d, shape):
    factor = np.eye(d)
    if shape != "identity":
        factor = rng.normal(size=(d, d)) + 2 * np.eye(d)
    if shape == "mixed units":
        factor *= 10.0 ** rng.uniform(-3, 3, (d, 1))
    cov = factor @ factor.T + 0.1 * np.diag((factor**2).sum(axis=1))
    result = cc.z_test(np.linalg.cholesky(cov) @ rng.normal(size=d), 0, cov=cov)
    envelope = result.statistic**2 > stats.chi2.isf(0.05, d)
    return result.pvalue <= 0.05, result.curves["pvalue"].min() <= 0.05, envelope


def z_test_level(args):
    for shape in ("identity", "correlated", "mixed units"):
        for d in (2, 3, 6, 13, 30):
            ours, pointwise, envelope = simulate(trial, args.runs, args.seed, d, shape).T
            yield {
                "Covariance": shape,
                "Columns": d,
                "`z_test` (%)": rate(ours),
                "A z-test at every t (%)": rate(pointwise),
                "χ² envelope (%)": rate(envelope),
            }


if __name__ == "__main__":
    run(options(__doc__, runs=4000), z_test_level=z_test_level)
