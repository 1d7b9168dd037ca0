"""Why a row stands out: the columns to blame, observed and expected in their own units."""

from typing import Any, NamedTuple

import numpy as np
from scipy import special

from curvecheck.core.blocks import progress, row_blocks
from curvecheck.core.types import Array, Name
from curvecheck.core.words import column_label, count, join, number, numbers, quote
from curvecheck.outliers.levels import UNSEEN, Levels
from curvecheck.outliers.model import Model
from curvecheck.tables.table import Table

_MOST_BLAMED = 3
_ORDINARY = 0.01
_ORDINARY_ALONE = 2.5
# A rival column is as much to blame when the data favour the first by less than about 7 to 1.
_EQUAL_GAP, _EQUAL_SHARE = 4.0, 0.02


class Reason(NamedTuple):
    kind: str
    column: Name | None
    observed: Any
    expected: Any
    reason: str


def explain(model: Model, table: Table) -> list[Reason]:
    """One reason for each row: an infinite cell, else a broken rule, else its highest score."""
    blocks = row_blocks(len(table), len(table.columns) + 4, 2**17)
    shown = progress(blocks, "Explaining", len(blocks))
    return [reason for rows in shown for reason in _explain_block(model, table.take(rows))]


def _explain_block(model: Model, table: Table) -> list[Reason]:
    plan = model.plan
    rules, infinite = model.broken_rules(table), np.isinf(table.values)
    source = np.nan_to_num(model.part_scores(table), nan=-1).argmax(axis=1)
    first_level = 1 + len(plan.sparse)
    first_relation = first_level + len(plan.levels)
    if rules.size:
        rule_sources = np.append(
            first_relation + np.arange(len(plan.relations)),
            first_level + np.arange(len(plan.levels)),
        )
        source = np.where(rules.any(axis=1), rule_sources[rules.argmax(axis=1)], source)
    source[infinite.any(axis=1)] = -1

    reasons: dict[int, Reason] = {}
    for place in np.unique(source):
        rows = np.flatnonzero(source == place)
        part = table.take(rows)
        if place < 0:
            found = _infinite(part)
        elif place == 0:
            found = _by_distance(model, part.values)
        elif place < first_level:
            found = _by_sparse(model, place - 1, part.values)
        elif place < first_relation:
            found = _by_level(plan.levels[place - first_level], part)
        else:
            found = _by_relation(model, place - first_relation, part.values)
        reasons.update(zip(rows.tolist(), found, strict=True))
    return [reasons[row] for row in range(len(table))]


def _infinite(table: Table) -> list[Reason]:
    cells = zip(table.values, np.isinf(table.values).argmax(axis=1), strict=True)
    return [
        Reason(
            "infinite",
            table.columns[j],
            row[j],
            np.nan,
            f"{column_label(table.columns[j])} is infinite",
        )
        for row, j in cells
    ]


def _by_relation(model: Model, place: int, values: Array) -> list[Reason]:
    relation, columns = model.plan.relations[place], model.plan.columns
    name, formula = columns[relation.target], relation.formula(columns)
    seen, due = values[:, relation.target], relation.expected(values)
    return [
        Reason("rule", name, x, e, f"breaks {formula}: {column_label(name)} {contrast}")
        for x, e, contrast in zip(seen.tolist(), due.tolist(), _contrasts(seen, due), strict=True)
    ]


def _by_sparse(model: Model, place: int, values: Array) -> list[Reason]:
    sparse = model.plan.sparse[place]
    name = model.plan.columns[sparse.position]
    mode, reach = number(sparse.mode, sparse.reach), number(sparse.reach)
    usual = f"it is mostly {mode}, and seldom more than {reach} from that"
    cells = values[:, sparse.position]
    return [
        Reason("cell", name, seen, sparse.mode, f"{column_label(name)} is {text}; {usual}")
        for seen, text in zip(cells.tolist(), numbers(cells, sparse.reach), strict=True)
    ]


def _by_level(levels: Levels, table: Table) -> list[Reason]:
    common, reasons = levels.values[0], []
    for seen, code in zip(levels.cells(table).tolist(), levels.codes(table).tolist(), strict=True):
        if code != UNSEEN:
            why = f"seen in {levels.counts[code]:,} of {count(levels.n, 'row')}"
        elif len(levels.values) == 1:
            why = f"but it is constant at {quote(common)} in the reference"
        else:
            why = f"a level not among {join(map(quote, levels.values), 4)}"
        kind = "rule" if code == UNSEEN and levels.is_closed else "level"
        reasons.append(
            Reason(
                kind,
                levels.column,
                seen,
                common,
                f"{column_label(levels.column)} is {quote(seen)}, {why}",
            )
        )
    return reasons


def _contrasts(observed: Array, expected: Array) -> list[str]:
    gap = observed - expected
    pairs = zip(numbers(observed, gap), numbers(expected, gap), strict=True)
    return [f"is {seen}, expected {due}" for seen, due in pairs]


def _by_distance(model: Model, values: Array) -> list[Reason]:
    """Leave out the cell that lowers the distance most, until the rest of the row is ordinary."""
    gaussian = model.gaussian
    assert gaussian is not None
    z = model.standardise(values)
    each, rest = np.arange(len(z)), z.copy()
    blamed = np.full((len(z), _MOST_BLAMED), -1)
    odd = np.ones(len(z), bool)
    limits = special.chdtri(np.maximum(np.arange(z.shape[1] + 1), 1), _ORDINARY) * gaussian.scale
    for step in range(min(_MOST_BLAMED, z.shape[1])):
        rows = each[odd]
        missing = np.isnan(rest[rows])
        whole, gaps = gaussian.decompose(gaussian.completed(rest[rows]), missing)
        worst = np.where(missing, -1, gaps).argmax(axis=1)
        drop = gaps[np.arange(len(rows)), worst]
        if step == 0:
            gaps[each, worst] = -np.inf
            rival = gaps.argmax(axis=1)
            close = (drop - gaps[each, rival] < _EQUAL_GAP + _EQUAL_SHARE * drop) & (
                drop > 2 * _EQUAL_GAP
            )
            weight = gaussian.precision
            close &= weight[worst, rival] ** 2 > 0.25 * weight[worst, worst] * weight[rival, rival]
        blamed[rows, step], rest[rows, worst] = worst, np.nan
        left = z.shape[1] - missing.sum(axis=1) - 1
        odd[rows] = (whole - drop > limits[left]) & (left > 0)
    expected = model.scale.restore(gaussian.center + gaussian.completed(rest))
    alone = np.abs(z - gaussian.center)[each, blamed[:, 0]] / np.sqrt(
        gaussian.variances[blamed[:, 0]]
    )

    names = [model.plan.columns[position] for position in model.plan.measured]
    labels, listed = [column_label(name) for name in names], blamed >= 0
    seen, due = (
        np.take_along_axis(v, blamed, axis=1) for v in (values[:, model.plan.measured], expected)
    )
    contrasts = zip(blamed[listed].tolist(), _contrasts(seen[listed], due[listed]), strict=True)
    parts = np.full(blamed.shape, "", object)
    parts[listed] = [f"; {labels[column]} {contrast}" for column, contrast in contrasts]

    single = ~odd & ~listed[:, 1]
    endings = np.full(len(z), "", object)
    endings[odd] = "; other columns are off too"
    endings[single & (close | (alone < _ORDINARY_ALONE))] = " from the other columns"
    endings[single & close] += np.array(
        [f"; {labels[j]} is equally to blame" for j in rival[single & close]], object
    )
    kinds = np.where(single & (endings == ""), "cell", "combination").tolist()
    texts = [text[2:] for text in parts.sum(axis=1) + endings]
    first = [names[column] for column in blamed[:, 0].tolist()]
    return list(map(Reason, kinds, first, seen[:, 0].tolist(), due[:, 0].tolist(), texts))
