"""Judging 10,000×12 from a saved screen, against Evidently's drift report on the same tables.

Evidently needs an environment of its own: python gate_speed.py PATH/TO/ITS/python
"""

import argparse
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from study import race, run, seconds

import curvecheck as cc

PEER = """
import sys, time, pandas as pd
from evidently import Report
from evidently.presets import DataDriftPreset
batch, reference = map(pd.read_csv, sys.argv[1:])
times = []
for _ in range(3):
    start = time.perf_counter()
    Report([DataDriftPreset()]).run(batch, reference)
    times.append(time.perf_counter() - start)
print(min(times))
"""


def table(rng, n):
    numbers = pd.DataFrame(rng.lognormal(3, 0.5, (n, 10)).round(2), columns=list("abcdefghij"))
    return numbers.assign(shop=rng.choice(list("NESW"), n), size=rng.choice(list("SML"), n))


def gate_speed(args):
    rng = np.random.default_rng(0)
    batch, days = table(rng, 10_000), [table(rng, 10_000) for _ in range(28)]
    cases = {
        "10,000 reference rows": (days[0], days[0]),
        "280,000 reference rows": (pd.concat(days),) * 2,
        "28 past batches of 10,000": (days, pd.concat(days)),
    }
    with tempfile.TemporaryDirectory() as folder:
        saved, *files = (Path(folder) / name for name in ("screen.json", "batch.csv", "past.csv"))
        for name, (ours, theirs) in cases.items():
            cc.Screen.fit(ours).save(saved)
            for rows, file in zip((batch, theirs), files, strict=True):
                rows.to_csv(file, index=False)
            peer = float(subprocess.check_output([args.python, "-c", PEER, *files]).split()[-1])
            judge = partial(cc.validate, batch, cc.Screen.load(saved))
            yield race(f"From a screen of {name}", seconds(judge, 10), "Evidently", peer)
            whole = seconds(partial(cc.validate, batch, ours))
            yield race(f"Fitting too, {name}", whole, "Evidently", peer)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("python", help="an interpreter that has Evidently")
    parser.set_defaults(only=None)
    run(parser.parse_args(), gate_speed=gate_speed)
