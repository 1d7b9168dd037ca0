"""The Screen file: JSON with a format version and a checksum, and no code."""

import hashlib
import json
import os
from pathlib import Path
from typing import Any, TypeVar

from curvecheck.core.errors import ScreenFileError
from curvecheck.core.files import replacing
from curvecheck.core.optional import installed_version
from curvecheck.screen.codec import decode, encode
from curvecheck.screen.migrations import migrated

FORMAT, VERSION = "curvecheck-screen", 2

T = TypeVar("T")


def write_screen(screen: Any, path: str | os.PathLike[str]) -> None:
    body = encode(screen)
    header = {"format": FORMAT, "version": VERSION, "written_by": installed_version("curvecheck")}
    text = json.dumps({**header, "sha256": _checksum(body), "screen": body}, allow_nan=False)
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def read_screen(cls: type[T], path: str | os.PathLike[str]) -> T:
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ScreenFileError(
            f"{path} is damaged or not a Screen file: it is not JSON ({error})."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ScreenFileError(f"{path} is not a Screen file: its 'format' is not {FORMAT!r}.")
    found = document.get("version")
    if isinstance(found, int) and found > VERSION:
        raise ScreenFileError(
            f"{path} has format version {found}, newer than the version {VERSION} that this "
            "curvecheck reads. Upgrade curvecheck."
        )
    damaged = f"{path} is damaged or was edited: {{}}. Restore it, or fit the screen again."
    if type(found) is not int or found < 1:
        raise ScreenFileError(damaged.replace("{}", f"its version is {found!r}"))
    try:
        if _checksum(document["screen"]) != document["sha256"]:
            raise ScreenFileError("its checksum does not match")
        screen: T = decode(cls, migrated(document["screen"], found))
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ScreenFileError(damaged.replace("{}", cause)) from None
    return screen


def _checksum(body: Any) -> str:
    """Of the values, not their spelling, so that reformatting the JSON does no harm."""
    return hashlib.sha256(json.dumps(_with_floats(body), sort_keys=True).encode()).hexdigest()


def _with_floats(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _with_floats(item) for key, item in value.items()}
    if isinstance(value, list):
        return [item + 0.0 if type(item) is float else _with_floats(item) for item in value]
    return value + 0.0 if isinstance(value, int | float) and not isinstance(value, bool) else value
