"""Building and drawing curves, and importing the package, beside their peers."""

import subprocess
import sys

import numpy as np
import pandas as pd
from speed_jobs import saved
from study import options, race, run, seconds

import curvecheck as cc


def python(program):
    return seconds(lambda: subprocess.run([sys.executable, "-c", program], check=True), 5)


def curves_speed(args):
    rng = np.random.default_rng(args.seed)
    rows = rng.normal(size=(1_000_000, 10))
    basis = cc.andrews_curves(np.eye(10)).values
    product = seconds(lambda: rows @ basis, 5)
    for kind, data in (("array", rows), ("DataFrame", pd.DataFrame(rows).add_prefix("x"))):
        ours = seconds(lambda data=data: cc.andrews_curves(data), 5)
        yield race(f"`andrews_curves`, 1,000,000×10 {kind}", ours, "matrix product", product)

    frame = pd.DataFrame(rows[:10_000]).assign(group=rng.choice(list("abc"), 10_000))
    peer = seconds(lambda: saved(pd.plotting.andrews_curves(frame, "group")), 2)
    for kind in ("auto", "density"):
        ours = seconds(
            lambda kind=kind: saved(cc.plot_curves(cc.andrews_curves(frame, by="group"), kind=kind))
        )
        yield race(f"Draw and save 10,000 rows in 3 groups, `{kind}`", ours, "pandas", peer)
    ours = seconds(lambda: saved(cc.plot_curves(cc.andrews_curves(rows))), 2)
    yield race("Draw and save 1,000,000 rows", ours, "matrix product", product)

    xarray = python("import xarray")
    yield race("`import curvecheck`", python("import curvecheck"), "`import xarray`", xarray)
    first = python("import curvecheck as cc; cc.andrews_curves([[1, 2]])")
    yield race("Import and first curves", first, "`import xarray`", xarray)


if __name__ == "__main__":
    run(options(__doc__), curves_speed=curves_speed)
