"""Evidently's drift report on the feeds of gate_feeds.py. Run it where Evidently is installed."""

import warnings

import numpy as np
import pandas as pd
from evidently import Report, __version__
from evidently.presets import DataDriftPreset
from feeds import TUNED_ON, faults
from study import options, rate, run


def drifted_share(batch, reference):
    """The share of columns that its default tests call drifted."""
    columns = batch.columns[batch.notna().any() & reference.notna().any()].drop("ts")
    with warnings.catch_warnings(action="ignore"):
        result = Report([DataDriftPreset()]).run(batch[columns], reference[columns])
    return result.dict()["metrics"][0]["value"]["share"]


def gate_feeds_peer(args):
    rng = np.random.default_rng(args.seed)
    for name, make in TUNED_ON.items():
        feed, sound, faulty = make(), [], []
        for batch, history in feed.nights(args.runs):
            reference = pd.concat(history, ignore_index=True)
            sound.append(drifted_share(batch, reference))
            if sound[-1] < 0.5 and not faulty:
                faulty = [drifted_share(b, reference) for _, b, _ in faults(batch, feed, rng)]
        yield {
            f"Feed, under Evidently {__version__}": name,
            "Sound batches": len(sound),
            "With a drifted column (%)": rate(np.array(sound) > 0, 0),
            "Failed: half the columns drifted (%)": rate(np.array(sound) >= 0.5, 0),
            "Faults that fail a passing batch": f"{sum(share >= 0.5 for share in faulty)} of "
            f"{len(faulty)}",
        }


if __name__ == "__main__":
    run(options(__doc__, runs=10), gate_feeds_peer=gate_feeds_peer)
