"""``curvecheck update``."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path

import curvecheck as cc
from curvecheck.cli import gate_options, inputs
from curvecheck.cli.arguments import Outcome, add_column, add_table_arguments
from curvecheck.core.errors import OptionError

PURPOSE = "validate a batch, and add it to a screen's history if it passes"


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument(
        "--reference",
        type=Path,
        action="append",
        required=True,
        metavar="FILE",
        help="the saved screen",
    )
    parser.add_argument("--out", type=Path, metavar="FILE", help="default: replace the screen")
    purpose = "columns or checks whose change is the new normal"
    add_column(parser, "--accept", purpose, nargs="+", action="extend")
    gate_options.add_settings(parser)
    gate_options.add_report_files(parser)


def run(args: Namespace) -> Outcome:
    from curvecheck.gates.updating import updated_with

    out = args.out or args.reference[0]
    if [path.suffix.lower() for path in (*args.reference, out)] != [".json", ".json"]:
        raise OptionError("--reference and --out must each be one .json screen; fit makes one.")
    screen: cc.Screen = inputs.reference_screen(args)
    batch = inputs.read(args, args.files, screen)
    options = {"by": args.by, "id": args.id, **gate_options.settings(args)}
    screen, report = updated_with(screen, batch, args.accept, **options)
    if report.passed:
        screen.save(out)
        outcome = f"Added to the history in {out}, which now has {screen.n_batches} batches."
    else:
        outcome = "Left out of the history. To make a known change the new normal, use --accept."
    report = replace(report, notes=(*report.notes, outcome))
    gate_options.write_report_files(args, report)
    return report, not report.passed
