import json

import numpy as np
import pytest

import curvecheck as cc
from curvecheck.cli.main import main


@pytest.fixture
def run(tmp_path, capsys, iris):
    table = iris.assign(Plot=[f"p{i // 5}" for i in range(150)], Side=np.tile(["l", "r"], 75))
    table.to_csv(tmp_path / "t.csv", index=False)

    def command(*words):
        status = main(["compare", str(tmp_path / "t.csv"), *words])
        return status, *capsys.readouterr()

    command.table = table
    return command


@pytest.mark.parametrize(
    ("line", "options", "status"),
    [
        ("--by side --adjust species", {"by": "Side", "adjust": "Species"}, 0),
        ("--by Species --cluster plot", {"by": "Species", "cluster": "Plot"}, 1),
        ("--by Species --control virginica", {"by": "Species", "control": "virginica"}, 1),
        ("--by Side --method rank", {"by": "Side", "method": "rank"}, 0),
        ("--by Species --correction fdr", {"by": "Species", "correction": "fdr"}, 1),
        ("--by Side --margin 1", {"by": "Side", "margin": 1}, 0),
        ("--by Side --margin Sepal.Width=0.01", {"by": "Side", "margin": {"Sepal.Width": 0.01}}, 1),
    ],
)
def test_options_reach_compare(run, line, options, status):
    found, text, _ = run(*line.split())
    assert found == status
    assert text.strip() == str(cc.compare(run.table, **options))


def test_a_formula_runs_manova(run, tmp_path):
    status, text, _ = run(
        "--formula", "Species * Side", "--json", "--report", str(tmp_path / "r.html")
    )
    assert status == 1
    assert [row["term"] for row in json.loads(text)["terms"]] == ["Species", "Side", "Species:Side"]
    assert "Species:Side: Columns" in (tmp_path / "r.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("line", ["--by Side --margin wide", "--by Side --formula Species"])
def test_bad_options(run, line):
    status, _, error = run(*line.split())
    assert status == 2
    assert line.split()[2] in error
