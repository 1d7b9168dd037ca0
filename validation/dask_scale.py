"""Screen 50,000,000×10 rows of Parquet on a local cluster whose workers may use 2 GB each."""

import os
import tempfile
import time
from pathlib import Path

import dask.dataframe as dd
import numpy as np
import pandas as pd
from distributed import Client, LocalCluster
from study import options, run

import curvecheck as cc

FILES, ROWS = 100, 500_000


def write(path, seed):
    """Nine normal columns and a skewed one, with one gross cell in each file."""
    rng = np.random.default_rng(seed)
    rows = rng.standard_normal((ROWS, 10))
    rows[:, 9], rows[123, rng.integers(9)] = np.exp(rows[:, 9] / 2), 100
    pd.DataFrame(rows).add_prefix("x").to_parquet(path, compression=None, use_dictionary=False)


def peak_mb():
    status = Path("/proc/self/status").read_text()
    return os.getpid(), int(status.split("VmHWM:")[1].split()[0]) / 1000


def dask_scale(args):
    limits = {"n_workers": 2, "threads_per_worker": 1, "memory_limit": "2GB"}
    with (
        tempfile.TemporaryDirectory() as folder,
        LocalCluster(host="127.0.0.1", dashboard_address=None, **limits) as cluster,
        Client(cluster) as client,
    ):
        paths = [Path(folder) / f"{i:03}.parquet" for i in range(FILES)]
        client.gather(client.map(write, paths, [[args.seed, i] for i in range(FILES)]))
        table, workers, made = dd.read_parquet(folder), set(client.run(os.getpid).values()), {}
        steps = {
            "`Screen.fit`": lambda: cc.Screen.fit(table),
            "`Screen.find_outliers`": lambda: made["`Screen.fit`"].find_outliers(table),
        }
        for name, step in steps.items():
            start = time.perf_counter()
            made[name] = step()
            elapsed, peaks = time.perf_counter() - start, dict(client.run(peak_mb).values())
            assert set(peaks) == workers, "a worker was restarted"
            flagged = getattr(made[name], "flagged", None)
            planted = 0 if flagged is None else int((flagged["observed"] == 100).sum())
            yield {
                "50,000,000×10": name,
                "Time (s)": f"{elapsed:.0f}",
                "Peak of a worker so far (MB)": f"{max(peaks.values()):,.0f}",
                "Peak of the client so far (MB)": f"{peak_mb()[1]:,.0f}",
                "Flagged": ""
                if flagged is None
                else f"{planted} of {FILES} planted, {len(flagged) - planted} others",
            }


if __name__ == "__main__":
    run(options(__doc__), dask_scale=dask_scale)
