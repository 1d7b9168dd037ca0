"""``curvecheck demo``: the library at work on the Swiss bank notes."""

from pathlib import Path

from matplotlib.figure import Figure

import curvecheck as cc


def run_demo(folder: Path) -> None:
    notes = cc.datasets.banknotes()
    measured = notes.drop(columns="Status")
    genuine, forged = (measured[notes["Status"] == status] for status in ("genuine", "counterfeit"))
    curves = cc.andrews_curves(notes, by="Status", scale="standard")
    ends = measured.iloc[[0, 100]].to_numpy()

    print("Swiss bank notes: 100 genuine and 100 counterfeit, six measurements in mm.\n")
    print(cc.check_mean_identity(notes, curves))
    print(cc.check_distance_preservation(notes, curves))
    print(cc.check_variance(notes, curves))
    print(cc.check_sandwich([ends[0], ends.mean(axis=0), ends[1]]))
    print("\nThe forged notes, against the genuine notes' mean and covariance:")
    print(cc.chi2_test(forged, genuine.mean(), cov=genuine.cov()))
    comparison = cc.compare(notes, by="Status")
    print(f"\n{comparison}")
    screening = cc.find_outliers(notes, by="Status")
    print(f"\n{screening}")

    figure = Figure(figsize=(11, 14), layout="constrained")
    top, middle, bottom = figure.subplots(3)
    cc.plot_curves(curves, ax=top)
    comparison.plot(middle)
    screening.plot(bottom)
    path = folder / "curvecheck-demo.png"
    figure.savefig(path, dpi=110)
    print(f"\nSaved {path}")
