"""One sheet of a workbook."""

import io

import pandas as pd

from curvecheck.cli.files.sheet import FileOptions, Sheet, Style
from curvecheck.cli.files.text_layout import HEAD_ROWS, find_header
from curvecheck.cli.files.tidying import tidied
from curvecheck.core.errors import TableError
from curvecheck.core.optional import require
from curvecheck.core.words import names
from curvecheck.tables.spelled_numbers import parse


def read_workbook(source: bytes, options: FileOptions) -> Sheet:
    calamine = require("python_calamine", "cli")
    try:
        sheets = pd.read_excel(
            io.BytesIO(source),
            None,
            engine="calamine",
            header=None,
            dtype=object,
            keep_default_na=False,
            na_values=[""],
        )
    except calamine.CalamineError as error:
        raise TableError(f"this is not a workbook that can be read ({error}).") from None
    filled = [name for name, sheet in sheets.items() if not sheet.empty] or list(sheets)
    tables = [name for name in filled if _has_a_column_of_numbers(sheets[name])] or filled
    if options.sheet not in sheets and (options.sheet or len(tables) > 1):
        raise TableError(f"choose a sheet with --sheet; the workbook has {names(filled)}.")
    cells = sheets[options.sheet or tables[0]]
    rows = [
        ["" if pd.isna(cell) else str(cell) for cell in row] for row in cells.values[:HEAD_ROWS]
    ]
    header = find_header(rows, options.header)
    body = cells[header.n_rows :].reset_index(drop=True)
    style = Style(has_byte_order_mark=True, has_header=bool(header.names))
    return tidied(body.infer_objects(), lambda: body, header, options, style)


def _has_a_column_of_numbers(cells: pd.DataFrame) -> bool:
    """A sheet of notes has none."""
    head = cells[:HEAD_ROWS].dropna(how="all")
    numbers = head.map(lambda cell: parse(str(cell).strip()) is not None, na_action="ignore")
    return bool((numbers.eq(True).sum() >= len(head) / 2).any())
