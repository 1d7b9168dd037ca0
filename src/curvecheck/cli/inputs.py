"""From a command's arguments to tables and screens. Importing this loads no heavy module."""

from __future__ import annotations

import glob
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import curvecheck as cc
from curvecheck.core.errors import OptionError

if TYPE_CHECKING:
    import pandas as pd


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
    import pandas as pd

    tables = read_each(args, paths, reference)
    return tables[0] if len(tables) == 1 else pd.concat(tables)


def read_each(
    args: Namespace, paths: Sequence[Path], reference: cc.Screen | None = None
) -> list[pd.DataFrame]:
    """A table for each file, in the order given."""
    return [_read_one(args, path, reference) for path in expanded(paths)]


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


def _read_one(args: Namespace, path: Path, reference: cc.Screen | None) -> pd.DataFrame:
    from curvecheck.cli.reading import MISSING_LABELS, FileOptions, read_file
    from curvecheck.core.words import suggestion

    labels, verbatim = [args.by, args.id, *args.categories], [args.id, *args.categories]
    if reference is not None:  # a batch is read as its reference was
        layout = reference.layout
        labels += [layout.by, layout.id, *layout.categories]
        known: list[Any] = [(layout.by, group.name) for group in reference.baselines]
        for group in reference.baselines:
            known += [(c.column, level) for c in group.levels for level in c.values]
        verbatim += [
            layout.id,
            *(name for name, level in known if str(level).lower() in MISSING_LABELS),
        ]
    separator = args.separator and args.separator.replace(r"\t", "\t")
    as_text, as_is = (tuple(n for n in given if isinstance(n, str)) for given in (labels, verbatim))
    table = read_file(
        path,
        FileOptions(
            args.encoding, separator, args.decimal, args.header, args.sheet, as_text, as_is
        ),
    )
    for name in args.categories:
        if name not in table:
            raise OptionError(
                f"--categories {name!r} is not a column. {suggestion(name, table.columns)}"
            )
    return table.astype(dict.fromkeys(args.categories, "category"))
