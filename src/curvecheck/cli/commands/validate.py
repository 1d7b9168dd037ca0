"""``curvecheck validate``."""

from argparse import ArgumentParser, Namespace

import curvecheck as cc
from curvecheck.cli import gate_options, inputs
from curvecheck.cli.arguments import Outcome, add_reference, add_table_arguments
from curvecheck.core.errors import OptionError

PURPOSE = "pass or fail a batch against a reference"


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    add_reference(parser, required=True)
    gate_options.add_batching(parser)
    gate_options.add_settings(parser)
    gate_options.add_report_files(parser)


def run(args: Namespace) -> Outcome:
    batching = {"time": args.time, "every": args.every, "batch": args.batch}
    if any(batching.values()) and args.reference[0].suffix.lower() == ".json":
        raise OptionError(
            "A saved screen's batches are fixed; say how to cut them when you fit it."
        )
    reference = inputs.reference_screen(args, **batching)
    batch = inputs.read(args, args.files, reference)
    report = cc.validate(batch, reference, by=args.by, id=args.id, **gate_options.settings(args))
    gate_options.write_report_files(args, report)
    return report, not report.passed
