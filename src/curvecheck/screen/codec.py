"""Between a screen's classes and plain JSON values, under the keys that the schema gives."""

import dataclasses
import functools
import math
import types
from collections.abc import Mapping
from typing import Any, Union, get_args, get_origin, get_type_hints

import numpy as np

from curvecheck.outliers.detectors.interface import Detector
from curvecheck.outliers.detectors.model import DETECTORS
from curvecheck.screen.schema import gate, rows

_KEYS = rows.KEYS | gate.KEYS
_DETECTOR_NAMES = {entry.detector: name for name, entry in DETECTORS.items()}


@functools.cache
def _record(cls: type) -> list[tuple[str, str, Any]]:
    """Each key, with its field's name and type."""
    keys = next(_KEYS[base] for base in cls.__mro__ if base in _KEYS).split()
    pairs = [(entry.split("=")[0], entry.split("=")[-1]) for entry in keys]
    hints = get_type_hints(cls)
    return [(key, field, hints[field]) for key, field in pairs]


def encode(value: Any) -> Any:
    if hasattr(value, "__dataclass_fields__"):
        tag: dict[str, Any] = (
            {"detector": _DETECTOR_NAMES[type(value)]} if isinstance(value, Detector) else {}
        )
        return tag | {
            key: encode(getattr(value, field)) for key, field, _ in _record(value.__class__)
        }
    if isinstance(value, Mapping):  # as pairs, because a column's name can be a number
        return [[key, encode(item)] for key, item in value.items()]
    if isinstance(value, tuple):
        return [encode(item) for item in value]
    if isinstance(value, np.ndarray | np.generic):
        value = value.tolist()
    return "Infinity" if value == math.inf else value


def decode(kind: Any, value: Any) -> Any:
    origin, arguments = get_origin(kind), get_args(kind)
    if value is None:
        return None
    if kind is Detector:
        kind = DETECTORS[value["detector"]].detector
    if dataclasses.is_dataclass(kind) and isinstance(kind, type):
        stored = [entry for entry in _record(kind) if entry[0] in value]
        return kind(**{field: decode(hint, value[key]) for key, field, hint in stored})
    if origin in (types.UnionType, Union):
        return value if arguments[0] is str else decode(arguments[0], value)
    if origin is tuple:
        return tuple(decode(arguments[0], item) for item in value)
    if origin is Mapping:
        return {key: decode(arguments[1], item) for key, item in value}
    if kind in (int, float, bool):
        return kind(value)
    return value if kind is str else np.array(value)
