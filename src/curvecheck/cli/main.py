"""The ``curvecheck`` command."""

import argparse
from collections.abc import Sequence
from pathlib import Path


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(prog="curvecheck")
    commands = parser.add_subparsers(dest="command", required=True)
    demo = commands.add_parser("demo", help="run the Swiss bank notes example")
    demo.add_argument("--out", type=Path, default=Path(), help="folder for the figure")
    arguments = parser.parse_args(argv)
    from curvecheck.cli.demo import run_demo

    run_demo(arguments.out)
    return 0
