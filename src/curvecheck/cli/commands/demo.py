"""``curvecheck demo``."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from curvecheck.cli.arguments import Outcome

PURPOSE = "run the Swiss bank notes example"


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--out", type=Path, default=Path(), help="folder for the figure and report")


def run(args: Namespace) -> Outcome:
    from curvecheck.cli.demo import run_demo

    run_demo(args.out)
    return None, False
