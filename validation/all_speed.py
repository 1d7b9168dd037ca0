"""Every public function and subcommand, cold and warm, on small, large, wide and messy input."""

import subprocess
import sys
import tempfile
import warnings
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from speed_jobs import JOBS, Input, StoredInput
from study import options, run, seconds

COLD = """
import sys, speed_jobs
name, side, folder = sys.argv[1:]
getattr(speed_jobs.JOBS[name], side)(speed_jobs.StoredInput(folder))
"""
COMMANDS = [
    "fit t.csv",
    "screen t.csv",
    "compare t.csv --by group",
    "validate t.csv --reference screen.json",
    "update t.csv --reference screen.json --out updated.json",
    "embed t.csv --method pca",
]
GROWS_WITH = {
    "10× groups": ["compare", "manova", "covariance_test"],
    "10× batches": ["batches", "history", "update"],
}


def warm(work, given):
    """The best call after a first one, which also builds what the input holds lazily."""
    with warnings.catch_warnings(action="ignore"):
        first = seconds(partial(work, given), 1)
        return seconds(partial(work, given), 1 if first > 0.5 else 3 if first > 0.05 else 9)


def cold(*words, folder=Path(__file__).parent, repeats=1):
    """A whole new process."""

    def process():
        done = subprocess.run([sys.executable, *words], cwd=folder, capture_output=True, text=True)
        assert done.returncode < 2, done.stderr
        assert "Traceback" not in done.stderr, done.stderr

    return seconds(process, repeats)


def ms(time):
    return f"{1000 * time:,.0f}" if time > 0.00995 else f"{1000 * time:.2g}"


def all_functions(args):
    rng = np.random.default_rng(args.seed)
    inputs = {
        "150×4": Input(rng, 150, 4),
        "100,000×12": Input(rng, 100_000, 12),
        "400×60": Input(rng, 400, 60),
        "Messy 20,000×8": Input(rng, 20_000, 8, messy=True),
    }
    with tempfile.TemporaryDirectory() as folder:
        StoredInput(folder).store(inputs["150×4"])
        for name, job in JOBS.items():
            row = {"Milliseconds: ours / peer": f"`{name}`", "Peer or floor": job.peer_name}
            colds = (cold("-c", COLD, name, side, folder) for side in ("ours", "peer"))
            row["Cold, 150×4"] = " / ".join(map(ms, colds))
            for label, given in inputs.items():
                row[label] = f"{ms(warm(job.ours, given))} / {ms(warm(job.peer, given))}"
            yield row


def all_growth(args):
    rng = np.random.default_rng(args.seed)
    usual = {"n": 50_000, "d": 10, "n_groups": 4, "n_batches": 6}
    sizes = dict(zip(["10× rows", "10× columns", *GROWS_WITH], usual, strict=True))
    base = Input(rng, **usual)
    grown = {label: Input(rng, **usual | {size: 10 * usual[size]}) for label, size in sizes.items()}
    for name, job in JOBS.items():
        if job.takes_all_rows and not name.startswith("assert"):
            time = warm(job.ours, base)
            row = {"Function": f"`{name}`", "50,000×10, 4 groups, 6 batches (ms)": ms(time)}
            for label, given in grown.items():
                applies = any(word in name for word in GROWS_WITH.get(label, [""]))
                row[label] = f"{warm(job.ours, given) / time:.1f}×" if applies else ""
            yield row


def all_commands(args):
    rng = np.random.default_rng(args.seed)
    commas = {"sep": ";", "decimal": ","}
    with tempfile.TemporaryDirectory() as folder:
        timed = partial(cold, folder=folder, repeats=2)
        for n, d, style in ((150, 4, {}), (400, 60, {}), (100_000, 12, {}), (100_000, 12, commas)):
            frame = pd.DataFrame(rng.normal(size=(n, d)).round(4)).add_prefix("x")
            frame["group"] = rng.choice(["a", "b"], n)
            frame.to_csv(Path(folder) / "t.csv", index=False, **style)
            floor = f"import pandas; pandas.read_csv('t.csv', **{style})"
            row = {
                "Seconds, in a new process": f"{n:,}×{d}" + ", decimal commas" * bool(style),
                "Floor: `pandas.read_csv`": f"{timed('-c', floor):.2f}",
            }
            for words in map(str.split, COMMANDS):
                row[f"`{words[0]}`"] = f"{timed('-m', 'curvecheck', *words):.2f}"
            yield row | {"`demo`": f"{timed('-m', 'curvecheck', 'demo'):.2f}" if n == 150 else ""}


if __name__ == "__main__":
    run(
        options(__doc__),
        all_functions=all_functions,
        all_growth=all_growth,
        all_commands=all_commands,
    )
