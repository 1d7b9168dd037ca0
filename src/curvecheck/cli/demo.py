"""``curvecheck demo``: the library at work on the Swiss bank notes."""

from pathlib import Path

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

import curvecheck as cc
from curvecheck.core.files import replacing
from curvecheck.core.report import write_report
from curvecheck.core.summary import Summary

_TITLE = "Swiss bank notes: 100 genuine and 100 counterfeit, six measurements in mm"


def simulated_nights(notes: pd.DataFrame, n_nights: int) -> list[pd.DataFrame]:
    """Notes like these, with fewer at weekends and gauges that differ a little each day."""
    rng, nights = np.random.default_rng(0), []
    for day in pd.date_range("2026-01-05", periods=n_nights):
        n = rng.poisson(80 if day.day_of_week >= 5 else 200)
        centre = notes.mean() + 0.2 * notes.std() * rng.normal(size=notes.shape[1])
        rows = rng.multivariate_normal(centre, notes.cov(), n).round(1)
        nights.append(pd.DataFrame(rows, columns=notes.columns).assign(Day=day))
    return nights


def run_demo(folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    notes = cc.datasets.banknotes().set_axis(range(1, 201))
    measured = notes.drop(columns="Status")
    genuine, forged = (measured[notes["Status"] == status] for status in ("genuine", "counterfeit"))
    curves = cc.andrews_curves(notes, by="Status", scale="standard")
    x, z = measured.iloc[[0, 100]].to_numpy()
    checks = [
        cc.check_mean_identity(notes, curves),
        cc.check_distance_preservation(notes, curves),
        cc.check_variance(notes, curves),
        cc.check_sandwich([x, (x + z) / 2, z]),
    ]
    answers = {
        "Do the forged notes differ from the genuine ones?": cc.compare(notes, by="Status"),
        "Which notes do not belong with their own kind?": cc.find_outliers(notes, by="Status"),
        "Would the forged notes pass as a batch of genuine ones?": cc.validate(forged, genuine),
    }

    print(f"{_TITLE}.\n\n== Do the curves have their properties?", *checks, sep="\n")
    print("\n== Which forged notes lie outside the genuine notes' χ² bound?")
    print(cc.chi2_test(forged, genuine.mean(), cov=genuine.cov()).summary().verdict)
    for question, result in answers.items():
        print(f"\n== {question}\n{result}")
    *past, tonight = simulated_nights(genuine, 43)
    screen = cc.Screen.fit(past)
    print("\n== Does an ordinary night pass, after six simulated weeks of notes?")
    print(cc.validate(tonight, screen).summary().verdict)
    broken = cc.validate(
        tonight.assign(Top=tonight["Top"].mask(tonight.index % 10 == 0, 0)), screen
    )
    print(f"\n== And if a gauge reads 0 for one note in ten?\n{broken}")

    figure = Figure(figsize=(11, 14), layout="constrained")
    top, *lower = figure.subplots(3)
    cc.plot_curves(curves, ax=top)
    for ax, result in zip(lower, answers.values(), strict=False):
        result.plot(ax)
    picture, page = folder / "curvecheck-demo.png", folder / "curvecheck-demo.html"
    with replacing(picture) as draft:
        figure.savefig(draft, dpi=100)
    properties = Summary(
        "Each note as an Andrews curve.", [check.summary().verdict for check in checks]
    )
    sections = [(result.summary(full=True), result.plot) for result in answers.values()]
    write_report(
        page,
        [*sections, *broken.sections()[:2], (properties, lambda ax: cc.plot_curves(curves, ax=ax))],
        _TITLE,
    )
    print(f"\nSaved the figure {picture} and the report {page}")
