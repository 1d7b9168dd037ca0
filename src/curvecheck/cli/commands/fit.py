"""``curvecheck fit``."""

from argparse import ArgumentParser, Namespace

import curvecheck as cc
from curvecheck.cli import inputs
from curvecheck.cli.arguments import Outcome, add_output, add_table_arguments

PURPOSE = "learn a screen from a sound table"


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    add_output(parser, "--out", "default: screen.json", (".json",), default="screen.json")


def run(args: Namespace) -> Outcome:
    fitted = cc.Screen.fit(inputs.read_history(args, args.files), **inputs.roles(args))
    fitted.save(args.out)
    return fitted, False
