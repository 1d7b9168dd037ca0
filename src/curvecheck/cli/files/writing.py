"""Tables that the command line writes, whole or not at all."""

import datetime
import json
from pathlib import Path
from typing import Any

import pandas as pd

from curvecheck.cli.files.sheet import Style
from curvecheck.core.files import replacing
from curvecheck.core.optional import require
from curvecheck.tables.spelled_numbers import is_number

# The byte-order mark is what makes spreadsheets read the file as UTF-8.
FOR_SPREADSHEETS = Style(has_byte_order_mark=True)
_PLAIN_NUMBER = r"-?(0|[1-9][0-9]{0,14})(\.[0-9]+)?([eE][-+]?[0-9]+)?"


def write_table(table: pd.DataFrame, path: Path, style: Style = FOR_SPREADSHEETS) -> None:
    suffix = path.suffix.lower()
    with replacing(path) as draft:
        if suffix == ".parquet":
            arrow, parquet = require("pyarrow", "cli"), require("pyarrow.parquet", "cli")
            arrays = [_as_array(arrow, column, style.is_text) for _, column in table.items()]
            names = list(map(str, table.columns))
            parquet.write_table(arrow.table(arrays, names=names, metadata=style.metadata), draft)
            return
        cells = pd.DataFrame({j: _for_text(column) for j, (_, column) in enumerate(table.items())})
        cells.to_csv(
            draft,
            sep="\t" if suffix == ".tsv" else style.separator.replace("\t", ","),
            header=style.has_header and list(map(_as_text, table.columns)),
            index=False,
            encoding="utf-8-sig" if style.has_byte_order_mark else "utf-8",
        )


def _as_array(arrow: Any, column: pd.Series, from_text: bool) -> Any:
    if from_text and column.dtype == "str" and column.dropna().str.fullmatch(_PLAIN_NUMBER).all():
        column = pd.to_numeric(column, dtype_backend="numpy_nullable")
    try:
        return arrow.array(column, from_pandas=True)
    except (arrow.ArrowException, OverflowError):  # a Parquet column has one type
        return arrow.array(column.astype("string"), from_pandas=True)


def _for_text(column: pd.Series) -> pd.Series:
    if column.dtype.kind in "biuf":
        return column
    if column.dtype == "str":
        is_risky = column.str.lstrip().str[:1].isin([*"=+-@"])
        return column.mask(is_risky, column[is_risky].map(_as_text))
    return pd.Series(list(map(_as_text, column.tolist())), column.index, object)


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, list | dict):
        return json.dumps(cell, ensure_ascii=False, default=str)
    if isinstance(cell, datetime.datetime) and cell is not pd.NaT:
        return str(cell).removesuffix(" 00:00:00")
    if not isinstance(cell, str) or not cell.lstrip().startswith(("=", "+", "-", "@")):
        return cell
    is_harmless = cell.strip() == "-" or ("=" not in cell and is_number(cell.strip()))
    return cell if is_harmless else f"'{cell}"
