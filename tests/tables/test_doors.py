"""One table gives one answer, whichever library or file it comes by."""

import contextlib
import io
import json

import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xarray as xr
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

import curvecheck as cc
from curvecheck.cli.main import main
from curvecheck.tables.read import read_cells, read_table

CODES = [
    [1.0, 2.0, 10.0],
    [0.5, 1.5, 2.25],
    ["01", "02", "10"],
    ["NA", "EU", "Sète"],
    list(pd.to_datetime(["2026-01-01", "2026-02-01", "2026-03-01"])),
    [True, False],
]


@pytest.fixture(autouse=True)
def synchronous():
    with dask.config.set(scheduler="synchronous"):
        yield


@st.composite
def mixed_tables(draw):
    """Row 3 has a gross price."""
    n, rng = draw(st.integers(90, 130)), np.random.default_rng(draw(st.integers(0, 2**32)))
    numbers = 7000 + np.cumsum(rng.integers(1, 9, n))
    labels = draw(st.sampled_from([numbers, [f"r{number}" for number in numbers]]))
    table = pd.DataFrame(
        {
            "price": rng.normal(50, 5, n) * 10.0 ** draw(st.integers(-20, 6)),
            "quantity": rng.poisson(40, n),
            "weight": rng.normal(1500, 200, n).round(draw(st.integers(0, 2))),
            "gift": rng.random(n) < 0.5,
            "shop": np.resize(["north", "south"], n),
            "colour": rng.choice(["red", "dark blue", "none"], n),
            "code": pd.Series(draw(st.sampled_from(CODES))).iloc[np.arange(n) % 3 - 1].array,
            "when": pd.Timestamp("2026-01-01") + pd.to_timedelta(rng.integers(0, 300, n), "D"),
            "customer_id": rng.integers(10**6, 10**7, n),
            "remark": [f'said "no", then\nleft {i}' for i in range(n)],
            "unused": np.nan,
        },
        pd.Index(labels, name=draw(st.sampled_from([None, "order"]))),
    )
    table.iloc[3, 0] *= 4
    for name in draw(st.sets(st.sampled_from(["weight", "quantity", "colour", "customer_id"]))):
        table[name] = table[name].mask(np.arange(n) % 17 == 5)
    return table.astype({"code": "category"})


def saved(table, folder):
    """Each file, and the options that say what its format cannot."""
    flat = table.reset_index(names=table.index.name or "order")
    table.to_csv(folder / "t.csv")
    table.to_csv(folder / "t.tsv.gz", sep="\t")
    table.to_csv(folder / "commas.csv", sep=";", decimal=",")
    table.to_excel(folder / "t.xlsx")
    table.to_parquet(folder / "t.parquet")
    dd.from_pandas(table, 3, sort=False).to_parquet(folder / "parts", overwrite=True)
    lines = flat.astype(object).where(flat.notna(), None).to_dict("records")
    (folder / "t.jsonl").write_text("\n".join(json.dumps(row, default=str) for row in lines))
    named = ["--id", "order"] if table.index.name else []
    files = dict.fromkeys(
        ["t.csv", "t.tsv.gz", "commas.csv", "t.xlsx", "t.parquet", "parts"], named
    )
    return {folder / name: own for name, own in (files | {"t.jsonl": ["--id", "order"]}).items()}


def in_memory(table, folder):
    flat = table.reset_index(names=table.index.name or "__index_level_0__")
    strings = {"code": pl.col("code").cast(pl.String).cast(pl.Categorical)}
    polars = pl.from_pandas(flat.astype({"code": table["code"].cat.categories.dtype}))
    return {
        "nullable": table.convert_dtypes(),
        "ArrowDtype": pa.table(table).to_pandas(types_mapper=pd.ArrowDtype),
        "Arrow": pa.table(table),
        "RecordBatch": pa.RecordBatch.from_pandas(table),
        "polars": polars.with_columns(**strings),
        "dask": dd.from_pandas(table, 3, sort=False),
        "dask's Parquet by Arrow": pq.read_table(folder / "parts").replace_schema_metadata()
        if table["code"].cat.categories.dtype == "str"
        else pa.table(table),
    }


def run(*words):
    with contextlib.redirect_stdout(io.StringIO()) as out:
        assert main([*map(str, words), "--json"]) in (0, 1)
    return json.loads(out.getvalue())


def flags(result):
    flagged = [(next(iter(row.values())), row["reason"]) for row in result["flagged"]]
    return result["verdict"], flagged, result["rows"]["obs"]


@settings(max_examples=5, phases=[Phase.generate])
@given(mixed_tables())
def test_every_door_gives_the_same_verdict_flags_and_labels(tmp_path_factory, table):
    folder = tmp_path_factory.mktemp("doors")
    files, id = saved(table, folder), table.index.name
    expected = flags(cc.find_outliers(table).to_dict())
    assert table.index[3] in dict(expected[1])
    verdict = cc.compare(table, by="shop", nan_policy="omit", method="parametric").summary().verdict
    screen = cc.Screen.fit(table)
    against_itself = flags(screen.find_outliers(table).to_dict())

    for door, data in in_memory(table, folder).items():
        if door != "dask":
            assert flags(cc.find_outliers(data, id=id).to_dict()) == expected, door
        found = cc.compare(data, by="shop", id=id, nan_policy="omit", method="parametric")
        assert found.summary().verdict == verdict, door
        assert flags(screen.find_outliers(data).to_dict()) == against_itself, door
    for path, options in files.items():
        options = [*options, "--categories", "code"]
        assert flags(run("screen", path, *options)) == expected, path.name
        comparing = ["--by", "shop", "--omit-missing", "--method", "parametric"]
        assert run("compare", path, *options, *comparing)["verdict"] == verdict, path.name


@settings(max_examples=5, phases=[Phase.generate])
@given(mixed_tables(), st.data())
def test_a_screen_from_one_door_accepts_the_same_rows_through_the_others(
    tmp_path_factory, table, data
):
    folder, table = tmp_path_factory.mktemp("doors"), table.drop(table.index[3])
    files, tables = saved(table, folder), {"pandas": table, **in_memory(table, folder)}
    door, saved_screen = data.draw(st.sampled_from([*tables, *files])), folder / "screen.json"
    if door in tables:
        cc.Screen.fit(tables[door], id=table.index.name).save(saved_screen)
    else:
        run("fit", door, *files[door], "--categories", "code", "--out", saved_screen)
    screen = cc.Screen.load(saved_screen)
    if "NA" not in table["code"].cat.categories:  # which pandas itself would read as missing
        tables["read_csv"] = pd.read_csv(folder / "t.csv", index_col=0)
    expected = flags(screen.find_outliers(table).to_dict())
    assert not any("code" in reason for _, reason in expected[1])

    named = table.rename_axis("order") if screen.layout.id else table
    assert cc.validate(named, screen).passed
    for name, batch in tables.items():
        if screen.layout.id is None or table.index.name:
            assert flags(screen.find_outliers(batch).to_dict())[:2] == expected[:2], name
            assert cc.validate(batch, screen).passed, name
    for path, options in files.items():
        if screen.layout.id is None or table.index.name:
            found = run("screen", path, *options, "--reference", saved_screen)
            assert flags(found)[:2] == expected[:2], path.name
            assert run("validate", path, *options, "--reference", saved_screen)["passed"], path.name


@pytest.mark.parametrize(
    "door",
    [
        lambda table: table,
        lambda table: table.to_batches()[0],
        lambda table: table.to_reader(),
        lambda table: table.to_pandas(types_mapper=pd.ArrowDtype),
    ],
)
def test_a_dictionary_keeps_its_order_and_its_codes_are_not_measured(door):
    def coded(*levels):
        return pa.DictionaryArray.from_arrays([1, 0, 1], list(levels), ordered=True)

    columns = {"x": [0.5, 1, 2], "dose": coded("low", "high"), "site": coded(7, 3)}
    table = read_cells(door(pa.table(columns)), by="dose", read_text=True)
    assert (table.columns, list(table.groups.categories)) == (("x",), ["low", "high"])
    assert list(table.categories["site"]) == ["3", "7", "3"]


NESTED = {"x": [0.5, 1, 2], "list": [[1], [], None], "record": [{"a": 1}] * 3, "raw": [b"a"] * 3}


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame(NESTED),
        pa.table(NESTED),
        pa.table(NESTED).to_pandas(types_mapper=pd.ArrowDtype),
        pl.DataFrame(NESTED).with_columns(wide=pl.lit(2**100, pl.Int128)),
        pl.DataFrame(NESTED).with_columns(pair=pl.lit([1, 2], pl.Array(pl.Int8, 2))),
        dd.from_pandas(pd.DataFrame(NESTED), 1).compute(),
    ],
)
def test_lists_and_records_are_set_aside(data):
    table = read_cells(data, read_text=True)
    assert (table.columns, "list" in table.layout.set_aside) == (("x",), True)


@pytest.mark.parametrize(
    "index",
    [
        pd.date_range("2026-03-28", periods=4, tz="Europe/Paris"),
        pd.period_range("2026-01", periods=4, freq="M"),
        pd.date_range("2026-03-28", periods=4).date,
        pd.CategoricalIndex([4, 3, 2, 1]),
        pd.Index([4, 3, 2, 1], dtype="Int64"),
    ],
)
def test_curves_with_dates_as_labels_are_stored_and_still_match_their_table(tmp_path, index):
    table = pd.DataFrame({"a": [1.0, 2, 4, 9], "b": [0.0, 3, 1, 2]}, index)
    cc.andrews_curves(table).to_netcdf(tmp_path / "curves.nc", engine="scipy")
    stored = xr.load_dataarray(tmp_path / "curves.nc", engine="scipy")
    assert cc.check_distance_preservation(table[::-1], stored)


def test_a_totals_row_is_named(rng):
    table = pd.DataFrame(rng.normal(50, 5, (30, 3)), columns=list("abc"))
    table.loc["Total"] = [table["a"].sum(), table["b"].sum().round(1), np.nan]
    with pytest.raises(ValueError, match=r"Row 'Total' of .* is the sum"):
        cc.mean_test(table, 50, nan_policy="omit")
    both = pd.concat([table[:30].assign(shop="x"), table.assign(shop="y")])
    with pytest.raises(ValueError, match=r"Row 'Total' .* rest of group 'y'"):
        cc.compare(both, by="shop", nan_policy="omit")


def test_a_near_match_in_one_column_is_no_totals_row():
    column = np.append(np.arange(1.0, 21), 210.01)
    assert len(read_table(column[:, None])) == 21
