import pandas as pd
import pytest

from curvecheck.cli.files import reading
from curvecheck.cli.files.sheet import FileOptions
from curvecheck.tables.read import read_cells

CLEAN = "name,price,count\nx,1234.5,3\ny,-0.25,\nx,7,5\n"
EXPECTED = pd.DataFrame({"price": [1234.5, -0.25, 7], "count": [3, None, 5]}, index=[1, 2, 3])


def read_file(path, options):
    return reading.read_file(path, options).table


def numbers(path, **options):
    table = read_cells(read_file(path, FileOptions(**options)), read_text=True)
    assert list(table.categories["name"]) == ["x", "y", "x"]
    return pd.DataFrame(table.values, list(table.labels), list(table.columns))


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace(".", ","),
        CLEAN.replace(",", ";").replace(".", ",").replace("1234", "1.234"),
        CLEAN.replace(",", ";").replace("1234", "1\xa0234").replace("-", "−"),
        CLEAN.replace("1234.5", '"$1,234.50"').replace("-0.25", "($0.25)"),
        CLEAN.replace("1234.5", '"1234,5"').replace("-0.25", '"-0,25"'),
        CLEAN.replace("\ny", "\n\n,,\ny") + "\n , ,\n",
        "Prices; by name\n\n" + CLEAN,
        "Prices,,\nExported,today,\n,,\n" + CLEAN,
        "sep=;\n" + CLEAN.replace(",", ";"),
        CLEAN.replace("\n", ",\n"),
        CLEAN.replace("25,", "25,n/a"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("count\n", "count\n,EUR,units\n"),
        "name\tprice\tcount\n1\tx\t1234.5\t3\n2\ty\t-0.25\t\n3\tx\t7\t5\n".replace(
            "\t\n", "\tNA\n"
        ),
        CLEAN.replace("25,", "25, NA "),
    ],
)
def test_files_as_people_save_them(tmp_path, text):
    (path := tmp_path / "table.csv").write_bytes(text.encode())
    pd.testing.assert_frame_equal(numbers(path), EXPECTED)


def test_workbooks_and_parquet(tmp_path):
    table = EXPECTED.assign(name=list("xyx"))
    table.to_parquet(tmp_path / "t.parquet")
    with pd.ExcelWriter(tmp_path / "t.xlsx") as book:
        table.to_excel(book, index=False, startrow=2, startcol=1, sheet_name="data")
        book.sheets["data"]["A1"] = "A title"
        table[:1].to_excel(book, sheet_name="other")
    pd.testing.assert_frame_equal(numbers(tmp_path / "t.parquet"), EXPECTED)
    pd.testing.assert_frame_equal(numbers(tmp_path / "t.xlsx", sheet="data"), EXPECTED)
    with pytest.raises(ValueError, match=r"--sheet.*'data' and 'other'"):
        numbers(tmp_path / "t.xlsx")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"a;b\n1,234;5\n2,500;6\n", r"'1,234' \(row 1, column 'a'\).*--decimal"),
        (b"a;b\n1.234;5\n2.500;6\n", "--decimal"),
        (b"a;b\n1,5;5\n2.5;6\n3,5;1\n", "row 2, column 'a' holds '2.5'"),
        ("a,b\né,1\n".encode("cp1252"), "not utf-8.*--encoding"),
        (CLEAN.encode("utf-16-le"), "--encoding"),
        (b"1,2\n3,4\n5,6\n", "--header 0"),
        (b"a,b\n1,2\n3,4,5\n6,7\n", "row 2 has more cells"),
        (b"a,a\n1,2\n", "more than one column"),
        (b"a,b\n1,2\n3,4x\n5,6\n", "row 2 holds '4x'"),
        (b"a,b\n1,2%\n3,4\n", "mixes units"),
        (b"", "empty"),
    ],
)
def test_an_unclear_file_gets_a_message(tmp_path, content, message):
    (path := tmp_path / "table.csv").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        read_cells(read_file(path, FileOptions()))


def test_accents_have_one_spelling(tmp_path):
    (path := tmp_path / "table.csv").write_text("town,x\nSe\u0300te,1\nS\xe8te,2\n", "utf-8")
    assert set(read_file(path, FileOptions())["town"]) == {"Sète"}


def test_options_settle_what_is_unclear(tmp_path):
    (path := tmp_path / "table.csv").write_bytes("007;1,234\n08;2,500\n".encode("utf-16"))
    table = read_cells(read_file(path, FileOptions(encoding="utf-16", decimal=",", header=0)))
    assert table.values.tolist() == [[7, 1.234], [8, 2.5]]
    path.write_text("id,x\n007,1\n7,2\n")
    assert list(read_file(path, FileOptions(labels=("id",)))["id"]) == ["007", "7"]


@pytest.mark.parametrize("place", range(3))
def test_a_cell_that_is_meant_to_wrap_is_no_stray_quote(tmp_path, place):
    table = pd.DataFrame({"a": [1.5, 2.5], "b": [3, 4]})
    table.insert(place, "address", "12 Main St, Apt 4\nLondon, UK")
    table.to_csv(path := tmp_path / "table.csv", index=False)
    assert read_file(path, FileOptions()).to_dict("list") == table.to_dict("list")


def test_tiny_decimals_are_not_zero(tmp_path):
    (path := tmp_path / "table.csv").write_text("a,b\n0.0000000000000000000123,1\n")
    assert read_file(path, FileOptions())["a"].item() == 1.23e-20


def test_a_sheet_of_notes_is_passed_over(tmp_path):
    with pd.ExcelWriter(path := tmp_path / "t.xlsx") as book:
        pd.DataFrame({"Notes": ["Prices in euros"]}).to_excel(book, sheet_name="about", index=False)
        EXPECTED.assign(name=list("xyx")).to_excel(book, sheet_name="data", index=False)
    pd.testing.assert_frame_equal(numbers(path), EXPECTED)


def test_years_are_names(tmp_path):
    (path := tmp_path / "table.csv").write_text("land,2000,2005,2010\nx,1.5,2,3\ny,4,5,6\n")
    assert list(read_file(path, FileOptions())) == ["land", "2000", "2005", "2010"]
