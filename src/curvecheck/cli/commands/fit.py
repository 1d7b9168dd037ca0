"""``curvecheck fit``."""

from argparse import ArgumentParser, Namespace

import curvecheck as cc
from curvecheck.cli import gate_options, inputs
from curvecheck.cli.arguments import Outcome, add_output, add_table_arguments

PURPOSE = "learn a screen from a sound table, or from past batches"


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    add_output(parser, "--out", "default: screen.json", (".json",), default="screen.json")
    gate_options.add_batching(parser)
    gate_options.add_settings(parser)


def run(args: Namespace) -> Outcome:
    history = inputs.read_history(args, args.files)
    options = inputs.roles(args) | gate_options.settings(args)
    fitted = cc.Screen.fit(history, time=args.time, every=args.every, batch=args.batch, **options)
    fitted.save(args.out)
    return fitted, False
