"""Checks on options, with messages that name the argument and what would work."""

from collections.abc import Collection
from numbers import Integral, Real

from curvecheck.core.words import join


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        listed = join(map(repr, choices), most=20)
        raise ValueError(f"{name}={value!r} is not known; the choices are {listed}.")


def check_probability(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise ValueError(f"{name} must lie strictly between 0 and 1, such as 0.05; got {value!r}.")


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise ValueError(f"{name} must be a whole number of at least {least}; got {value!r}.")
