"""The command line's parser, built from the files in ``commands``."""

import argparse
import importlib
import pkgutil
from collections.abc import Sequence
from typing import NoReturn

from curvecheck.cli import commands
from curvecheck.core.optional import installed_version

UNUSABLE = 2
_EXIT_STATUS = "Exit status: 0 for nothing found, 1 for a finding, 2 for unusable input."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(UNUSABLE, f"{self.prog}: {message} (see {self.prog} --help)\n")


def parse(argv: Sequence[str]) -> argparse.Namespace:
    parser = _Parser(
        prog="curvecheck", description="Statistical checks of tables.", epilog=_EXIT_STATUS
    )
    parser.add_argument("--version", action="version", version=installed_version("curvecheck"))
    choices = parser.add_subparsers(dest="command", required=True)
    for _, name, _ in pkgutil.iter_modules(commands.__path__):
        command = importlib.import_module(f"{commands.__name__}.{name}")
        description = f"{command.PURPOSE.capitalize()}."
        own = choices.add_parser(
            name, help=command.PURPOSE, description=description, epilog=_EXIT_STATUS
        )
        own.set_defaults(command=name, run=command.run, notes=[])
        command.add_arguments(own)
    if argv and argv[0] in choices.choices:  # so that options may stand between the files
        return choices.choices[argv[0]].parse_intermixed_args(argv[1:])
    return parser.parse_args(argv)
