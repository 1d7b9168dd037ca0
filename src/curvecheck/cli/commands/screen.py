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
    add_output(parser, "--out", "write the flagged rows, with their reasons")
    add_output(parser, "--clean-out", "write the rows that passed, as they came")


def run(args: Namespace) -> Outcome:
    from curvecheck.cli.files.screened import write_clean, write_flagged

    decision = {"alpha": args.alpha, "control": args.control}
    if args.reference is None:
        sheet = inputs.read_sheet(args, args.files)
        result = cc.find_outliers(sheet.table, model=args.model, **inputs.roles(args), **decision)
    else:
        reference = inputs.reference_screen(args)
        sheet = inputs.read_sheet(args, args.files, reference)
        result = reference.find_outliers(sheet.table, by=args.by, id=args.id, **decision)
    if args.out:
        write_flagged(sheet, result, args.out)
    if args.clean_out:
        write_clean(sheet, result, args.clean_out)
    return result, result.has_findings
