"""Tables that the command line writes, whole or not at all."""

from pathlib import Path

import pandas as pd

from curvecheck.core.files import replacing
from curvecheck.core.optional import require


def write_table(table: pd.DataFrame, path: Path) -> None:
    suffix = path.suffix.lower()
    with replacing(path) as draft:
        if suffix == ".parquet":
            require("pyarrow", "cli")
            mixed = {name: "string" for name, kind in table.dtypes.items() if kind.kind == "O"}
            table.astype(mixed).rename(columns=str).to_parquet(draft, index=False)
        else:
            safe = table.map(_as_text).rename(columns=_as_text)
            # The byte-order mark is what makes spreadsheets read the file as UTF-8.
            safe.to_csv(
                draft, sep="\t" if suffix == ".tsv" else ",", index=False, encoding="utf-8-sig"
            )


def _as_text(cell: object) -> object:
    """An apostrophe keeps a spreadsheet from running text as a formula."""
    if isinstance(cell, str) and cell.lstrip().startswith(("=", "+", "-", "@")):
        try:
            float(cell)
        except ValueError:
            return f"'{cell}"
    return cell
