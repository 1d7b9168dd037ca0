"""Which findings name a fault, and which are only its consequences."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from curvecheck.gates.evidence import BUDGET, Failure

_ORDER = {check: place for place, check in enumerate(BUDGET)}
_CERTAIN = ("schema", "required", "limits", "unique")


class Fault(NamedTuple):
    cause: Failure
    consequences: list[Failure]


def faults(failures: Sequence[Failure]) -> list[Fault]:
    """One for each damaged column, and one for the batch as a whole; the plainest first."""
    found: dict[Any, Fault] = {}
    for failure in sorted(failures, key=_rank):
        column, others = failure.finding.column, failure.finding.others
        subject: Any = column
        if column not in found and others != ():
            damaged = [name for name in found if others is None or name in others]
            subject = damaged[0] if damaged else column
        elif failure.check in ("duplicates", "variety") and None in found:
            subject = None if found[None].cause.check == "duplicates" else column
        if subject in found:
            found[subject].consequences.append(failure)
        else:
            found[subject] = Fault(failure, [])
    return list(found.values())


def _rank(failure: Failure) -> tuple[Any, ...]:
    finding = failure.finding
    is_certain = failure.check in _CERTAIN
    # A finding about several columns may blame a sound one, so it never leads another.
    is_indirect = finding.others != ()
    order = _ORDER[failure.check]
    is_of_column = finding.column is not None
    return not is_certain, not finding.is_cause, is_indirect, order, is_of_column, failure.pvalue
