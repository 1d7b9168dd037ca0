"""How often validate fails a sound simulated batch, given a history, at false_alarm=0.01."""

import numpy as np
from feeds import simulated
from study import options, rate, run, simulate

import curvecheck as cc
from curvecheck.gates.learning import Batching, learn

FEEDS = {
    "Normal day effects": {},
    "t(3) day effects": {"df": 3},
    "Weekly cycle": {"cycle": 1},
    "Trend": {"trend": 0.02},
    "Sizes vary twofold": {"size_sd": 0.7},
    "All, with t(4)": {"df": 4, "cycle": 1, "trend": 0.02, "size_sd": 0.4},
    "All, undated": {"df": 4, "cycle": 1, "trend": 0.02, "size_sd": 0.4, "dated": False},
}
HISTORIES = (8, 20, 200)
NEXT_DAYS = 10


def trial(rng, name, n_batches):
    """One history judges ten days, so the error of a rate is taken between histories."""
    batches = simulated(rng, n_batches + NEXT_DAYS, **FEEDS[name])
    # With a history the row model adds only its exact relations, and these feeds have none.
    screen = learn(batches[:n_batches], Batching(), with_rows=False, by=None, id=None, columns=None)
    last = batches[n_batches]
    failed = np.mean([not cc.validate(batch, screen) for batch in batches[n_batches:]])
    return failed, not cc.validate(last.assign(a=last["a"] + 30), screen)


def gate_history(args):
    for name in FEEDS:
        outcomes = [simulate(trial, args.runs, args.seed, name, n) for n in HISTORIES]
        row = {"Feed": name}
        for n, outcome in zip(HISTORIES, outcomes, strict=True):
            row[f"Failed, {n} batches (%)"] = rate(outcome[:, 0])
        caught = (f"{100 * outcome[:, 1].mean():.0f}" for outcome in outcomes)
        yield row | {"A shift of 3 sd is caught (%)": ", ".join(caught)}


if __name__ == "__main__":
    run(options(__doc__, runs=100), gate_history=gate_history)
