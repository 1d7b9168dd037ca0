"""``curvecheck demo``: the library at work on the Swiss bank notes."""

from pathlib import Path

from matplotlib.figure import Figure

import curvecheck as cc
from curvecheck.core.files import replacing
from curvecheck.core.report import write_report
from curvecheck.core.summary import Summary

_TITLE = "Swiss bank notes: 100 genuine and 100 counterfeit, six measurements in mm"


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
    write_report(page, [*sections, (properties, lambda ax: cc.plot_curves(curves, ax=ax))], _TITLE)
    print(f"\nSaved the figure {picture} and the report {page}")
