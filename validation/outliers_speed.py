"""The MCD and find_outliers beside R's robustbase (needs Rscript) and scikit-learn."""

import subprocess
import tempfile
import tracemalloc
from pathlib import Path

import numpy as np
from pyod.models.knn import KNN
from shapes import correlated
from sklearn.covariance import MinCovDet
from sklearn.ensemble import IsolationForest
from study import options, race, run, seconds

import curvecheck as cc

COV_MCD = """
a <- commandArgs(TRUE)
X <- matrix(readBin(a[1], "double", 1e9), ncol = as.integer(a[2]), byrow = TRUE)
library(robustbase); set.seed(1)
runs <- replicate(3, c(system.time(m <- covMcd(X))[["elapsed"]], m$crit))
cat(format(apply(runs, 1, min), digits = 12))
"""


def contaminated(rng, n, d):
    rows = correlated(rng, n, d)
    rows[: n // 10] += 4 * rng.choice([-1, 1], d)
    return rng.permutation(rows)


def cov_mcd(rows):
    """Seconds inside R, and the log-determinant."""
    with tempfile.TemporaryDirectory() as folder:
        rows.tofile(Path(folder) / "rows")
        script = Path(folder) / "run.R"
        script.write_text(COV_MCD.replace("1e9", str(rows.size)))
        command = ["Rscript", script, Path(folder) / "rows", str(rows.shape[1])]
        return map(float, subprocess.run(command, check=True, capture_output=True).stdout.split())


def outliers_speed(args):
    rng = np.random.default_rng(args.seed)
    for n, d in ((100_000, 20), (5_000, 8), (200, 5)):
        rows, size = contaminated(rng, n, d), f"{n:,}×{d}"
        r_seconds, r_logdet = cov_mcd(rows)
        peer = MinCovDet(random_state=0)
        sklearn_seconds = seconds(lambda peer=peer, rows=rows: peer.fit(rows), 1)
        sklearn_logdet = np.linalg.slogdet(np.cov(rows[peer.raw_support_].T))[1]
        ours = seconds(lambda rows=rows: cc.robust_covariance(rows), 5)
        logdet = cc.robust_covariance(rows).raw_logdet
        for name, theirs, other in (
            ("R `covMcd`", r_seconds, r_logdet),
            ("`MinCovDet`", sklearn_seconds, sklearn_logdet),
        ):
            yield race(f"`robust_covariance`, {size}", ours, name, theirs) | {
                "Log-determinant less the peer's": f"{logdet - other:+.4f}"
            }
        whole = seconds(lambda rows=rows: cc.find_outliers(rows), 5)
        yield race(f"`find_outliers`, {size}", whole, "R `covMcd`", r_seconds) | {
            "Log-determinant less the peer's": ""
        }


def screen_speed(args):
    rng = np.random.default_rng(args.seed)
    for n, m, d in ((20_000, 100_000, 14), (500, 500, 8)):
        reference, batch = (np.exp(correlated(rng, size, d) / 2) for size in (n, m))
        job = f"Fit {n:,}×{d}, judge {m:,} rows"

        def screen(reference=reference, batch=batch):
            cc.Screen.fit(reference).find_outliers(batch)

        ours = seconds(screen, 5)
        for name, peer, repeats in (("PyOD KNN", KNN, 1), ("Isolation Forest", IsolationForest, 3)):

            def theirs(peer=peer, reference=reference, batch=batch):
                peer().fit(reference).predict(batch)

            yield race(job, ours, name, seconds(theirs, repeats))


def outliers_growth(args):
    rng = np.random.default_rng(args.seed)
    for n in (100_000, 1_000_000, 10_000_000):
        rows, row = contaminated(rng, n, 10), {"Rows (10 columns, 10% outliers)": f"{n:,}"}
        for work in (cc.robust_covariance, cc.find_outliers):
            row[f"`{work.__name__}` (s)"] = (
                f"{seconds(lambda work=work, rows=rows: work(rows), 2):.3g}"
            )
            tracemalloc.start()
            work(rows)
            row[f"`{work.__name__}` peak (MB)"] = f"{tracemalloc.get_traced_memory()[1] / 1e6:,.0f}"
            tracemalloc.stop()
        yield row


if __name__ == "__main__":
    run(
        options(__doc__),
        outliers_speed=outliers_speed,
        screen_speed=screen_speed,
        outliers_growth=outliers_growth,
    )
