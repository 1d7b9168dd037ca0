"""Checks on options, with messages that name the argument and what would work."""

from collections.abc import Collection
from numbers import Integral, Real

from curvecheck.core.errors import Option, OptionError
from curvecheck.core.words import join


def check_choice(name: str, value: object, choices: Collection[str | None]) -> None:
    if not isinstance(value, str | None) or value not in choices:
        listed = join(map(repr, choices), most=20)
        raise OptionError(
            Option(name, value), f" is not known; the choices are {listed}.", option=name
        )


def check_probability(name: str, value: object) -> None:
    if not (isinstance(value, Real) and 0 < float(value) < 1):
        raise OptionError(
            f"{name} must lie strictly between 0 and 1, such as 0.05; got {value!r}.", option=name
        )


def check_count(name: str, value: object, least: int = 1) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or int(value) < least:
        raise OptionError(
            f"{name} must be a whole number of at least {least}; got {value!r}.", option=name
        )
