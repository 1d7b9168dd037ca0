"""The Screen file: JSON with a format version and a checksum, and no code.

Its keys are the fields of ``Screen`` and of the dataclasses inside it, so a change to any of
those fields needs a new ``VERSION`` and a migration here.
"""

import dataclasses
import functools
import hashlib
import json
import math
import os
import types
from collections.abc import Mapping
from pathlib import Path
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np

from curvecheck.core.files import replacing
from curvecheck.core.optional import installed_version

FORMAT, VERSION = "curvecheck-screen", 1

T = TypeVar("T")
_field_types = functools.cache(get_type_hints)


def write_screen(screen: Any, path: str | os.PathLike[str]) -> None:
    body = _encode(screen)
    header = {"format": FORMAT, "version": VERSION, "written_by": installed_version("curvecheck")}
    text = json.dumps({**header, "sha256": _checksum(body), "screen": body}, allow_nan=False)
    with replacing(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def read_screen(cls: type[T], path: str | os.PathLike[str]) -> T:
    try:
        document = json.loads(Path(path).read_bytes())
    except (ValueError, RecursionError) as error:
        raise ValueError(
            f"{path} is damaged or not a Screen file: it is not JSON ({error})."
        ) from None
    if not isinstance(document, dict) or document.get("format") != FORMAT:
        raise ValueError(f"{path} is not a Screen file: its 'format' is not {FORMAT!r}.")
    found = document.get("version")
    if isinstance(found, int) and found > VERSION:
        raise ValueError(
            f"{path} has format version {found}, newer than the version {VERSION} that this "
            "curvecheck reads. Upgrade curvecheck."
        )
    damaged = f"{path} is damaged or was edited: {{}}. Restore it, or fit the screen again."
    if found != VERSION:
        raise ValueError(damaged.replace("{}", f"its version is {found!r}"))
    try:
        if _checksum(document["screen"]) != document["sha256"]:
            raise ValueError("its checksum does not match")
        screen: T = _decode(cls, document["screen"])
    except (KeyError, TypeError, ValueError, OverflowError, RecursionError) as error:
        cause = f"{error} is missing" if isinstance(error, KeyError) else str(error)
        raise ValueError(damaged.replace("{}", cause)) from None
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


def _encode(value: Any) -> Any:
    if dataclasses.is_dataclass(value):
        return {f.name: _encode(getattr(value, f.name)) for f in dataclasses.fields(value)}
    if isinstance(value, Mapping):  # as pairs, because a column's name can be a number
        return [[key, _encode(item)] for key, item in value.items()]
    if isinstance(value, tuple):
        return [_encode(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return "Infinity" if value == math.inf else value


def _decode(kind: Any, value: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        hints = _field_types(kind)
        return kind(
            **{f.name: _decode(hints[f.name], value[f.name]) for f in dataclasses.fields(kind)}
        )
    if origin in (types.UnionType, Union):
        return value if arguments[0] is str else _decode(arguments[0], value)
    if origin is tuple:
        return tuple(_decode(arguments[0], item) for item in value)
    if origin is Mapping:
        return {key: _decode(arguments[1], item) for key, item in value}
    if kind in (int, float, bool):
        return kind(value)
    return value if kind is str else np.array(value)
