"""``curvecheck validate``."""

from argparse import ArgumentParser, Namespace

import curvecheck as cc
from curvecheck.cli import inputs
from curvecheck.cli.arguments import Outcome, add_reference, add_table_arguments

PURPOSE = "pass or fail a batch against a reference"


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    add_reference(parser, required=True)
    parser.add_argument("--false-alarm", type=float, default=0.01, help="default 0.01")
    parser.add_argument(
        "--tolerance", type=float, default=0.1, help="smallest shift that matters, in sd"
    )
    parser.add_argument("--strict-rules", action="store_true", help="fail on any broken rule")


def run(args: Namespace) -> Outcome:
    reference = inputs.reference_screen(args)
    batch = inputs.read(args, args.files, reference)
    options = {name: getattr(args, name) for name in ("false_alarm", "tolerance", "strict_rules")}
    report = cc.validate(batch, reference, by=args.by, id=args.id, **options)
    return report, not report.passed
