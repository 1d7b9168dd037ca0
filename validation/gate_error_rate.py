"""How often validate fails a sound batch at false_alarm=0.01, and what it catches."""

import numpy as np
import pandas as pd
from real_tables import sound_tables
from scipy import stats
from shapes import SHAPES, correlated
from study import options, rate, run, simulate

import curvecheck as cc


def mixed(rng, n):
    price, fee = rng.lognormal(4, 0.8, n).round(2), rng.gamma(2, 3, n).round(2)
    return pd.DataFrame(
        {
            "price": price,
            "fee": fee,
            "total": price + fee,
            "weight": np.where(rng.random(n) < 0.1, np.nan, rng.normal(10, 2, n)),
            "rating": rng.binomial(4, 0.7, n),
            "returns": rng.poisson(2, n) * (rng.random(n) < 0.2),
            "gift": rng.random(n) < 0.03,
            "colour": rng.choice(list("abcde"), n, p=[0.5, 0.3, 0.15, 0.045, 0.005]),
            "model": [f"m{k}" for k in rng.zipf(1.6, n)],
        }
    )


def sound_trial(rng, kind):
    """Reference and batch sizes are drawn evenly on a log scale."""
    n, m = int(10 ** rng.uniform(2, 4)), int(10 ** rng.uniform(1.3, 3.5))
    rows = mixed(rng, n + m) if kind == "mixed types" else SHAPES[kind](rng, n + m, 8)
    return not cc.validate(rows[n:], rows[:n])


def real_trial(rng, table):
    shuffled = table.iloc[rng.permutation(len(table))]
    n = int(np.exp(rng.uniform(np.log(100), np.log(len(table) - 30))))
    return not cc.validate(shuffled[n:], shuffled[:n])


def gate_level(args):
    for kind in ("correlated normal", "lognormal(1)", "t(4)", "mixed types"):
        failed = simulate(sound_trial, args.runs, args.seed, kind)
        yield {"Sound data": kind, "Batches": args.runs, "Failed (%)": rate(failed)}
    every = []
    for name, table, _ in sound_tables(args.data):
        every.append(simulate(real_trial, args.runs // 8, args.seed, table))
        yield {"Sound data": name, "Batches": len(every[-1]), "Failed (%)": rate(every[-1])}
    yield {
        "Sound data": "all real tables",
        "Batches": np.size(every),
        "Failed (%)": rate(np.ravel(every)),
    }


def edge_trial(rng, shift, tolerance, n_batches):
    """Every column is at the very edge of what is tolerated, or some way past it."""
    reference, batch = (correlated(rng, 2000, 4) for _ in range(2))
    past = np.split(reference, n_batches) if n_batches else reference
    batch = (batch[:250] if n_batches else batch) + shift
    pvalue = cc.drift_test(batch, past, tolerance=tolerance).pvalue
    return pvalue <= 0.01, pvalue <= 0.05, pvalue <= 0.2


def gate_edge(args):
    """A level that is set too high or too low shows here, where the tests have no slack."""
    for shift, tolerance, n_batches in (
        (0, 0, 0),
        (0.1, 0.1, 0),
        (0.3, 0.3, 0),
        (0.15, 0.1, 0),
        (0.2, 0.1, 0),
        (0, 0, 8),
        (0.1, 0.1, 8),
    ):
        outcomes = simulate(edge_trial, args.runs, args.seed, shift, tolerance, n_batches).T
        row = {"Shift (sd)": shift, "Tolerance": tolerance, "Past batches": n_batches or "none"}
        yield row | {
            f"Fails at {a}% (%)": rate(o) for a, o in zip((1, 5, 20), outcomes, strict=True)
        }


def _gross(rng, rows, column):
    rows[:25] += 60 * rng.choice([-1, 1], (25, 10))


def _set(change, which=slice(None)):
    def fault(rng, rows, column):
        rows[which, column] = change(rows[which, column])

    return fault


# Each fault, the checks that name it, and whether it has one column to name.
FAULTS = {
    "none": (lambda *_: None, [], False),
    "One column shifted by 0.5 sd": (_set(lambda x: x + 5), ["location"], True),
    "One spread doubled": (_set(lambda x: 2 * x - 50), ["spread"], True),
    "Correlations of 0.6 destroyed": (
        lambda rng, rows, _: rng.permuted(rows, axis=0, out=rows),
        ["correlation"],
        False,
    ),
    "5% gross outliers": (_gross, ["outlier rate", "gross outliers", "bounds"], False),
    "One value 1000× too large": (_set(lambda x: 1000 * x, 0), ["gross outliers"], True),
    "A unit change (× 2.54)": (_set(lambda x: 2.54 * x), ["location"], True),
}


def fault_trial(rng, name):
    reference, batch = (50 + 10 * correlated(rng, n, 10) for n in (1000, 500))
    (fault, checks, has_column), column = FAULTS[name], rng.integers(10)
    fault(rng, batch, column)
    report = cc.validate(batch, reference)
    found = report.findings[report.findings["check"].isin(checks)]
    named = (found["column"] == column).any() if has_column else len(found) > 0
    least = stats.ks_2samp(batch, reference, method="asymp").pvalue.min()
    return not report, named, least <= 0.05, least <= 0.001


def gate_power(args):
    names = "Fails (%)", "Names the cause (%)", "KS at 5% a column (%)", "KS, Bonferroni at 1% (%)"
    for name in FAULTS:
        outcomes = simulate(fault_trial, args.runs // 5, args.seed, name).T
        yield {"Fault": name} | {
            heading: rate(o) for heading, o in zip(names, outcomes, strict=True)
        }


if __name__ == "__main__":
    run(
        options(__doc__, runs=1000, data=True),
        gate_power=gate_power,
        gate_level=gate_level,
        gate_edge=gate_edge,
    )
