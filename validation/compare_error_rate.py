"""Level, band coverage, band width and power of the tests of means, at a nominal 5%.

Resampling uses 399 draws, which leaves the level unchanged and the study quick.
"""

import numpy as np
from scipy import stats
from shapes import SHAPES
from study import options, rate, run, simulate

import curvecheck as cc

# Group sizes, each group's standard deviation, and columns.
DESIGNS = [
    ((40,), (1,), 5),
    ((120,), (1,), 8),
    ((30, 30), (1, 1), 6),
    ((25, 100), (2.5, 1), 5),
    ((12, 48), (2, 1), 7),
    ((25, 40, 70), (3, 2, 1), 5),
    ((15, 15, 15, 15), (1, 1, 1, 1), 3),
    ((7, 25, 45, 60), (3, 1, 2, 1), 4),
    ((10, 10), (1, 1), 200),
    ((12, 36), (2, 1), 80),
    ((9, 12, 20), (2, 1, 1), 40),
    ((5, 14), (2, 1), 12),
    ((4, 11), (3, 1), 25),
    ((7,), (1,), 15),
]


def groups_of(rng, shape, sizes, spreads, d):
    return [SHAPES[shape](rng, n, d) * spread for n, spread in zip(sizes, spreads, strict=True)]


def tested(groups, **settings):
    if len(groups) == 1:
        return cc.mean_test(groups[0], 0, n_resamples=399, **settings)
    by = np.repeat(range(len(groups)), list(map(len, groups)))
    return cc.compare(np.vstack(groups), by=by, n_resamples=399, **settings)


def null_trial(rng, shape, *design):
    result = tested(groups_of(rng, shape, *design), rng=rng)
    return (
        result.pvalue <= 0.05,
        bool(result.regions),
        result.drivers["pvalue_adjusted"].min() <= 0.05,
    )


def described(sizes, spreads, d):
    return {
        "Rows": " + ".join(map(str, sizes)),
        "Spreads": ", ".join(map(str, spreads)),
        "Columns": d,
    }


def compare_level(args):
    for design in DESIGNS:
        is_wide = design[2] >= 12  # these are the slow ones
        runs, skewed_runs = (
            (args.runs // 2, args.runs // 3) if is_wide else (args.runs, args.runs // 2)
        )
        verdict, band, columns = simulate(null_trial, runs, args.seed, "normal", *design).T
        row = {**described(*design), "Normal (%)": rate(verdict)}
        for shape in ("t(5)", "lognormal(0.5)", "lognormal(1)"):
            row[f"{shape} (%)"] = rate(
                simulate(null_trial, skewed_runs, args.seed, shape, *design)[:, 0]
            )
        yield row | {
            "Band misses, normal (%)": rate(band),
            "A column named, normal (%)": rate(columns),
        }


def band_trial(rng, shape, d, method):
    result = tested(groups_of(rng, shape, (100, 100), (1, 1), d), method=method, rng=rng)
    scheffe = np.sqrt(198 * d / (199 - d) * stats.f.isf(0.05, d, 199 - d))
    # As if the verdict did not hold the band back, which is how it covers a true difference.
    missed = np.abs(result.curves["statistic"].values).max() > result.critical_value
    return missed, 1 - result.critical_value / scheffe


def compare_band(args):
    for shape, d, method in [
        ("normal", 6, "parametric"),
        ("correlated normal", 6, "parametric"),
        ("normal", 30, "parametric"),
        ("correlated normal", 30, "parametric"),
        ("normal", 6, "permutation"),
    ]:
        missed, narrower = simulate(band_trial, args.runs, args.seed, shape, d, method).T
        yield {"Data, 100 + 100 rows": shape, "Columns": d, "Method": method,
               "Misses (%)": rate(missed), "Narrower than Scheffé (%)": rate(narrower)}  # fmt: skip


def power_trial(rng, shape, sizes, d, shifted, shift):
    a, b = groups_of(rng, shape, sizes, (1, 1), d)
    b[:, :shifted] += shift
    result = tested([a, b], rng=rng)
    classical = (
        tested([a, b], equal_cov=True, method="parametric").pvalue if d < sum(sizes) - 2 else np.nan
    )
    covered = result.effect.lower <= shift * np.sqrt(shifted) <= result.effect.upper
    return result.pvalue <= 0.05, classical <= 0.05 if classical == classical else np.nan, covered


def compare_power(args):
    for case in [
        ("normal", (30, 30), 6, 2, 0.7),
        ("normal", (20, 80), 6, 2, 0.7),
        ("t(5)", (30, 30), 6, 2, 0.7),
        ("lognormal(1)", (60, 60), 6, 2, 0.5),
        ("normal", (10, 10), 200, 20, 1.0),
    ]:
        ours, classical, covered = simulate(power_trial, args.runs, args.seed, *case).T
        shape, sizes, d, shifted, shift = case
        yield {
            "Data": f"{shape}, {sizes[0]} + {sizes[1]} rows",
            "Shift": f"{shift} sd in {shifted} of {d} columns",
            "`compare` (%)": rate(ours),
            "Classical T² (%)": "undefined" if np.isnan(classical).any() else rate(classical),
            "Effect interval covers (%)": rate(covered),
        }


def assumption_trial(rng, n, d):
    by = np.arange(n) % 2
    normal, heavy = SHAPES["normal"](rng, n, d), SHAPES["t(5)"](rng, n, d)
    box = [cc.covariance_test(rows, by=by, n_resamples=199, rng=rng) for rows in (normal, heavy)]
    pvalues = cc.normality_test(normal).pvalue, box[0].pvalue, box[1].pvalue, box[1].pvalue_chi2
    return np.array(pvalues) <= 0.05


def assumptions_level(args):
    names = "`normality_test`", "`covariance_test`", "`covariance_test`, t(5)", "Box's χ², t(5)"
    for n, d in ((30, 3), (100, 6), (210, 2), (250, 12), (600, 5)):
        outcomes = simulate(assumption_trial, args.runs, args.seed, n, d).T
        yield {"Table": f"{n}×{d}"} | {
            f"{name} (%)": rate(o) for name, o in zip(names, outcomes, strict=True)
        }


if __name__ == "__main__":
    run(
        options(__doc__, runs=1000),
        compare_level=compare_level,
        compare_band=compare_band,
        compare_power=compare_power,
        assumptions_level=assumptions_level,
    )
