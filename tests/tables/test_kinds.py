import dask
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest

from curvecheck.tables.chunks import map_chunks, read_source
from curvecheck.tables.columns import as_levels, kind_of
from curvecheck.tables.read import read_table
from curvecheck.tables.table import concatenate
from curvecheck.tables.times import as_times

N = 300
RNG = np.random.default_rng(0)
GAPS = 5000 + np.cumsum(RNG.integers(1, 4, N))
SPARSE = RNG.choice(np.arange(30_000, 900_000), N, replace=False)
SECONDS = 1_767_225_600 + RNG.integers(0, 90 * 86_400, N)
DAYS = pd.to_datetime(SECONDS, unit="s").strftime("%Y%m%d").astype(int).to_numpy()
RATINGS = RNG.integers(1, 6, N).astype(str).astype(object)


def among(cells, *words):
    return np.array([*words, *cells[len(words) :]], object)


KINDS = [
    ("anything", GAPS, "key"),
    ("order", SPARSE, "key"),
    ("customerID", SPARSE % 40, "key"),
    ("invoice_no", np.where(GAPS % 9, SPARSE, np.nan), "key"),
    ("card", 4 * 10**15 + SPARSE, "key"),
    ("area", [f"{n % 99_999:05}" for n in SPARSE], "numbers"),
    ("place", [f"{n % 9999:05}" for n in SPARSE], "key"),
    ("family", among((SPARSE % 200).astype(str), "136A", "136A"), "key"),
    ("seen", SECONDS, "dates"),
    ("seen", 1000 * SECONDS, "dates"),
    ("paid_at", SECONDS - 6e8 + 0.25, "dates"),
    ("x", DAYS, "dates"),
    ("x", np.where(GAPS % 9, DAYS, np.nan), "dates"),
    ("day", np.full(N, 20260131), "dates"),
    ("x", 4e15 + SPARSE, "numbers"),
    ("salary", GAPS, "numbers"),
    ("x", SPARSE, "numbers"),
    ("x", 2 * np.arange(N), "numbers"),
    ("x", np.arange(N) * 1.0, "numbers"),
    ("x", 20_000_000 + SPARSE, "numbers"),
    ("x", 10**9 + 1000 * SPARSE, "numbers"),
    ("population", SECONDS, "numbers"),
    ("orders", SPARSE, "numbers"),
    ("paid", SPARSE, "numbers"),
    ("lipid", SPARSE, "numbers"),
    ("has_id", SPARSE % 2, "numbers"),
    ("status", RNG.choice([200, 404, 500], N), "numbers"),
    ("hours", among(RATINGS, "<1", "5+", "do not watch"), "text"),
    ("grade", among(RATINGS, "other", "other"), "text"),
    ("kind", among(RATINGS, *["car"] * 60), "text"),
    ("rating", among(RATINGS, *["ERR"] * 30), "numbers"),
    ("rating", among(RATINGS, "oops", "oops"), "numbers"),
    ("rain", among((SPARSE / 8).astype(str), *["T"] * 200), "numbers"),
    ("lead", among((SPARSE[:40] / 8).astype(str), *["<0.5"] * 27), "numbers"),
    ("x", [f"{n}pcs" for n in SPARSE], "numbers"),
    ("x", [f"R {n}.50" for n in SPARSE], "numbers"),
    ("x", [f"No. {n}" for n in SPARSE], "free text"),
    ("x", [f"+1 555 {n % 900 + 100} 4567" for n in GAPS], "free text"),
    ("x", [f"192.168.{100 + n % 150}.{100 + n % 151}" for n in GAPS], "free text"),
    ("x", np.full(N, np.nan), "empty"),
    ("date", 40_000 + SPARSE % 900, "dates"),
    ("response_time", 40_000 + SPARSE % 900, "numbers"),
    ("dose", [f"{n} mg" for n in RATINGS], "text"),
    ("mass", [f"{n} mg" for n in SPARSE], "numbers"),
]


@pytest.mark.parametrize(("name", "cells", "kind"), KINDS)
def test_a_columns_kind_in_any_order_as_text_and_in_chunks(name, cells, kind):
    column = pd.Series(cells, name=name)
    assert kind_of(column) == kind_of(column.sort_values()) == kind
    if column.dtype.kind == "i":
        assert kind_of(column.astype(str)) == kind
    frame = column.to_frame().assign(other=0.5)
    with dask.config.set(scheduler="synchronous"):
        lazy, eager = (
            read_source(data, nan_policy=None, read_text=True)
            for data in (dd.from_pandas(frame, 4), frame)
        )
    assert lazy.layout == eager.layout


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["¥1,200", "¥980", "￥12,500"], [1200, 980, 12500]),
        (["₹1,20,000", "Rs. 45.50", None], None),
        (["₹1,20,000", "₹45.50", "-₹3"], [120_000, 45.5, -3]),
        (["CHF 1'234.50", "CHF 12.–", "7.25"], [1234.5, 12, 7.25]),
        (["1.234,5 kr", "2,5 kr", "3,5- "], [1234.5, 2.5, -3.5]),
        (["１２３", "４．５", "−٣"], [123, 4.5, -3]),
        (["($1,200.50)", "$(3)", "$-4"], [-1200.5, -3, -4]),
        (["$5,314", "$4,670"], [5314, 4670]),
        (["'12.5", '="3"', "\u200e4"], [12.5, 3, 4]),
        (["5", "6", "3 million"], None),
        (["1,200", "980", "455"], [1200, 980, 455]),
        (["7%", "0.7 %", "110%"], [0.07, 0.007, 1.1]),
        (["TRUE", "false", "True"], [1, 0, 1]),
    ],
)
def test_numbers_as_people_spell_them(cells, expected):
    if expected is None:
        with pytest.raises(ValueError, match="unit"):
            read_table({"x": cells})
    else:
        assert read_table({"x": cells}).values.ravel().tolist() == expected


@pytest.mark.parametrize("chunks", [None, 3])
def test_screening_keeps_the_text_of_cells_that_are_no_number(chunks):
    frame = pd.DataFrame({"a": ["1.5", "ERR", "2", "n/a", "3", "4"], "b": list("123456")})
    with dask.config.set(scheduler="synchronous"):
        data = frame if chunks is None else dd.from_pandas(frame, chunks)
        source = read_source(data, nan_policy=None, read_text=True)
        table = concatenate(map_chunks(source, lambda chunk: chunk)).take(np.array([3, 1, 4]))
    np.testing.assert_array_equal(table.values[:, 0], [np.nan, np.nan, 3])
    assert list(table.unreadable) == ["a"]
    assert pd.Series(table.unreadable["a"]).dropna().to_dict() == {1: "ERR"}


DATES = pd.Series(pd.to_datetime(["2026-01-31", "2026-02-03", None, "2026-02-03"]))
EPOCH = (DATES - pd.Timestamp(0)).dt.total_seconds()
FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%y", "%d.%m.%Y", "%d %b %Y", "%B %d, %Y", "%Y/%m/%d"]


@pytest.mark.parametrize(
    "column",
    [
        *(DATES.dt.strftime(form) for form in [*FORMS, "%Y%m%d", "%Y-%m-%dT01:00+01:00"]),
        DATES.dt.strftime("%Y%m%d").astype(float),
        DATES.dt.strftime("%d/%m/%Y").fillna("oops"),
        DATES.dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo"),
        DATES.dt.to_period("D"),
        DATES.dt.date,
        DATES.astype("date32[pyarrow]"),
        EPOCH,
        (1000 * EPOCH).astype("Int64"),
    ],
)
def test_dates_however_written(column):
    assert kind_of(column.rename("date")) == "dates"
    pd.testing.assert_series_equal(as_times(column), DATES.astype("datetime64[us]"))


@pytest.mark.parametrize("cell", ["0 days 01:30:00", "01:30:00", "1:30", "PT1H30M"])
def test_durations_however_written(cell):
    column = pd.Series([cell, None])
    assert kind_of(column) == "dates"
    assert as_times(column).tolist() == [pd.Timedelta(minutes=90), pd.NaT]


@pytest.mark.parametrize(
    ("cells", "known", "expected"),
    [
        (["1.0", "2", "NA", "TRUE"], None, ["1", "2", None, "True"]),
        (["2026-01-31T00:00:00", "2026-01-31 01:00+01:00"], None, ["2026-01-31"] * 2),
        (["+", "-", "?", "none"], None, ["+", "-", None, "none"]),
        (["1.1", "1.10"], None, ["1.1", "1.10"]),
        (["NA", "null"], ["NA", "EU"], ["NA", None]),
        ([1002, 7], ["01002", "07", "007"], ["01002", "7"]),
        ([1.0, 2.5], ["1.0", "2.50"], ["1.0", "2.50"]),
        (["31/01/2026"], ["2026-01-31 00:00:00"], ["2026-01-31 00:00:00"]),
    ],
)
def test_levels_have_one_spelling_or_take_the_references(cells, known, expected):
    levels = as_levels(pd.Series(cells), known)
    assert [None if pd.isna(level) else level for level in levels] == expected
