"""False alarms, power and reasons of find_outliers under default settings (a nominal 5%)."""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from pyod.models.iforest import IForest
from scipy import stats
from shapes import SHAPES, correlated
from sklearn.covariance import MinCovDet
from study import options, rate, run, simulate

import curvecheck as cc

TUNED_ON = [
    "t(4)",
    "t(10)",
    "independent t(5)",
    "lognormal(0.5)",
    "lognormal(1)",
    "gamma(2)",
    "uniform",
]
OTHERS = ["correlated lognormal", "exponential", "gamma(8)", "Laplace", "logistic", "Poisson(3)",
          "beta(2, 6)", "Gumbel", "rounded normal"]  # fmt: skip


def flags(rows):
    return cc.find_outliers(rows).rows["outlier"].values


def peer_flags(rows):
    """MinCovDet with a Bonferroni χ² cut-off, and PyOD's Isolation Forest as it comes."""
    with warnings.catch_warnings(action="ignore"):
        distances = MinCovDet(random_state=0).fit(rows).dist_
        forest = IForest(n_estimators=25, random_state=0).fit(rows).labels_ > 0
    return distances > stats.chi2.isf(0.05 / len(rows), rows.shape[1]), forest


def clean_trial(rng, shape, n, d):
    found = flags(SHAPES[shape](rng, n, d))
    return found.any(), found.mean()


def peer_trial(rng, shape, n, d):
    mcd, forest = peer_flags(SHAPES[shape](rng, n, d))
    return mcd.any(), mcd.mean(), forest.mean()


def outliers_normal(args):
    for n, d in [(50, 1), (50, 4), (52, 13), (32, 11), (100, 25), (120, 2), (200, 5), (400, 25),
                 (1500, 8), (20_000, 3), (100_000, 25), (50, 150)]:  # fmt: skip
        runs = args.runs * (3 if n < 2000 else 1)
        found = simulate(clean_trial, runs, args.seed, "correlated normal", n, d)
        yield {"Clean normal table": f"{n:,}×{d}", "Tables with a flag (%)": rate(found[:, 0])}


def outliers_shapes(args):
    for shape in TUNED_ON + OTHERS:
        row, shares = {"Clean table": shape}, []
        for n, d in ((60, 4), (200, 6), (2000, 3)):
            found = simulate(clean_trial, args.runs, args.seed, shape, n, d)
            row[f"{n:,}×{d} (%)"] = rate(found[:, 0], 0)
            shares.append(found[:, 1])
        row["Rows flagged, worst size (%)"] = rate(max(shares, key=np.mean), 2)
        peers = simulate(peer_trial, args.runs // 8, args.seed, shape, 200, 6).T
        names = "MinCovDet, tables (%)", "MinCovDet, rows (%)", "PyOD, rows (%)"
        yield row | dict(zip(names, (rate(outcome, 0) for outcome in peers), strict=True))


FACTORS = {
    "normal": lambda rng, size: rng.normal(size=size),
    "gamma(4)": lambda rng, size: rng.gamma(4, size=size) / 2,
    "t(6)": lambda rng, size: rng.standard_t(6, size),
}


def factor_trial(rng, shape, n, d, k):
    common = FACTORS[shape](rng, (n, k)) @ rng.normal(size=(k, d))
    found = flags(common + rng.normal(0, 0.15, (n, d)))
    return found.any(), found.mean()


def outliers_factors(args):
    for shape in FACTORS:
        row, shares = {"Factors": shape}, []
        for n, d, k in ((300, 8, 1), (1500, 24, 4), (5000, 15, 1)):
            found = simulate(factor_trial, args.runs, args.seed, shape, n, d, k)
            row[f"{k} in {n:,}×{d} (%)"] = rate(found[:, 0], 0)
            shares.append(found[:, 1])
        yield row | {"Rows flagged, worst size (%)": rate(max(shares, key=np.mean), 2)}


def planted_trial(rng, k):
    rows, directions = rng.normal(size=(200, 5)), rng.normal(size=(k, 5))
    rows[:k] = 6 * directions / np.linalg.norm(directions, axis=1, keepdims=True)
    return flags(rows @ rng.normal(size=(5, 5)))[:k].mean()


def gross_trial(rng, shape, n):
    rows = SHAPES[shape](rng, n, 5)
    on_log_scale = (np.exp(8 - 0.5) - 1) / np.sqrt(np.e - 1)
    rows[0, rng.integers(5)] = on_log_scale if shape == "lognormal(1)" else 50
    return flags(rows)[0]


def reason_trial(rng, r):
    rows, column = correlated(rng, 200, 6, r), rng.integers(6)
    rows[0, column] += 8 * rng.choice([-1, 1])
    return cc.find_outliers(rows).flagged["column"].get(0) == column


def outliers_power(args):
    def row(case, outcomes):
        return {"Case": case, "Found (%)": rate(outcomes)}

    for k in (1, 10):
        yield row(
            f"{k} at Mahalanobis distance 6, normal 200×5",
            simulate(planted_trial, 3 * args.runs, args.seed, k),
        )
    for shape in ["normal", *TUNED_ON]:
        found = {
            n: simulate(gross_trial, args.runs // 2, args.seed, shape, n) for n in (60, 200, 2000)
        }
        worst = min(found, key=lambda n, found=found: found[n].mean())
        yield row(f"One gross cell, {shape}; worst of 60, 200 and 2,000 rows", found[worst])
    for r in (0, 0.9):
        case = f"A cell moved by 8 sd is flagged and named first, 200×6, correlations {r}"
        yield row(case, simulate(reason_trial, 2 * args.runs, args.seed, r))


def outliers_classical(args):
    folder = Path(__file__).parents[1] / "tests" / "data"
    forged = np.array([11, 16, 38, 48, 60, 61, 62, 67, 68, 71, 80, 82, 87, 92, 94])
    for name, table, known in [
        ("Forged notes", cc.datasets.banknotes().iloc[100:, 1:], forged),
        ("hbk", pd.read_csv(folder / "hbk.csv").iloc[:, :3], np.arange(1, 15)),
        ("starsCYG", pd.read_csv(folder / "starsCYG.csv"), np.array([11, 20, 30, 34])),
        ("bushfire", pd.read_csv(folder / "bushfire.csv"), np.r_[7:12, 32:39]),
    ]:
        row = {"Table": name, "Known outliers": len(known)}
        methods = "`find_outliers`", "MinCovDet", "PyOD"
        for method, found in zip(
            methods, (flags(table), *peer_flags(table.to_numpy())), strict=True
        ):
            row[f"{method}: known + others"] = (
                f"{found[known - 1].sum()} + {found.sum() - found[known - 1].sum()}"
            )
        yield row


if __name__ == "__main__":
    run(
        options(__doc__, runs=300),
        outliers_classical=outliers_classical,
        outliers_power=outliers_power,
        outliers_shapes=outliers_shapes,
        outliers_normal=outliers_normal,
        outliers_factors=outliers_factors,
    )
