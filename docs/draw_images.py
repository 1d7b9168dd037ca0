"""Redraws the manual's pictures."""

from pathlib import Path

import curvecheck as cc

notes = cc.datasets.banknotes()
pictures = {
    "curves": cc.plot_curves(cc.andrews_curves(notes, by="Status", scale="standard")),
}
for name, ax in pictures.items():
    ax.figure.savefig(Path(__file__).parent / "images" / f"{name}.png", dpi=90)
