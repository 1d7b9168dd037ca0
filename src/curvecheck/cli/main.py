"""The ``curvecheck`` command."""

import gc
import json
import sys
import traceback
from argparse import Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import NoReturn

from curvecheck.cli.arguments import UNUSABLE, make_parser
from curvecheck.core.errors import CurvecheckError, Option, OptionError


def program() -> NoReturn:
    """The process is short, and a third of it would go on collecting garbage among the imports."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    args = make_parser().parse_args(argv)
    if hasattr(sys.stdout, "reconfigure"):  # a narrow console must not lose the verdict
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(args)
    except (ValueError, OSError, ModuleNotFoundError) as error:
        message = error.spelled(_as_flag) if isinstance(error, CurvecheckError) else str(error)
        print(f"curvecheck: {' '.join(message.strip().splitlines())}", file=sys.stderr)
    except Exception:  # Python's own status for a crash, 1, would read as a finding
        traceback.print_exc()
    return UNUSABLE


def _as_flag(option: Option) -> str:
    if option.name == "nan_policy":
        return "--omit-missing"
    flag = f"--{option.name.replace('_', '-')}"
    if option.words:
        return f"under {flag}"
    return flag if option.value in (None, True) else f"{flag} {option.value!r}"


def _run(args: Namespace) -> int:
    if args.command == "demo":
        from curvecheck.cli.demo import run_demo

        run_demo(args.out)
        return 0
    from curvecheck.cli import commands

    _check_outputs(args)
    result, found = getattr(commands, args.command)(args)
    if args.report:
        result.to_html(args.report, title=f"curvecheck {args.command}: {args.file.name}")
    print(json.dumps(result.to_dict(), allow_nan=False) if args.json else result)
    return int(found)


def _check_outputs(args: Namespace) -> None:
    """Before any work, and so that no input is overwritten."""
    from curvecheck.cli.writing import SUFFIXES

    given = {name: path for name, path in vars(args).items() if isinstance(path, Path)}
    for option in {"out", "report"} & given.keys():
        path = given[option]
        if any(
            path.resolve() == other.resolve() for name, other in given.items() if name != option
        ):
            raise OptionError(f"--{option} {path} would overwrite another file of this command.")
        if not path.parent.is_dir():
            raise OptionError(f"--{option} {path}: the folder {path.parent} does not exist.")
    suffixes = (".json",) if args.command == "fit" else SUFFIXES
    if "out" in given and given["out"].suffix.lower() not in suffixes:
        raise OptionError(f"--out must end in {' or '.join(suffixes)}; got {given['out']}.")
