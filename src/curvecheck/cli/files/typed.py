"""Formats whose cells carry their types: Parquet, Arrow and JSON."""

import json
import re
from pathlib import Path
from typing import Any

import pandas as pd

from curvecheck.cli.files.delimited import decoded
from curvecheck.cli.files.sheet import FileOptions, Sheet, Style
from curvecheck.core.errors import TableError
from curvecheck.core.memory import check_table_fits
from curvecheck.core.optional import require
from curvecheck.tables.labels import with_stored_index


def read_parquet(source: bytes | Path, options: FileOptions) -> Sheet:
    arrow, parquet = require("pyarrow", "cli"), require("pyarrow.parquet", "cli")
    dataset = parquet.ParquetDataset(
        source if isinstance(source, Path) else arrow.py_buffer(source)
    )
    if not dataset.fragments:
        raise TableError("the folder holds no Parquet file.")
    n_rows = sum(part.metadata.num_rows for part in dataset.fragments)
    check_table_fits((n_rows, len(dataset.schema)), "the table", copies=4)
    later = {name for part in dataset.fragments for name in part.physical_schema.names}
    if unknown := later.difference(dataset.schema.names):
        raise TableError(f"only some of the folder's files have the column {min(unknown)!r}.")
    return _from_arrow(dataset.read())


def read_arrow(source: bytes, options: FileOptions) -> Sheet:
    arrow, feather = require("pyarrow", "cli"), require("pyarrow.feather", "cli")
    return _from_arrow(feather.read_table(arrow.BufferReader(source)))


def _from_arrow(cells: Any) -> Sheet:
    table = with_stored_index(cells.to_pandas(date_as_object=False))
    if table.index.name is None and table.index.equals(pd.RangeIndex(len(table))):
        table.index = pd.RangeIndex(1, len(table) + 1)

    def original() -> pd.DataFrame:
        rows = cells.replace_schema_metadata().to_pandas(types_mapper=pd.ArrowDtype)
        if table.index.name is not None and table.index.name not in rows:
            rows.insert(0, table.index.name, table.index)  # a range, held only in the metadata
        return rows

    return Sheet(table, original, Style(metadata=cells.schema.metadata))


def read_json(source: bytes, options: FileOptions) -> Sheet:
    """An object on each line, or one array of objects."""
    text = decoded(source, options.encoding)
    if text.lstrip().startswith("["):
        records = json.loads(text)
    else:
        lines = enumerate(re.split(r"\r\n?|\n", text), 1)
        records = [_record(line, number) for number, line in lines if line.strip()]
    if not records:
        raise TableError("the file is empty.")
    if not all(isinstance(record, dict) for record in records):
        raise TableError("each row must be a JSON object, with a key for each column.")
    table = pd.DataFrame(records, pd.RangeIndex(1, len(records) + 1))
    return Sheet(table, lambda: pd.DataFrame(records, dtype=object))


def _record(line: str, number: int) -> Any:
    try:
        return json.loads(line)
    except json.JSONDecodeError as error:
        raise TableError(f"line {number} is not a whole JSON object ({error.msg}).") from None
