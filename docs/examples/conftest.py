"""The files that the example suite expects."""

import pytest

import curvecheck as cc
from curvecheck.cli.main import main


@pytest.fixture(autouse=True)
def _files(_scratch_folder):
    orders = cc.datasets.banknotes()[1:100].rename_axis("order")
    orders[::2].to_csv("reference.csv")
    orders[1::2].to_csv("batch.csv")
    assert main(["fit", "reference.csv", "--id", "order", "--out", "screen.json"]) == 0
