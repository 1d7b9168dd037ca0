"""Other packages: importing those that come with an extra, and their versions."""

import functools
import importlib
import importlib.metadata
from typing import Any


def require(module: str, extra: str) -> Any:
    """Import ``module``, or say which extra provides it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"This needs {error.name}, which comes with the '{extra}' extra: install "
            f'curvecheck[{extra}] (in a clone: pip install ".[{extra}]").',
            name=error.name,
        ) from error


@functools.cache
def installed_version(package: str) -> str:
    """Cached, because each lookup reads the disk."""
    return importlib.metadata.version(package)
