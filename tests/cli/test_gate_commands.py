import shlex
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import curvecheck as cc
from curvecheck.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, rng):
    monkeypatch.chdir(tmp_path)
    for day in range(1, 14):
        rows = pd.DataFrame(
            {"price": rng.normal(50, 5, 100).round(2), "size": rng.choice(["S", "M"], 100)}
        )
        rows = rows.assign(day=f"2026-03-{day:02}", order=100 * day + np.arange(100))
        rows.to_csv(f"{'past' if day < 11 else 'new'}{day:02}.csv", index=False)
        rows.assign(price=100 * rows["price"]).to_csv(f"cents{day:02}.csv", index=False)

    def run(command):
        status = main(shlex.split(command))
        captured = capsys.readouterr()
        return status, " ".join((captured.out + captured.err).split())

    return run


def test_a_nightly_job(run):
    assert "10 past batches" in run("fit past*.csv --id order --limits price=0.. size=S,M")[1]
    assert run("update new11.csv --reference screen.json")[0] == 0
    status, out = run("validate new11.csv --reference screen.json --junit r.xml --markdown r.md")
    assert (status, "is a repeat" in out) == (1, True)
    assert "<failure" in Path("r.xml").read_text()
    assert Path("r.md").read_text().startswith("### FAILED")

    saved = Path("screen.json").read_bytes()
    status, out = run("update cents12.csv --reference screen.json")
    assert (status, "--accept" in out) == (1, True)
    assert Path("screen.json").read_bytes() == saved
    assert run("update cents12.csv --reference screen.json --accept price")[0] == 0
    assert run("validate cents13.csv --reference screen.json")[0] == 0
    assert cc.Screen.load("screen.json").n_batches == 12


@pytest.mark.parametrize(
    ("command", "status", "words"),
    [
        ("cents11.csv --ignore price", 0, "Not checked: 'price'"),
        ("cents11.csv --warn price", 0, "with 1 warning"),
        ("new11.csv --limits price=..40", 1, "above 40"),
        ("new11.csv --limits size=S", 1, "none of 'S'"),
        ("new11.csv --unique size", 1, "must be unique"),
        ("new11.csv --tolerance 0.3 --tolerance price=0.5", 0, "under 0.3"),
        ("new11.csv --required prize", 2, "--required names 'prize'"),
    ],
)
def test_settings(run, command, status, words):
    found, out = run(f"validate {command} --reference past*.csv")
    assert (found, words in out) == (status, True)
