"""True nulls rejected at a nominal 5%, with clusters, covariates, factorials and visits.

Resampling uses 399 draws, which leaves the level unchanged and the study quick.
"""

import numpy as np
import pandas as pd
from shapes import SHAPES
from study import options, rate, run, simulate

import curvecheck as cc

D = 4
QUICK = {"n_resamples": 399}


def table(values, **design):
    return pd.DataFrame(values).add_prefix("y").assign(**design)


def clustered(rng, shape, n_clusters, k, assigned):
    """Clusters of 3 to about 40 rows, with a third of the variance between them."""
    sizes = 2 + rng.geometric(1 / 8, n_clusters)
    cluster = np.repeat(np.arange(n_clusters), sizes)
    n = len(cluster)
    values = SHAPES[shape](rng, n, D) + 0.7 * SHAPES[shape](rng, n_clusters, D)[cluster]
    if assigned == "within":
        group = rng.integers(0, k, n)
        # The effect of a group varies from cluster to cluster, about a mean of zero.
        values += 0.5 * rng.normal(size=(n_clusters, k, D))[cluster, group]
    else:
        group = (np.arange(n_clusters) % k)[cluster]
    data, adjust = table(values, group=group, tank=cluster), None
    if assigned == "between, with a covariate":
        data, adjust = data.assign(x=rng.normal(size=n) + group), "x"
        data["y0"] += data["x"]
    return cc.compare(data, by="group", cluster="tank", adjust=adjust, rng=rng, **QUICK)


def confounded(rng, shape, sizes, spreads):
    group = np.repeat(range(len(sizes)), sizes)
    age = rng.normal(size=len(group)) + 1.5 * group
    noise = SHAPES[shape](rng, len(group), D) * np.repeat(spreads, sizes)[:, None]
    data = table(noise + np.outer(age, np.arange(D)), group=group, age=age)
    return cc.compare(data, by="group", adjust="age", rng=rng, **QUICK)


def factorial(rng, shape, sizes, spreads, term):
    """Two levels of a by the rest of b. Every term but the tested one has an effect."""
    cell = np.repeat(range(len(sizes)), sizes)
    a, b = cell % 2, cell // 2
    values = SHAPES[shape](rng, len(cell), D) * np.repeat(spreads, sizes)[:, None]
    values[:, 0] *= 1 + a  # so that the covariances differ in shape too
    values += (a * (term != "a") + b * (term != "b"))[:, None]
    return cc.manova(table(values, a=a, b=b), "C(a) * C(b)", rng=rng, **QUICK)[term]


def slope(rng, shape, n):
    x = rng.normal(size=n)
    data = table(SHAPES[shape](rng, n, D) * np.sqrt(0.5 + x**2)[:, None], x=x)
    return cc.manova(data, "x", rng=rng, **QUICK)["x"]


def visits(rng, shape, n, k, missing):
    """Each patient follows a random walk, so visits are far from spherical."""
    steps = SHAPES[shape](rng, n * k, D).reshape(n, k, D)
    values = (steps.cumsum(axis=1) + 2 * rng.normal(size=(n, 1, D))).reshape(-1, D)
    data = table(values, visit=np.tile(range(k), n), patient=np.repeat(range(n), k))
    data = data[rng.random(len(data)) >= missing]
    return cc.compare(data, by="visit", id="patient", paired=True, rng=rng, **QUICK)


SMALL_NOISY, SIX = ((10, 20, 30, 45), (3, 2, 1, 1)), ((8, 15, 20, 12, 40, 30), (2.5, 1, 1, 2, 1, 1))
DESIGNS = {
    **{
        f"{n} clusters, {k} groups {assigned}": (clustered, n, k, assigned)
        for n, k, assigned in [
            (10, 2, "between"),
            (30, 3, "between"),
            (300, 2, "between"),
            (10, 2, "between, with a covariate"),
            (40, 3, "between, with a covariate"),
            (10, 2, "within"),
            (10, 3, "within"),
            (40, 3, "within"),
            (300, 2, "within"),
        ]
    },
    "Confounded covariate, 30 + 30 rows": (confounded, (30, 30), (1, 1)),
    "The same, 15 + 30 + 60 rows, spreads 2, 1, 1": (confounded, (15, 30, 60), (2, 1, 1)),
    "2×2, cells of 10 to 45, spreads 3 to 1: a main effect": (factorial, *SMALL_NOISY, "a"),
    "The same: the interaction": (factorial, *SMALL_NOISY, "a:b"),
    "2×3, cells of 8 to 40, spreads 2.5 to 1: a main effect": (factorial, *SIX, "b"),
    "The same: its interaction": (factorial, *SIX, "a:b"),
    "A slope, 60 rows, spread growing with x²": (slope, 60),
    "3 visits of 12 patients": (visits, 12, 3, 0),
    "4 visits of 30, a fifth missed": (visits, 30, 4, 0.2),
    "6 visits of 10": (visits, 10, 6, 0),
    "6 visits of 60": (visits, 60, 6, 0),
}


def trial(rng, name, shape):
    make, *arguments = DESIGNS[name]
    return make(rng, shape, *arguments).pvalue <= 0.05


def designs_level(args):
    for name in DESIGNS:
        yield {"Design, 4 columns": name} | {
            f"{shape} (%)": rate(simulate(trial, runs, args.seed, name, shape))
            for shape, runs in (("normal", args.runs), ("lognormal(0.5)", args.runs // 2))
        }


def option_trial(rng, shape, option):
    a, b = SHAPES[shape](rng, 20, 100), 1.5 * SHAPES[shape](rng, 30, 100)
    if option == "fdr":
        a[:, :20] += 1.2
        drivers = cc.compare(a, b, correction="fdr", rng=rng, **QUICK).drivers
        named = drivers.index[drivers["pvalue_adjusted"] <= 0.05]
        return (named >= 20).sum() / max(1, len(named))
    if option == "rank":
        return cc.compare(a[:, :D], b[:, :D] / 1.5, method="rank", rng=rng, **QUICK).pvalue <= 0.05
    a, b = a[:, :2] + np.array([1.5, 0]), b[:, :2]
    return cc.compare(a, b, margin={0: 1.5, 1: 3}, rng=rng, **QUICK).equivalent


def options_level(args):
    for option, claim in {
        "fdr": "False share of the columns named by `fdr`, with 20 of 100 shifted",
        "rank": "True nulls rejected on ranks",
        "margin": "Called equivalent, with a difference exactly at the margin",
    }.items():
        yield {"20 + 30 rows": claim} | {
            f"{shape} (%)": rate(simulate(option_trial, args.runs // 4, args.seed, shape, option))
            for shape in ("normal", "lognormal(0.5)")
        }


if __name__ == "__main__":
    run(options(__doc__, runs=800), designs_level=designs_level, options_level=options_level)
