"""Adding a batch to a history, and accepting a known change."""

from __future__ import annotations

import warnings
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np

from curvecheck.core.errors import TableError
from curvecheck.core.types import Name, TableLike
from curvecheck.gates.batches.reading import Opened
from curvecheck.gates.batches.roles import DATES, TEXT, Role, role_of
from curvecheck.gates.batches.summary import BatchSummary, Part, Summariser
from curvecheck.gates.examination import Examination, examine, open_batch
from curvecheck.gates.history import History
from curvecheck.gates.limits.forecast import Clock, forecast
from curvecheck.gates.reference import Reference
from curvecheck.gates.report.result import ValidationReport, validation_report
from curvecheck.gates.settings import covers, subjects
from curvecheck.summaries.distribution import Distribution, Shape

R = TypeVar("R", bound=Reference)


class BatchLeftOut(UserWarning):
    """``Screen.update`` was given a batch that fails, and did not learn from it."""


def update(reference: R, batch: TableLike, accept: Any, **options: Any) -> R:
    updated, report = updated_with(reference, batch, accept, **options)
    if not report.passed:
        warnings.warn(
            f"The batch was left out of the history. {report.summary().verdict} If that is a "
            "known change, pass its column or check under accept=.",
            BatchLeftOut,
            stacklevel=3,
        )
    return updated


def updated_with(
    reference: R, batch: TableLike, accept: Any, *, by: Any = None, id: Any = None, **options: Any
) -> tuple[R, ValidationReport]:
    """The reference with the batch in its history if it passes, and the report on it."""
    try:
        opened = open_batch(batch, reference, by, id)
        settings = reference.settings.changed(reference.roles, opened.names, **options)
        accepted = subjects("accept", accept or (), [*reference.roles, *opened.names])
        changed = replace(reference, roles=_roles_accepting(reference, opened, accepted))
        settings = replace(settings, ignore=(*settings.ignore, *accepted))
        found = examine(opened, changed if accepted else reference, settings, may_be_sample=False)
    except TableError as error:
        found = Examination.unreadable(reference, reference.settings, error)
    report = validation_report(found)
    if not report.passed:
        return replace(reference), report

    roles, (cells, _) = found.roles, opened.read(found.roles)
    for name, levels in cells.levels.items():
        roles[name] = replace(
            roles[name], n_levels=max(roles[name].n_levels, len(levels.categories))
        )
    summary = Summariser(roles, reference.by).summary(cells)
    history, clock = found.comparison.history, found.comparison.clock
    if clock is None:  # nothing says that the reference was the size of one batch
        history = History((replace(reference.baseline, n_rows=None),))
    history = _accepting(history, summary, accepted, clock or history.clock(None, None), roles)
    if found.comparison.length != 1:
        history = _with_volume(history, found.comparison.length)
    columns = [name for name in accepted if name in reference.roles]
    return replace(
        reference,
        roles=roles,
        histories=(History.of([*history.batches, summary], every=history.every),),
        time=reference.time if reference.time in roles else None,
        accepted=tuple(dict.fromkeys([*reference.accepted, *columns])),
    ), report


def _roles_accepting(
    reference: Reference, opened: Opened, accepted: tuple[Name, ...]
) -> dict[Name, Role]:
    """An accepted column may be gone, new, or of another type."""
    roles = dict(reference.roles)
    if covers(accepted, "schema"):
        accepted = (*roles, *opened.names)
    for name in roles.keys() & set(accepted) - set(opened.names):
        del roles[name]
    own = [name for name in opened.names if name in accepted and name != reference.by]
    if not own:
        return roles
    kinds, some = opened.kinds(own), opened.some_cells()
    unreadable = opened.read({name: roles[name] for name in own if name in roles})[0].unreadable
    for name in own:
        if name not in roles or name in unreadable or roles[name].kind == "empty":
            roles[name] = role_of(some[name], kinds[name])
        elif roles[name].kind != TEXT:
            roles[name] = replace(roles[name], is_key=False)
    return roles


def _accepting(
    history: History, new: BatchSummary, accepted: tuple[Name, ...], clock: Clock, roles: Any
) -> History:
    """The past as if the accepted change had always been. What cannot be moved is forgotten."""
    if not accepted:
        return history
    checks = ("missing", "point mass", "unseen levels", "rounding", "bounds", "gross outliers")
    all_columns = any(
        covers(accepted, check)
        for check in (*checks, "location", "categories", "variety", "spread")
    )
    columns = {
        name
        for part in history.batches[-1].parts.values()
        for name in part.columns
        if name in accepted
        or name not in roles
        or (covers(accepted, "freshness") if roles[name].kind == DATES else all_columns)
    }
    moves = {
        (group, name): _move(history, group, name, part.columns[name], clock)
        for group, part in new.parts.items()
        for name in columns & part.columns.keys()
        if roles[name].kind != DATES
    }

    def moved(group: str, part: Part) -> Part:
        kept = {name: column for name, column in part.columns.items() if name not in columns}
        for name in columns & part.columns.keys():
            move, shape = moves.get((group, name)), part.columns[name].shape
            if move is not None and shape is not None:
                kept[name] = Distribution(0, shape=_moved(shape, *move))
        dropped = set(part.correlated) if covers(accepted, "correlation") else columns
        is_kept = np.array([name not in dropped for name in part.correlated], bool)
        pairs = np.logical_and(*(is_kept[side] for side in np.triu_indices(len(is_kept), 1)))
        correlated = tuple(name for name in part.correlated if name not in dropped)
        return Part(part.n, kept, correlated, part.correlation[pairs])

    history = history.changed(moved)
    if covers(accepted, "duplicates"):
        history = replace(history, batches=tuple(replace(b, twins=None) for b in history.batches))
    if covers(accepted, "volume") and new.n_rows and not np.isnan(history.n_rows).all():
        now = np.log([new.n_rows])
        expected = forecast(np.log(history.n_rows)[:, None], clock, now).expected
        history = _with_volume(history, float(np.exp(now - expected)[0]))
    return history


def _move(
    history: History, group: str, name: Name, now: Distribution, clock: Clock
) -> tuple[float, float, float] | None:
    """Where the column was expected, where it is, and how much it was stretched."""
    past = history.course(group, name)
    if now.shape is None or not now.shape.width or not past.usual("width") > 0:
        return None
    middle = np.array([now.shape.middle])
    expected = forecast(past.shapes("middle")[:, None], clock, middle).expected
    return float(expected[0]), now.shape.middle, now.shape.width / past.usual("width")


def _moved(shape: Shape, origin: float, target: float, stretch: float) -> Shape:
    sizes = (shape.middle_error, shape.width, shape.width_error, shape.sd)
    middle = target + stretch * (shape.middle - origin)
    return Shape(shape.n, middle, *(stretch * size for size in sizes))


def _with_volume(history: History, factor: float) -> History:
    batches = (
        replace(batch, n_rows=batch.n_rows and max(1, round(batch.n_rows * factor)))
        for batch in history.batches
    )
    return replace(history, batches=tuple(batches))
