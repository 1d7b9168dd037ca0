"""A screened file's rows, parted into those flagged and those that passed."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from curvecheck.cli.files.sheet import Sheet
from curvecheck.cli.files.writing import FOR_SPREADSHEETS, write_table
from curvecheck.outliers.report.result import OutlierResult


def write_flagged(sheet: Sheet, result: OutlierResult, path: Path) -> None:
    positions = result.flagged["position"].to_numpy(int)
    cells = sheet.original().iloc[positions].reset_index(drop=True)
    reasons = result.flagged.drop(columns=["position", "group"], errors="ignore")
    labels = sheet.table.index[positions].to_flat_index()
    reasons = reasons.set_axis(labels).reset_index(names="row")
    reasons.columns = [f"curvecheck_{name}" if name in cells else name for name in reasons]
    style = replace(FOR_SPREADSHEETS, is_text=sheet.style.is_text)
    write_table(pd.concat([reasons, cells], axis=1), path, style)


def write_clean(sheet: Sheet, result: OutlierResult, path: Path) -> None:
    """A row that could not be scored has not passed."""
    passed = np.isfinite(result.rows["pvalue"].to_numpy())
    passed[result.flagged["position"].to_numpy(int)] = False
    write_table(sheet.original()[passed], path, sheet.style)
