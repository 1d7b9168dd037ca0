"""Each subcommand: read the files, call the library, and say whether it found something."""

from __future__ import annotations

from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

import curvecheck as cc
from curvecheck.cli.reading import MISSING_LABELS, FileOptions, read_file
from curvecheck.cli.writing import write_table
from curvecheck.core.errors import OptionError
from curvecheck.core.words import suggestion

Outcome = tuple[Any, bool]


def screen(args: Namespace) -> Outcome:
    decision = {"alpha": args.alpha, "control": args.control}
    if args.reference is None:
        table = _read(args, args.file)
        result = cc.find_outliers(table, model=args.model, **_roles(args), **decision)
    else:
        reference = _reference(args)
        table = _read(args, args.file, reference)
        result = reference.find_outliers(table, by=args.by, id=args.id, **decision)
    if args.out:
        reasons = result.flagged.drop(columns=["position", "group"], errors="ignore")
        cells = table.iloc[result.flagged["position"]]
        reasons = reasons.set_axis(cells.index).reset_index(names="row")
        reasons.columns = [f"curvecheck_{name}" if name in cells else name for name in reasons]
        write_table(pd.concat([reasons, cells.reset_index(drop=True)], axis=1), args.out)
    return result, result.has_findings


def fit(args: Namespace) -> Outcome:
    fitted = cc.Screen.fit(_read(args, args.file), **_roles(args))
    fitted.save(args.out)
    return fitted, False


def compare(args: Namespace) -> Outcome:
    if (args.other is None) == (args.by is None):
        raise OptionError("Give two files, or one file and --by with its group column.")
    first, second = (path and _read(args, path) for path in (args.file, args.other))
    options = {name: getattr(args, name) for name in ("paired", "equal_cov", "method", "alpha")}
    result = cc.compare(first, second, nan_policy=_nan_policy(args), **_roles(args), **options)
    return result, result.pvalue <= args.alpha


def validate(args: Namespace) -> Outcome:
    reference = _reference(args)
    options = {name: getattr(args, name) for name in ("false_alarm", "tolerance", "strict_rules")}
    report = cc.validate(
        _read(args, args.file, reference), reference, by=args.by, id=args.id, **options
    )
    return report, not report.passed


def embed(args: Namespace) -> Outcome:
    table = _read(args, args.file)
    given = {name: getattr(args, name) for name in ("perplexity", "n_neighbors", "min_dist")}
    options = {name: value for name, value in given.items() if value is not None}
    z = cc.embed(
        table,
        method=args.method,
        scale=args.scale,
        nan_policy=_nan_policy(args),
        **_roles(args),
        **options,
    )
    n = z.sizes["obs"]
    quality = cc.embedding_quality(
        table,
        z,
        k=min(15, n // 2),
        labels=args.by,
        n_queries=max(500, 50_000_000 // n) if n > 7000 else None,
    )
    if args.out:
        points = pd.DataFrame(
            {args.id or "row": z["obs"], "component 1": z[:, 0], "component 2": z[:, 1]}
        )
        write_table(points.assign(**{args.by: z["group"]} if args.by else {}), args.out)
    return quality, False


def _roles(args: Namespace) -> dict[str, Any]:
    return {"by": args.by, "id": args.id, "columns": args.columns}


def _nan_policy(args: Namespace) -> Any:
    return "omit" if args.omit_missing else "raise"


def _read(args: Namespace, path: Path, reference: cc.Screen | None = None) -> pd.DataFrame:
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


def _reference(args: Namespace) -> cc.Screen:
    if args.reference.suffix.lower() != ".json":
        return cc.Screen.fit(_read(args, args.reference), **_roles(args))
    if args.columns:
        raise OptionError("A saved screen's columns are fixed; give --columns to `curvecheck fit`.")
    return cc.Screen.load(args.reference)
