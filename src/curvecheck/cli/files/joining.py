"""Several files as one table."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd

from curvecheck.cli.files.sheet import Sheet
from curvecheck.tables.frames import plain_name
from curvecheck.tables.matching import check_same_names


def joined(files: Sequence[tuple[Path, Sheet]]) -> Sheet:
    """Columns are matched by name. Rows that were only numbered are labelled ``file:row``."""
    (first_path, first), sheets = files[0], [sheet for _, sheet in files]
    if len(files) == 1:
        return first
    tables = []
    for path, sheet in files:
        table = sheet.table
        check_same_names(list(first.table), list(table), (str(first_path), str(path)), "columns")
        if table.index.name is None and table.index.equals(pd.RangeIndex(1, len(table) + 1)):
            table = table.set_axis(f"{path}:" + table.index.astype(str))
        tables.append(table)

    def original() -> pd.DataFrame:
        parts = [sheet.original() for sheet in sheets]
        names = {plain_name(name): name for name in parts[0]}
        renamed = [part.rename(columns=lambda n: names.get(plain_name(n), n)) for part in parts]
        if any(not part.dtypes.equals(renamed[0].dtypes) for part in renamed):
            renamed = [part.astype(object) for part in renamed]  # or whole numbers turn to floats
        return pd.concat(renamed)

    notes = [note for sheet in sheets for note in sheet.notes]
    filled = [table for table in tables if len(table)] or tables
    return Sheet(pd.concat(filled), original, first.style, notes)
