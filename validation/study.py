"""What the studies share: simulation, timing, and the tables that the manual includes."""

import argparse
import time
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from zlib import crc32

import numpy as np
from threadpoolctl import threadpool_limits

RESULTS = Path(__file__).parents[1] / "docs" / "results"


def options(description, *, runs=None, data=False):
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--only", nargs="*", help="names of the tables to make")
    if runs:
        parser.add_argument("--runs", type=int, default=runs, help="simulations for each figure")
    if data:
        parser.add_argument("data", type=Path, help="folder of the reference data sets")
    return parser.parse_args()


def run(args, **tables):
    """Call each function for its rows, print them, and save them for the manual."""
    for name, make in tables.items():
        if args.only and name not in args.only:
            continue
        lines = []
        for row in make(args):
            if not lines:
                lines = [_markdown(row), _markdown(["---"] * len(row))]
                print(f"\n{name}", *lines, sep="\n")
            lines.append(_markdown(row.values()))
            print(lines[-1], flush=True)
        (RESULTS / f"{name}.md").write_text("\n".join(lines) + "\n", encoding="utf-8")


def _markdown(cells):
    return "| " + " | ".join(map(str, cells)) + " |"


def simulate(trial, runs, seed, *arguments):
    """``trial(rng, *arguments)`` for independent streams, on every core, as an array."""
    streams = np.random.SeedSequence([seed, crc32(repr(arguments).encode())]).spawn(runs)
    with ProcessPoolExecutor(initializer=threadpool_limits, initargs=(1,)) as pool:
        outcomes = pool.map(partial(_once, trial, arguments), streams, chunksize=1 + runs // 16)
        return np.array(list(outcomes), float)


def _once(trial, arguments, stream):
    return trial(np.random.default_rng(stream), *arguments)


def rate(outcomes, digits=1):
    """A mean in percent, with its standard error."""
    outcomes = 100 * np.asarray(outcomes, float)
    return f"{outcomes.mean():.{digits}f} ± {outcomes.std() / np.sqrt(len(outcomes)):.{digits}f}"


def seconds(work, repeats=3):
    """The best of several runs."""
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def race(job, ours, peer, theirs):
    """One row of a benchmark table, from two times in seconds."""
    return {
        "Job": job,
        "curvecheck (s)": f"{ours:.3g}",
        "Peer or floor": peer,
        "Its time (s)": f"{theirs:.3g}",
        "Speed-up": f"{theirs / ours:,.2f}×",
    }
