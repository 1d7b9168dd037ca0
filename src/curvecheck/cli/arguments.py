"""The options that several commands share."""

from argparse import ArgumentParser
from pathlib import Path
from typing import Any

Outcome = tuple[Any, bool]
"""The result to print, if any, and whether it is a finding."""

TABLE_SUFFIXES = (".csv", ".tsv", ".parquet")


def add_column(parser: ArgumentParser, flag: str, purpose: str, **options: Any) -> None:
    """An option that names columns, in a case that need not match the file's."""
    option = parser.add_argument(flag, metavar="COLUMN", help=purpose, **options)
    parser.set_defaults(column_options=[*(parser.get_default("column_options") or []), option.dest])


def add_table_arguments(parser: ArgumentParser) -> None:
    """The files, how to read them, the columns' roles, and the forms of the result."""
    parser.add_argument(
        "files",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="CSV, TSV, xlsx, Parquet or JSON lines, compressed or not; a glob; or - for a pipe",
    )
    add_column(parser, "--by", "group column")
    add_column(parser, "--id", "row labels (default: data rows, from 1)")
    add_column(parser, "--columns", "use only these", nargs="+")
    add_column(parser, "--categories", "codes, not numbers", nargs="+", default=[])
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_output(parser, "--report", "write a self-contained HTML page", suffixes=())
    reading = parser.add_argument_group("reading files")
    reading.add_argument(
        "--format",
        choices=["csv", "json", "xlsx", "parquet", "arrow"],
        help="default: by the file's name, or else csv",
    )
    reading.add_argument("--encoding", default="utf-8", help="default: utf-8")
    reading.add_argument("--separator", help="default: found among , ; | and tab")
    reading.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help="default: found from the cells"
    )
    reading.add_argument(
        "--header", type=int, metavar="ROW", help="the row of names, or 0 for none"
    )
    reading.add_argument("--sheet", help="needed if a workbook has several")


def add_reference(parser: ArgumentParser, *, required: bool = False) -> None:
    parser.add_argument(
        "--reference",
        type=Path,
        action="append",
        required=required,
        metavar="FILE",
        help="a screen saved by fit, or a sound table; repeat it or quote a glob for past batches",
    )


def add_omit_missing(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--omit-missing",
        dest="nan_policy",
        action="store_const",
        const="omit",
        default="raise",
        help="leave out incomplete rows",
    )


def add_output(
    parser: ArgumentParser,
    flag: str,
    purpose: str,
    suffixes: tuple[str, ...] = TABLE_SUFFIXES,
    default: str | None = None,
) -> None:
    """A file to write. It is checked before any work, and may not overwrite an input."""
    if len(suffixes) > 1:
        purpose = f"{purpose} ({', '.join(suffixes)})"
    option = parser.add_argument(flag, type=Path, default=default, metavar="FILE", help=purpose)
    parser.set_defaults(outputs={**(parser.get_default("outputs") or {}), option.dest: suffixes})
