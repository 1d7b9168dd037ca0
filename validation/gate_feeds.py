"""The gate on real dated tables, batch by batch as they arrived, and with faults put in.

"Sound" means as published, storms and holidays included, with the calendar columns left in.
"""

import warnings

import numpy as np
import pandas as pd
from feeds import HELD_OUT, LEAST_HISTORY, LOOKED_AT, TUNED_ON, faults, further_faults
from study import options, run

import curvecheck as cc

FAULT_EVERY = 4


def as_list(feed, nights):
    for batch, history in feed.nights(nights):
        yield batch, history[-1], cc.Screen.fit(history)


def as_table(feed, nights):
    for batch, history in feed.nights(nights):
        yield batch, history[-1], cc.Screen.fit(pd.concat(history))


def updated(feed, nights):
    """Fitted once, and then given every batch in turn. Nothing is ever accepted."""
    batches = feed.batches()[: LEAST_HISTORY + 4 * nights + 1][:-1]
    screen, last = cc.Screen.fit(batches[:LEAST_HISTORY]), batches[LEAST_HISTORY - 1]
    for batch in batches[LEAST_HISTORY:]:
        yield batch, last, screen
        with warnings.catch_warnings(record=True) as left_out:
            warnings.simplefilter("always")
            screen = screen.update(batch)
        last = last if left_out else batch


def is_caught(screen, batch, columns):
    report = cc.validate(batch, screen)
    return not report and (columns is None or bool(columns & set(report.findings["column"])))


def measure(nights, feed, rng, fault_every):
    """Which sound batches fail; and, in some of those that pass, which faults are caught."""
    failed, caught, further = [], [], []
    for night, (batch, last, screen) in enumerate(nights):
        failed.append(not cc.validate(batch, screen))
        if not failed[-1] and night % fault_every == 1:
            caught += [is_caught(screen, *f[1:]) for f in faults(batch, feed, rng)]
            further += [is_caught(screen, *f[1:]) for f in further_faults(batch, last, feed, rng)]
    return failed, caught, further


def study(feeds):
    def rows(args):
        rng, made = np.random.default_rng(args.seed), {name: make() for name, make in feeds.items()}
        for reference, nights, every in (
            ("list", as_list, FAULT_EVERY),
            ("one table", as_table, FAULT_EVERY),
            ("updated", updated, 4 * FAULT_EVERY),
        ):
            totals = [], [], []
            for name, feed in made.items():
                outcomes = measure(nights(feed, args.runs), feed, rng, every)
                for total, own in zip(totals, outcomes, strict=True):
                    total += own
                yield row(reference, name, *outcomes)
            yield row(reference, "**all**", *totals)

    return rows


def row(reference, feed, failed, caught, further):
    def share(outcomes):
        return f"{sum(outcomes)} of {len(outcomes)} ({100 * np.mean(outcomes or 0):.1f}%)"

    return {
        "Reference": reference,
        "Feed": feed,
        "Sound batches failed": share(failed),
        "Faults caught and named": share(caught),
        "Further faults": share(further),
    }


if __name__ == "__main__":
    run(
        options(__doc__, runs=30),
        gate_feeds=study(TUNED_ON),
        gate_feeds_looked_at=study(LOOKED_AT),
        gate_feeds_held_out=study(HELD_OUT),
    )
