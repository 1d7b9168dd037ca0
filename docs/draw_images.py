"""Redraws the manual's pictures."""

from pathlib import Path

import curvecheck as cc
from curvecheck.cli.demo import simulated_nights

notes = cc.datasets.banknotes()
*past, tonight = simulated_nights(notes[:100].drop(columns="Status"), 43)
pictures = {
    "curves": cc.plot_curves(cc.andrews_curves(notes, by="Status", scale="standard")),
    "compare": cc.compare(notes, by="Status").plot(),
    "outliers": cc.find_outliers(notes, by="Status").plot(),
    "quality": cc.embedding_quality(notes, cc.embed(notes, scale="standard")).plot(),
    "sweep": cc.sweep(
        notes, {"tsne": {"perplexity": [3, 30]}}, runs=2, scale="standard", by="Status"
    ).plot(),
    "validate": cc.validate(tonight.assign(Top=tonight["Top"] + 1.5), past).plot(),
}
for name, ax in pictures.items():
    ax.figure.savefig(Path(__file__).parent / "images" / f"{name}.png", dpi=90)
