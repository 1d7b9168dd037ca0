"""The ``curvecheck`` command."""

import gc
import json
import os
import sys
import traceback
from argparse import Namespace
from collections.abc import Sequence
from typing import NoReturn, TextIO

from curvecheck.cli.inputs import expanded
from curvecheck.cli.parser import UNUSABLE, parse
from curvecheck.core.errors import CurvecheckError, Option, OptionError
from curvecheck.core.terminal import printable


def program() -> NoReturn:
    """The process is short, and a third of it would go on collecting garbage among the imports."""
    gc.set_threshold(200_000)
    status = main()
    gc.freeze()
    sys.exit(status)


def main(argv: Sequence[str] | None = None) -> int:
    args = parse(sys.argv[1:] if argv is None else argv)
    if hasattr(sys.stdout, "reconfigure"):  # for commands that print as they go
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        return _run(args)
    except MemoryError:
        _say("curvecheck: the input is too large for the memory that is left.", sys.stderr)
    except (ValueError, OSError, ModuleNotFoundError) as error:
        message = error.spelled(_as_flag) if isinstance(error, CurvecheckError) else str(error)
        _say(f"curvecheck: {' '.join(message.strip().splitlines())}", sys.stderr)
    except Exception:  # Python's own status for a crash, 1, would read as a finding
        traceback.print_exc()
    return UNUSABLE


def _say(text: str, stream: TextIO | None) -> None:
    """A reader that has stopped listening, as ``head`` does, changes no exit status."""
    if stream is None:
        return
    try:
        print(printable(text, stream.encoding), file=stream, flush=True)
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())  # Python flushes again at exit


def _as_flag(option: Option) -> str:
    if option.name == "nan_policy":
        return "--omit-missing"
    flag = f"--{option.name.replace('_', '-')}"
    if option.words:
        return f"under {flag}"
    return flag if option.value in (None, True) else f"{flag} {option.value!r}"


def _run(args: Namespace) -> int:
    _check_outputs(args)
    result, found = args.run(args)
    if result is None:
        return int(found)
    if args.report:
        files = ", ".join(path.name for path in args.files)
        result.to_html(args.report, title=f"curvecheck {args.command}: {files}")
    if args.json:
        fields = result.to_dict() | ({"file_notes": args.notes} if args.notes else {})
        _say(json.dumps(fields, allow_nan=False), sys.stdout)
    else:
        _say("\n  ".join([str(result), *args.notes]), sys.stdout)
    return int(found)


def _check_outputs(args: Namespace) -> None:
    """Before any work, and so that no input is overwritten."""
    taken = expanded([*getattr(args, "files", []), *(getattr(args, "reference", None) or [])])
    for option, suffixes in getattr(args, "outputs", {}).items():
        path, flag = getattr(args, option), _as_flag(Option(option))
        if path is None:
            continue
        if any(path.resolve() == other.resolve() for other in taken):
            raise OptionError(f"{flag} {path} would overwrite another file of this command.")
        if not path.parent.is_dir():
            raise OptionError(f"{flag} {path}: the folder {path.parent} does not exist.")
        if suffixes and path.suffix.lower() not in suffixes:
            raise OptionError(f"{flag} must end in {' or '.join(suffixes)}; got {path}.")
        taken.append(path)
