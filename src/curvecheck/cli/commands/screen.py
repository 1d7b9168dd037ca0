"""``curvecheck screen``."""

from argparse import ArgumentParser, Namespace

import curvecheck as cc
from curvecheck.cli import inputs
from curvecheck.cli.arguments import Outcome, add_output, add_reference, add_table_arguments

PURPOSE = "find the rows that do not belong"


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    add_reference(parser)
    parser.add_argument("--alpha", type=float, default=0.05, help="error rate (default 0.05)")
    parser.add_argument(
        "--control", choices=["fdr", "fwer", "row"], default="fdr", help="what alpha limits"
    )
    parser.add_argument(
        "--model", choices=["auto", "normal"], default="auto", help="without a reference"
    )
    add_output(parser, "--out", "write the flagged rows")


def run(args: Namespace) -> Outcome:
    import pandas as pd

    from curvecheck.cli.writing import write_table

    decision = {"alpha": args.alpha, "control": args.control}
    if args.reference is None:
        table = inputs.read(args, args.files)
        result = cc.find_outliers(table, model=args.model, **inputs.roles(args), **decision)
    else:
        reference = inputs.reference_screen(args)
        table = inputs.read(args, args.files, reference)
        result = reference.find_outliers(table, by=args.by, id=args.id, **decision)
    if args.out:
        reasons = result.flagged.drop(columns=["position", "group"], errors="ignore")
        cells = table.iloc[result.flagged["position"]]
        reasons = reasons.set_axis(cells.index).reset_index(names="row")
        reasons.columns = [f"curvecheck_{name}" if name in cells else name for name in reasons]
        write_table(pd.concat([reasons, cells.reset_index(drop=True)], axis=1), args.out)
    return result, result.has_findings
