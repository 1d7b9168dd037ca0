"""Why a row stands out: the columns to blame, observed and expected in their own units."""

from collections.abc import Callable
from functools import partial
from typing import Any, NamedTuple

import numpy as np

from curvecheck.core.blocks import progress, row_blocks
from curvecheck.core.types import Array
from curvecheck.core.words import column_label, count, join, number, numbers, quote
from curvecheck.outliers.blame import find_blame
from curvecheck.outliers.levels import UNSEEN, Levels
from curvecheck.outliers.model import Model
from curvecheck.outliers.relations import Relation
from curvecheck.outliers.sparse import Sparse
from curvecheck.tables.table import Table


class Reasons(NamedTuple):
    """Each field has an entry for each row or, as input to ``fill``, one for them all."""

    kind: Any
    column: Any
    observed: Any
    expected: Any
    reason: Any

    @classmethod
    def blank(cls, n: int) -> "Reasons":
        return cls(*np.empty((len(cls._fields), n), object))

    def fill(self, rows: Array, found: "Reasons") -> None:
        for whole, part in zip(self, found, strict=True):
            whole[rows] = part


def explain(model: Model, table: Table) -> Reasons:
    """One reason for each row: an infinite cell, else a broken rule, else its highest score."""
    plan, reasons = model.plan, Reasons.blank(len(table))
    explainers: list[Callable[[Table], Reasons]] = [
        partial(_by_distance, model),
        *(partial(_by_sparse, sparse) for sparse in plan.sparse),
        *(partial(_by_level, levels) for levels in plan.levels),
        *(partial(_by_relation, relation) for relation in plan.relations),
        _infinite,
    ]
    blocks = row_blocks(len(table), len(table.columns) + 4, 2**17)
    for block in progress(blocks, "Explaining", len(blocks)):
        causes = _causes(model, table.take(block))
        for cause in np.unique(causes):
            rows = block.start + np.flatnonzero(causes == cause)
            reasons.fill(rows, explainers[cause](table.take(rows)))
    return reasons


def _causes(model: Model, table: Table) -> Array:
    """Each row's place among the explainers."""
    plan, rules = model.plan, model.broken_rules(table)
    causes = np.nan_to_num(model.part_scores(table), nan=-1).argmax(axis=1)
    if rules.size:
        of_rules = 1 + len(plan.sparse) + np.roll(np.arange(rules.shape[1]), len(plan.relations))
        causes = np.where(rules.any(axis=1), of_rules[rules.argmax(axis=1)], causes)
    return np.where(np.isinf(table.values).any(axis=1), -1, causes)


def _infinite(table: Table) -> Reasons:
    places = np.isinf(table.values).argmax(axis=1)
    names, cells = [table.columns[j] for j in places], table.values[np.arange(len(table)), places]
    texts = [f"{column_label(name)} is infinite" for name in names]
    return Reasons("infinite", names, cells, np.nan, texts)


def _by_relation(relation: Relation, table: Table) -> Reasons:
    name, formula = table.columns[relation.target], relation.formula(table.columns)
    seen, due = table.values[:, relation.target], relation.expected(table.values)
    texts = [f"breaks {formula}: {column_label(name)} {gap}" for gap in _contrasts(seen, due)]
    return Reasons("rule", name, seen, due, texts)


def _by_sparse(sparse: Sparse, table: Table) -> Reasons:
    name, cells = table.columns[sparse.position], table.values[:, sparse.position]
    mode, reach = number(sparse.mode, sparse.reach), number(sparse.reach)
    usual = f"it is mostly {mode}, and seldom more than {reach} from that"
    texts = [f"{column_label(name)} is {seen}; {usual}" for seen in numbers(cells, sparse.reach)]
    return Reasons("cell", name, cells, sparse.mode, texts)


def _by_level(levels: Levels, table: Table) -> Reasons:
    cells, codes, common, texts = levels.cells(table), levels.codes(table), levels.values[0], []
    for seen, code in zip(cells.tolist(), codes.tolist(), strict=True):
        if code != UNSEEN:
            why = f"seen in {levels.counts[code]:,} of {count(levels.n, 'row')}"
        elif len(levels.values) == 1:
            why = f"but it is constant at {quote(common)} in the reference"
        else:
            why = f"a level not among {join(map(quote, levels.values), 4)}"
        texts.append(f"{column_label(levels.column)} is {quote(seen)}, {why}")
    kinds = np.where((codes == UNSEEN) & levels.is_closed, "rule", "level")
    return Reasons(kinds, levels.column, cells, common, texts)


def _contrasts(observed: Array, expected: Array) -> list[str]:
    gap = observed - expected
    pairs = zip(numbers(observed, gap), numbers(expected, gap), strict=True)
    return [f"is {seen}, expected {due}" for seen, due in pairs]


def _by_distance(model: Model, table: Table) -> Reasons:
    assert model.gaussian is not None
    blame = find_blame(model.gaussian, model.standardise(table.values))
    names = np.array([table.columns[position] for position in model.plan.measured], object)
    labels, listed = list(map(column_label, names)), blame.columns >= 0
    seen, due = (
        np.take_along_axis(cells, blame.columns, axis=1)
        for cells in (table.values[:, model.plan.measured], model.scale.restore(blame.expected))
    )
    gaps = zip(blame.columns[listed].tolist(), _contrasts(seen[listed], due[listed]), strict=True)
    parts = np.full(listed.shape, "", object)
    parts[listed] = [f"; {labels[column]} {gap}" for column, gap in gaps]

    single = ~blame.leaves_more & ~listed[:, 1]
    shared = single & (blame.rival >= 0)
    endings = np.full(len(table), "", object)
    endings[blame.leaves_more] = "; other columns are off too"
    endings[shared | single & blame.is_ordinary_alone] = " from the other columns"
    rivals = [f"; {labels[column]} is equally to blame" for column in blame.rival[shared]]
    endings[shared] += np.array(rivals, object)
    kinds = np.where(single & (endings == ""), "cell", "combination")
    texts = [text[2:] for text in parts.sum(axis=1) + endings]
    return Reasons(kinds, names[blame.columns[:, 0]], seen[:, 0], due[:, 0], texts)
