import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import xarray as xr

from curvecheck.tables.read import read_cells, read_following, read_table

COLUMNS = {"a": [1.0, 2.5, 4.0], "b": [3, 1, 7]}
MATRIX = np.array([[1, 3], [2.5, 1], [4, 7]])


@pytest.mark.parametrize(
    "data",
    [
        pd.DataFrame(COLUMNS),
        pd.DataFrame(COLUMNS).convert_dtypes(),
        pd.DataFrame(COLUMNS).convert_dtypes(dtype_backend="pyarrow"),
        pd.DataFrame(COLUMNS).astype(str),
        pd.DataFrame(COLUMNS).map(Decimal),
        pl.DataFrame(COLUMNS),
        pl.LazyFrame(COLUMNS),
        pa.table(COLUMNS),
        COLUMNS,
        pd.DataFrame(COLUMNS).to_dict("records"),
        pd.DataFrame(COLUMNS).to_records(index=False),
        xr.Dataset({name: ("row", cells) for name, cells in COLUMNS.items()}),
        xr.DataArray(MATRIX, {"column": ["a", "b"]}, ("row", "column")),
    ],
)
def test_every_named_table_reads_alike(data):
    table = read_table(data)
    assert table.columns == ("a", "b")
    np.testing.assert_array_equal(table.values, MATRIX)


@pytest.mark.parametrize(
    "data", [MATRIX, MATRIX.tolist(), MATRIX.astype("f4"), xr.DataArray(MATRIX)]
)
def test_unlabelled_tables_are_named_by_position(data):
    table = read_table(data)
    assert (table.columns, table.has_labels) == ((0, 1), False)
    np.testing.assert_array_equal(table.values, MATRIX)


@pytest.fixture
def mixed(rng):
    n = 30
    return pd.DataFrame(
        {
            "row": rng.permutation(n) + 101,
            "when": pd.date_range("2024-01-01", periods=n),
            "day": [str(datetime.date(2024, 1, 1 + i)) for i in range(n)],
            "remark": [f"note number {i}" for i in range(n)],
            "colour": rng.choice(["red", "blue"], n),
            "size": rng.normal(size=n),
            "count": rng.integers(0, 5, n),
        }
    )


def test_dates_text_and_counters_are_set_aside_and_named(mixed):
    table = read_table(mixed)
    assert table.columns == ("size", "count")
    assert table.layout.set_aside == {
        "row": "row counter",
        "when": "dates",
        "day": "dates",
        "remark": "free text",
        "colour": "text",
    }
    assert list(read_cells(mixed, read_text=True).categories) == ["colour"]


def test_counters_are_kept_when_asked_for_unnamed_or_short(mixed):
    assert read_table(mixed, columns=["size", "row"]).columns == ("size", "row")
    assert read_table(np.arange(30)[:, None]).columns == (0,)
    assert read_table(pd.DataFrame({"n": range(19)})).columns == ("n",)
    assert read_table(pd.DataFrame({"n": [0, 0, *range(2, 30)]})).columns == ("n",)


@pytest.mark.parametrize("cell", ["oops", "1,5", "12%"])
def test_a_stray_cell_among_numbers_is_named(cell):
    data = pd.DataFrame({"price": ["1.5", "2", cell, "4"]}, index=list("wxyz"))
    with pytest.raises(ValueError, match=r"'price'.*row 'y' holds"):
        read_table(data)


def test_a_comma_that_can_be_read_in_two_ways_is_an_error():
    with pytest.raises(ValueError, match=r"'1,500'.*thousands"):
        read_table({"a": ["1,500", "2,250", "3,125"], "b": [1, 2, 3]})


def test_missing_cells_raise_or_are_counted():
    data = pd.DataFrame({"a": [1, 2, 3, 4], "b": [" 1", "n/a", "3", None]}, index=list("wxyz"))
    with pytest.raises(ValueError, match=r"row 'x', column 'b'.*2 incomplete.*omit"):
        read_table(data)
    table = read_table(data, nan_policy="omit")
    assert (table.n_omitted, list(table.labels)) == (2, ["w", "y"])


def test_masked_cells_are_missing():
    with pytest.raises(ValueError, match="row 1, column 0"):
        read_table(np.ma.masked_equal(MATRIX, 2.5))


def test_infinity_is_an_error_even_when_omitting():
    with pytest.raises(ValueError, match="infinite at row 1, column 'a'"):
        read_table({"a": [1, np.inf]}, nan_policy="omit")


@pytest.mark.parametrize(
    ("data", "options", "message"),
    [
        (pd.DataFrame(COLUMNS).iloc[:0], {}, "no rows"),
        ([], {}, "no rows"),
        ([1, 2, 3], {}, "one row"),
        ([[1, 2], [3]], {}, "Row 1"),
        (np.zeros((2, 2, 2)), {}, "shape"),
        ("notes.csv", {}, "read the file"),
        ({"a": ["x", "y"]}, {}, "no column of numbers.*'a' is text"),
        ({"a": [1j, 2]}, {}, "complex"),
        (pd.DataFrame(MATRIX, columns=["a", "a"]), {}, "more than one column named 'a'"),
        (COLUMNS, {"by": "A"}, "Did you mean 'a'"),
        (COLUMNS, {"columns": ["a", "a"]}, "more than once"),
        (COLUMNS, {"by": [1, 2]}, "2 labels for 3 rows"),
        (COLUMNS, {"by": ["x", None, "y"]}, "no group label at row 1"),
        (COLUMNS, {"by": ["a", "A", "a "]}, "'A', 'a' and 'a '"),
        (COLUMNS, {"nan_policy": "drop"}, "nan_policy"),
    ],
)
def test_bad_input_names_its_cause(data, options, message):
    with pytest.raises(ValueError, match=message):
        read_table(data, **options)


def test_a_categorical_declares_that_case_matters():
    table = read_table(COLUMNS, by=pd.Categorical(["a", "A", "a"]))
    assert list(table.groups.categories) == ["A", "a"]


def test_labels_and_groups(iris):
    iris = iris.assign(name=[f"flower {i}" for i in range(150)])
    table = read_table(iris, id="name", by=iris["Species"][::-1])
    assert table.labels[149] == "flower 149"
    assert list(table.groups) == list(iris["Species"])
    assert read_table(iris.set_index("Species"), by="Species").groups[0] == "setosa"


def test_a_second_table_follows_the_first():
    layout = read_table(COLUMNS).layout
    names = ("first", "second")
    for second in (pd.DataFrame(COLUMNS)[["b", "a"]], MATRIX):
        np.testing.assert_array_equal(read_following(second, layout, names).values, MATRIX)
    with pytest.raises(ValueError, match=r"only first has 'b'; only second has 'c'"):
        read_following({"a": [1], "c": [2]}, layout, names)
    with pytest.raises(ValueError, match="first has 2 columns and second has 3"):
        read_following([[1, 2, 3]], layout, names)


def test_a_polars_enum_keeps_its_order():
    levels = pl.Series(["low", "high", None, "low"], dtype=pl.Enum(["low", "mid", "high"]))
    table = read_cells(pl.DataFrame({"x": [1.0, 2, 3, 4], "level": levels}), by="level")
    assert table.groups.categories.tolist() == ["low", "high"]
    assert table.groups.codes.tolist() == [0, 1, -1, 0]
