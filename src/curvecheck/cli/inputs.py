"""From a command's arguments to tables and screens. Importing this loads no heavy module."""

from __future__ import annotations

import glob
from argparse import Namespace
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import curvecheck as cc
from curvecheck.core.errors import OptionError

if TYPE_CHECKING:
    import pandas as pd

    from curvecheck.cli.files.sheet import Sheet


def roles(args: Namespace) -> dict[str, Any]:
    """Call this after reading, which gives the names the file's own spelling."""
    return {"by": args.by, "id": args.id, "columns": args.columns}


def expanded(paths: Sequence[Path]) -> list[Path]:
    """Each glob as its matches, sorted by name."""
    found = []
    for path in paths:
        matches = [] if path.exists() else sorted(glob.glob(str(path), recursive=True))
        found += list(map(Path, matches)) or [path]
    return found


def read(
    args: Namespace, paths: Sequence[Path], reference: cc.Screen | None = None
) -> pd.DataFrame:
    """The rows of all the files as one table. A batch is read as its ``reference`` was."""
    return read_sheet(args, paths, reference).table


def read_each(
    args: Namespace, paths: Sequence[Path], reference: cc.Screen | None = None
) -> list[pd.DataFrame]:
    """A table for each file, in the order given."""
    return [read(args, [path], reference) for path in expanded(paths)]


def read_sheet(args: Namespace, paths: Sequence[Path], reference: cc.Screen | None = None) -> Sheet:
    """As ``read``, with the cells as they came. What was left out is added to ``args.notes``."""
    from curvecheck.cli.files.joining import joined
    from curvecheck.cli.files.reading import read_file
    from curvecheck.cli.files.roles import with_roles
    from curvecheck.cli.files.sheet import FileOptions

    layout = None if reference is None else reference.batch_layout
    labels = [args.by, args.id, *args.categories]
    if layout is not None:
        labels += [layout.by, layout.id, *layout.categories]
    separator = args.separator and args.separator.replace(r"\t", "\t")
    options = FileOptions(
        *(args.encoding, separator, args.decimal, args.header, args.sheet, args.format),
        labels=tuple(name for name in labels if isinstance(name, str)),
    )
    sheet = joined([(path, read_file(path, options)) for path in expanded(paths)])
    args.notes += sheet.notes
    return replace(sheet, table=with_roles(sheet.table, args, layout))


def read_history(args: Namespace, paths: Sequence[Path]) -> Any:
    """What ``Screen.fit`` takes: one file's table, or several files as a list of past batches."""
    tables = read_each(args, paths)
    return tables[0] if len(tables) == 1 else tables


def reference_screen(args: Namespace, **settings: Any) -> cc.Screen:
    """``--reference`` as a Screen: loaded, or else fitted with ``settings``."""
    if [path.suffix.lower() for path in args.reference] != [".json"]:
        history = read_history(args, args.reference)
        return cc.Screen.fit(history, **roles(args), **settings)
    if args.columns:
        raise OptionError("A saved screen's columns are fixed; give --columns to `curvecheck fit`.")
    return cc.Screen.load(args.reference[0])
