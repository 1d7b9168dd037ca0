"""Opening a file, a folder or standard input, and handing it to the reader of its format."""

import csv
import lzma
import sys
import zipfile
import zlib
from dataclasses import replace
from pathlib import Path
from typing import BinaryIO

import pandas as pd

from curvecheck.cli.files.delimited import read_delimited
from curvecheck.cli.files.sheet import FileOptions, Sheet
from curvecheck.cli.files.typed import read_arrow, read_json, read_parquet
from curvecheck.cli.files.workbook import read_workbook
from curvecheck.core.errors import TableError, TooLargeError
from curvecheck.core.memory import check_room

_FORMATS = {
    **dict.fromkeys([".parquet", ".pq"], "parquet"),
    **dict.fromkeys([".arrow", ".feather"], "arrow"),
    **dict.fromkeys([".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"], "xlsx"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json"),
}
_READERS = {
    "csv": read_delimited,
    "xlsx": read_workbook,
    "json": read_json,
    "parquet": read_parquet,
    "arrow": read_arrow,
}
# Peak memory while reading, for each byte of the file. Cells are counted later, if they can be.
_GROWTH = {"csv": 4, "json": 16, "xlsx": 36, "parquet": 2, "arrow": 2}
_COMPRESSED = (".gz", ".bz2", ".xz", ".zip", ".zst")
_ARCHIVES = (".tar", ".tgz", ".7z", ".rar")
_BLOCK = 2**22
_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile)
_UNREADABLE = (ValueError, LookupError, OSError, csv.Error, pd.errors.ParserWarning, *_DAMAGE)


def read_file(path: Path, options: FileOptions) -> Sheet:
    name = "standard input" if str(path) == "-" else path
    try:
        sheet = read_parquet(path, options) if path.is_dir() else _read(path, options)
    except TooLargeError as error:
        raise TooLargeError(f"{name}: ", *error.args) from None
    except _UNREADABLE as error:
        raise TableError(f"{name}: {getattr(error, 'strerror', None) or error}") from None
    return replace(sheet, notes=[f"{name}: {note}" for note in sheet.notes])


def _read(path: Path, options: FileOptions) -> Sheet:
    compression = path.suffix.lower() if path.suffix.lower() in _COMPRESSED else None
    suffix = (Path(path.stem) if compression else path).suffix.lower()
    if suffix in _ARCHIVES:
        raise TableError("this is an archive; unpack it first.")
    form = options.format or _FORMATS.get(suffix, "csv")
    if str(path) == "-":
        return _READERS[form](_bytes_of(sys.stdin.buffer, _GROWTH[form]), options)
    with path.open("rb") as file:
        opened = _decompressed(file, compression) if compression else file
        size = 0 if compression else path.stat().st_size
        return _READERS[form](_bytes_of(opened, _GROWTH[form], size), options)


def _decompressed(file: BinaryIO, suffix: str) -> BinaryIO:
    import fsspec

    codec = fsspec.utils.infer_compression(f"name{suffix}")
    if codec is None:
        raise TableError(f"no library for {suffix} is installed; decompress it into a pipe to -.")
    if codec == "zip" and len(members := zipfile.ZipFile(file).namelist()) != 1:
        raise TableError(f"this archive holds {len(members)} files; unpack it first.")
    opened: BinaryIO = fsspec.compression.compr[codec](file, mode="r")
    return opened


def _bytes_of(file: BinaryIO, growth: int, known_size: int = 0) -> bytes:
    """A pipe or a compressed file shows its size only as it is read."""
    size, blocks = 0, list[bytes]()
    what = "reading it" if known_size else "reading even part of it"
    while True:
        check_room(max(size, known_size) * growth, what, "Split it, or use dask from Python.")
        if not (block := file.read(_BLOCK)):
            return b"".join(blocks)
        blocks.append(block)
        size += len(block)
