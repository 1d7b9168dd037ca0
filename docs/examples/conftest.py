"""The files that the example suite expects."""

import pytest

import curvecheck as cc
from curvecheck.cli.main import main


@pytest.fixture(autouse=True)
def _files(_scratch_folder):
    orders = cc.datasets.banknotes()[1:100].rename_axis("order")
    *past, batch = (orders[k::5] for k in range(5))
    files = [f"past{k}.csv" for k in range(len(past))]
    for rows, file in zip([*past, batch], [*files, "batch.csv"], strict=True):
        rows.to_csv(file)
    assert main(["fit", *files, "--id", "order", "--out", "screen.json"]) == 0
