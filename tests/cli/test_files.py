"""The ways in which a table reaches the command line, and leaves it."""

import io
import json
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import curvecheck as cc
from curvecheck.cli.files.reading import read_file
from curvecheck.cli.files.sheet import FileOptions
from curvecheck.cli.main import main

ROWS = 60
COMMAND = [sys.executable, "-m", "curvecheck"]


@pytest.fixture
def orders(tmp_path, monkeypatch, rng):
    monkeypatch.chdir(tmp_path)
    table = pd.DataFrame(
        {
            "ORDER": np.arange(ROWS) + 101,
            "shop": np.resize(["north", "south"], ROWS),
            "price": rng.normal(50, 5, ROWS).round(2),
            "weight": rng.normal(1500, 200, ROWS).round(),
        }
    )
    table.loc[4, "price"] = 150.25
    table.to_csv("orders.csv", index=False)
    return table


@pytest.fixture
def run(capsys):
    def command(line):
        return main(line.split()), "".join(capsys.readouterr())

    return command


def edited(edit):
    lines = Path("orders.csv").read_text().splitlines()
    Path("edited.csv").write_text("\n".join(edit(lines)) + "\n", "utf-8")


@pytest.mark.parametrize(
    "files",
    [
        *["o.csv.gz", "o.CSV.BZ2", "o.csv.xz", "o.zip", "o.jsonl", "o.jsonl.gz", "o.json"],
        *["o.feather", "folder", "1.csv 2.csv", "[12].csv", "1.csv 2.parquet"],
        *["-", "- --format parquet"],
    ],
)
def test_every_kind_of_file_reads_alike(orders, run, monkeypatch, files):
    for name in ("o.csv.gz", "o.CSV.BZ2", "o.csv.xz", "o.zip"):
        orders.to_csv(name, index=False)
    for name in ("o.jsonl", "o.jsonl.gz", "o.json"):
        orders.to_json(name, orient="records", lines=name != "o.json")
    orders.to_feather("o.feather")
    orders.to_parquet("folder", partition_cols="shop")
    orders[:25].to_csv("1.csv", index=False)
    orders[25:].iloc[:, ::-1].to_csv("2.csv", index=False)
    orders[25:].to_parquet("2.parquet")
    piped = orders.to_parquet() if "--format" in files else Path("orders.csv").read_bytes()
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(piped)))
    options = "--id order --columns price weight --out flagged.csv"
    assert run(f"screen {files} {options}") == run(f"screen orders.csv {options}")


def test_rows_of_several_files_are_labelled_by_their_file(orders, run):
    orders[30:].to_csv("a.csv", index=False)
    orders[:30].to_csv("b.csv", index=False)
    assert "b.csv:5 " in run("screen a.csv b.csv")[1]
    orders.drop(columns="price").to_csv("c.csv", index=False)
    assert "only a.csv has 'price'" in run("screen a.csv c.csv")[1]


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("cut.csv.gz", "ended before"),
        ("plain.csv.gz", "Not a gzipped file"),
        ("two.zip", "holds 2 files"),
        ("all.tar.gz", "unpack"),
        ("bad.jsonl", "line 2"),
        ("nothing", "no Parquet file"),
        ("no*.csv", "No such file"),
    ],
)
def test_a_damaged_file_is_named_with_its_cause(orders, run, name, words):
    orders.to_csv("cut.csv.gz")
    os.truncate("cut.csv.gz", 200)
    Path("plain.csv.gz").write_text("a,b\n1,2\n")
    Path("all.tar.gz").touch()
    Path("bad.jsonl").write_text('{"a": 1}\n{"a": \n')
    Path("nothing").mkdir()
    with zipfile.ZipFile("two.zip", "w") as archive:
        for member in "ab":
            archive.write("orders.csv", member)
    status, said = run(f"screen {name}")
    assert (status, said.count("\n"), name in said, words in said) == (2, 1, True, True)


def total(lines, label="Total", how=np.sum):
    price, weight = how([list(map(float, line.split(",")[2:])) for line in lines], axis=0)
    return f"{label},,{price:.2f},{weight:.0f}"


@pytest.mark.parametrize(
    ("edit", "mention"),
    [
        (lambda t: [*t, total(t[1:])], "the summary row 'Total'"),
        (lambda t: [*t, total(t[1:], "")], "the sum of the other rows"),
        (lambda t: [*t, "", total(t[1:], "Average", np.mean)], "'Average'"),
        (lambda t: [*t[:21], total(t[1:21], "May total"), *t[21:], total(t[1:])], "'May total'"),
        (lambda t: [t[0], ",,EUR,g", *t[1:]], "('EUR' and 'g')"),
        (lambda t: [t[0], ",,,(g)", *t[1:]], "('(g)')"),
        (lambda t: [*t[:30], t[0], *t[30:]], "the header again"),
        (lambda t: [t[0], "---,---,---,---", *t[1:]], "left out"),
        (lambda t: [*t, "", "Source: our tills"], "the note 'Source: our tills'"),
    ],
)
@pytest.mark.parametrize("suffix", ["csv", "xlsx"])
def test_rows_that_are_no_data_are_left_out_and_mentioned(orders, run, edit, mention, suffix):
    edited(edit)
    pd.read_csv("edited.csv", dtype=object).to_excel("edited.xlsx", index=False)
    for command in ("compare {} --by shop --method parametric", "screen {} --id order"):
        (status, said), clean = (
            run(command.format(f"edited.{suffix}")),
            run(command.format("orders.csv")),
        )
        *result, note = said.splitlines()
        assert (status, result) == (clean[0], clean[1].splitlines())
        assert mention in note


def test_a_row_that_is_only_called_total_is_data(orders, run):
    edited(lambda t: [*t, "161,Total,52.5,1400"])
    assert "of 61 rows" in run("screen edited.csv")[1]


@pytest.mark.parametrize("ends", [(10, 40), (10, 11), (10,)])
def test_a_stray_quote_is_named_by_its_line(orders, run, ends):
    def edit(lines):
        lines[ends[0]] = lines[ends[0]].replace(",", ',"', 1)
        for end in ends[1:]:
            lines[end] = lines[end].replace("th,", 'th",')
        return ["A title", *lines]

    edited(edit)
    status, said = run("screen edited.csv")
    assert (status, "a quote on line 12" in said) == (2, True)


def test_a_wrapped_header_after_a_blank_corner_and_a_spreadsheet_error(orders, run):
    edited(lambda t: [',shop,"unit\nprice",weight', *t[1:], "161,north,#DIV/0!,1500"])
    status, said = run("screen edited.csv --json")
    flagged = json.loads(said)["flagged"]
    assert (status, len(flagged), flagged[0]["column"]) == (1, 1, "unit price")
    assert 105 in flagged[0].values()


AS_THEY_CAME = {
    "postcode": "01002",
    "account": "9007199254740993",
    "rate": "3%",
    "fee": "-$1,200.50",
    "size": "1.50",
    "flag": "TRUE",
    "region": " NA ",
    "day": "03/04/26",
}


@pytest.mark.parametrize("separator", [",", ";"])
def test_written_rows_keep_their_cells(orders, run, separator):
    table = orders.assign(**AS_THEY_CAME, remark="=1+1")
    table.to_csv("wide.csv", index=False, sep=separator)
    assert run("screen wide.csv --out flagged.csv --clean-out clean.csv")[0] == 1
    flagged = pd.read_csv("flagged.csv", dtype=str, keep_default_na=False)
    assert flagged[list(AS_THEY_CAME)].to_dict("records") == [AS_THEY_CAME]
    lines = Path("wide.csv").read_text().replace("=1+1", "'=1+1").splitlines()
    assert Path("clean.csv").read_text().splitlines() == lines[:5] + lines[6:]

    run("screen wide.csv --out flagged.parquet")
    row = pd.read_parquet("flagged.parquet").iloc[0]
    assert (row["price"], row["postcode"], row["account"]) == (150.25, "01002", "9007199254740993")


def test_parquet_rows_keep_their_types(orders, run):
    table = pa.table(orders.set_index("ORDER"))
    table = table.append_column("account", pa.array([2**53 + 1, None] * (ROWS // 2)))
    table = table.append_column("tags", pa.array([["a", "b"]] * ROWS))
    pq.write_table(table, "typed.parquet")
    run("screen typed.parquet --clean-out clean.parquet --out flagged.csv")
    kept = pq.read_table("typed.parquet").filter(np.arange(ROWS) != 4)
    clean = pq.read_table("clean.parquet")
    assert clean.drop_columns("ORDER").equals(kept)
    assert clean["ORDER"].to_pylist()[3:5] == [104, 106]
    assert ',9007199254740993,"[""a"", ""b""]"' in Path("flagged.csv").read_text("utf-8")


@pytest.mark.skipif(os.name != "posix", reason="file modes")
@pytest.mark.parametrize(
    "line", ["fit {} --out x.json", "screen {} --out x.parquet", "screen {} --clean-out x.csv"]
)
def test_a_replaced_file_keeps_its_mode(orders, run, line):
    (path := Path(line.split()[-1])).touch()
    path.chmod(0o640)
    run(line.format("orders.csv"))
    assert (path.stat().st_mode & 0o777, path.stat().st_size > 0) == (0o640, True)


def test_a_narrow_console_and_escape_codes(orders, monkeypatch):
    orders.assign(name=[f"\x1b[2J{i}" for i in range(ROWS)]).to_csv("names.csv", index=False)
    monkeypatch.setattr(sys, "stdout", io.TextIOWrapper(raw := io.BytesIO(), "cp1252"))
    main(["screen", "names.csv", "--id", "name"])
    main(["compare", "names.csv", "--by", "shop"])
    assert rb"\x1b[2J4" in raw.getvalue()
    assert b"\x1b" not in raw.getvalue()
    assert b"north - south" in raw.getvalue()


def test_a_closed_pipe_is_no_finding(orders):
    reading, writing = os.pipe()
    os.close(reading)
    done = subprocess.run([*COMMAND, "fit", "orders.csv"], stdout=writing, stderr=subprocess.PIPE)
    os.close(writing)
    assert (done.returncode, done.stderr) == (0, b"")


@pytest.mark.parametrize("form", ["{:,}", "{}.0"])
def test_an_id_is_the_same_label_however_its_number_is_written(orders, run, form):
    orders.assign(ORDER=(orders["ORDER"] * 100).map(form.format)).to_csv("ids.csv", index=False)
    (flagged,) = json.loads(run("screen ids.csv --id order --json")[1])["flagged"]
    assert repr(flagged["ORDER"]) == "10500"


@pytest.mark.parametrize("word", ["average", "total", "all"])
def test_a_level_that_sounds_like_a_summary_loses_no_row(tmp_path, rng, word):
    table = pd.DataFrame(rng.integers(1, 4, (600, 2)), columns=["a", "b"])
    table.assign(kind=rng.choice([word, "x", "y"], 600)).to_csv(tmp_path / "t.csv", index=False)
    assert len(read_file(tmp_path / "t.csv", FileOptions()).table) == 600


def test_two_equal_gross_errors_are_no_totals_row(orders, run):
    edited(lambda t: [*t, "161,north,1e12,1e12", "162,south,1e12,1e12"])
    assert "of 62 rows" in run("screen edited.csv")[1]


def test_several_files_are_the_past_batches_of_a_screen(orders, run):
    for day in range(3):
        orders[day::3].to_csv(f"day{day}.csv.gz", index=False)
    assert run("fit day*.csv.gz --out screen.json")[0] == 0
    assert cc.Screen.load("screen.json").n_batches == 3


def test_only_rows_that_passed_are_clean(orders, run):
    edited(lambda t: [*t, "161,north,ERR,1500", "162,,,"])
    run("screen edited.csv --id order --out flagged.csv --clean-out clean.csv")
    assert set(pd.read_csv("flagged.csv", dtype=str)["price"]) == {"150.25", "ERR"}
    assert set(orders["ORDER"]) ^ set(pd.read_csv("clean.csv")["ORDER"]) == {105}
