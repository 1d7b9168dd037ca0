import json
import subprocess
import sys
from html.parser import HTMLParser
from pathlib import Path

import pandas as pd
import pytest

from curvecheck.cli.main import main


@pytest.fixture
def run(tmp_path, monkeypatch, capsys, notes):
    monkeypatch.chdir(tmp_path)
    notes.to_csv("notes.csv", index=False)
    for name, rows in {"even": notes[:100:2], "odd": notes[1:100:2], "forged": notes[100:]}.items():
        rows.drop(columns="Status").to_csv(f"{name}.csv", index=False)

    def command(line):
        status = main(line.split())
        return status, *capsys.readouterr()

    return command


@pytest.mark.parametrize(
    ("line", "status", "words"),
    [
        ("screen notes.csv --by Status", 1, "15 of 200 rows flagged"),
        ("screen odd.csv --reference even.csv", 0, "None of 50"),
        ("compare notes.csv --by Status --equal-cov", 1, "3.38e-105"),
        ("compare even.csv odd.csv", 0, "No evidence"),
        ("validate odd.csv --reference even.csv", 0, "PASSED"),
        ("validate forged.csv --reference even.csv", 1, "Diagonal is lower"),
        ("embed notes.csv --method pca --by Status --out map.csv", 0, "neighborhood_hit"),
        ("fit notes.csv --by Status", 0, "in 2 groups"),
    ],
)
def test_status_text_json_and_report(run, line, status, words):
    found, out, _ = run(line)
    assert (found, words in out) == (status, True)
    found, out, _ = run(f"{line} --json --report page.html")
    assert found == status
    assert json.loads(out)["verdict"] in page_text("page.html")


def test_a_saved_screen_and_an_empty_batch(run):
    run("fit even.csv --out screen.json")
    assert run("validate forged.csv --reference screen.json") == run(
        "validate forged.csv --reference even.csv"
    )
    Path("empty.csv").write_text("Length,Left,Right,Bottom,Top,Diagonal\n")
    status, out, _ = run("validate empty.csv --reference screen.json")
    assert (status, "no rows" in out) == (1, True)


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("screen absent.csv", "absent.csv"),
        ("screen notes.csv --by state", "--by 'state' is not a column. Did you mean 'Status'?"),
        ("compare notes.csv", "--by"),
        ("screen notes.csv --alpha 5", "alpha"),
        ("screen notes.csv --out notes.csv", "overwrite"),
        ("screen notes.csv --out nowhere/flags.csv", "does not exist"),
        ("screen notes.csv --out flags.doc", ".csv"),
        ("screen notes.csv --encoding klingon", "klingon"),
        ("screen bad.xlsx", "workbook"),
        ("screen bad.parquet", "bad.parquet"),
        ("validate notes.csv --reference bad.json", "damaged"),
    ],
)
def test_bad_input_is_one_line_and_status_2(run, line, words):
    for suffix in ("xlsx", "parquet", "json"):
        Path(f"bad.{suffix}").write_text("not what it seems")
    before = sorted(Path().iterdir())
    status, out, error = run(line)
    assert (status, out, error.count("\n")) == (2, "", 1)
    assert words in error
    assert sorted(Path().iterdir()) == before


@pytest.mark.parametrize("option", ["", "--categories region"])
def test_a_batch_reads_na_as_its_reference_did(run, option):
    for name in ("even.csv", "odd.csv"):
        pd.read_csv(name).assign(region=["NA", "EU", "Asia", "EU", "NA"] * 10).to_csv(
            name, index=False
        )
    assert ("3 levels" in run(f"fit even.csv {option}")[1]) == bool(option)
    assert run("validate odd.csv --reference screen.json")[0] == 0


def page_text(path):
    class Page(HTMLParser):
        text = ""

        def handle_data(self, data):
            self.text += data

        def handle_starttag(self, tag, attributes):
            assert tag not in ("script", "link")
            assert all(
                value.startswith("data:") for name, value in attributes if name in ("src", "href")
            )

    (page := Page()).feed(Path(path).read_text("utf-8"))
    return page.text


def test_users_text_stays_text(run, notes):
    labels = ["<script>alert(1)</script>", "=1+1", *(f"n{i}" for i in range(98))]
    table = (
        notes[:100]
        .rename(columns={"Top": "$a_b$", "Left": "$5 to $10", "Right": "@x"})
        .assign(name=labels)
    )
    table.loc[0, "$a_b$"], table.loc[1, "$5 to $10"] = 99, -99
    table.to_csv("odd_names.csv", index=False)
    assert run("screen odd_names.csv --id name --report page.html --out flagged.csv")[0] == 1
    assert all(
        text in page_text("page.html") for text in (*labels[:2], "$a_b$ is 99", "$5 to $10 is -99")
    )
    written = pd.read_csv("flagged.csv")
    assert list(written["name"][:2]) == ["'=1+1", labels[0]]
    assert written["observed"][0] == -99
    assert "'@x" in written


def test_help_loads_no_heavy_module():
    program = (
        "import sys; from curvecheck.cli.parser import parse; import curvecheck.cli.main;"
        "parse(['demo']); sys.exit('numpy' in sys.modules)"
    )
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
