"""The part that each column plays in screening."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from curvecheck.core.privacy import LEAST_ROWS as LEAST_NAMED_ROWS
from curvecheck.core.types import Array, Name
from curvecheck.core.words import count, join, number
from curvecheck.outliers.columns.codes import Code, find_codes, without_codes
from curvecheck.outliers.columns.relations import Relation, find_relations
from curvecheck.outliers.columns.sparse import Sparse
from curvecheck.summaries.levels import Levels, same
from curvecheck.summaries.sampling import GroupSample

LEAST_ROWS = 10
LEAST_COMPANY, COMPANY_SHARE = 20, 0.025


@dataclass(frozen=True)
class Plan:
    """Positions refer to ``columns``, the table's numeric columns."""

    columns: tuple[Name, ...]
    measured: tuple[int, ...]
    sparse: tuple[Sparse, ...]
    levels: tuple[Levels, ...]
    relations: tuple[Relation, ...]
    unused: tuple[Name, ...]
    """Columns with too few values to learn from."""
    codes: tuple[Code, ...] = ()

    @property
    def dimensions(self) -> int:
        return max(1, len(self.measured))

    @property
    def varies(self) -> bool:
        return bool(self.measured or self.sparse or any(len(c.values) > 1 for c in self.levels))

    def broken_relations(self, values: Array) -> Array:
        """For each relation, which rows break it."""
        with np.errstate(invalid="ignore"):
            broken = [relation.misfit(values) > 1 for relation in self.relations]
        return np.array(broken, bool).reshape(len(broken), len(values))

    def roles(self, skew: Array) -> dict[Name, tuple[str, str]]:
        """Each column's role, and a detail for the reader."""
        roles: dict[Name, tuple[str, str]] = dict.fromkeys(
            self.unused, ("set aside", "too few values")
        )
        for position, g in zip(self.measured, skew, strict=True):
            detail = f"{'right' if g > 0 else 'left'} skew removed" if g else ""
            roles[self.columns[position]] = "measured", detail
        for sparse in self.sparse:
            detail = f"{number(sparse.mode)} in {1 - sparse.share:.0%} of rows"
            roles[self.columns[sparse.position]] = "measured", detail
        for levels in self.levels:
            listed = join((v if isinstance(v, str) else number(v) for v in levels.named), 3)
            if len(levels.values) == 1:
                roles[levels.column] = "constant", listed
            else:
                rare = ", some rare" if levels.singletons else ""
                roles[levels.column] = (
                    "category",
                    f"{count(len(levels.values), 'level')}{rare}{listed and ': '}{listed}",
                )
        for relation in self.relations:
            roles[self.columns[relation.target]] = "relation", relation.formula(self.columns)
        return roles


def least_company(n_rows: int) -> int:
    """So many rows that do one thing are a part of the table, and no outliers."""
    return max(LEAST_COMPANY, int(COMPANY_SHARE * n_rows))


def make_plan(sample: GroupSample, trusted: bool = True) -> Plan:
    """Of a sample in canonical order. A ``trusted`` one is a reference."""
    table, profile = sample.rows, sample.profile
    measured, two_valued, unused = [], [], []
    sparse: dict[int, Sparse] = {}
    levels: list[Levels] = []
    constants: dict[Name, dict[float, int]] = {}
    codes: list[Code] = []
    ordered = np.sort(np.where(np.isfinite(table.values), table.values, np.nan).T, axis=1)
    for position, name in enumerate(table.columns):
        values = ordered[position, : np.count_nonzero(~np.isnan(ordered[position]))]
        least, most = profile.least[position], profile.most[position]
        present = profile.present[position]
        ends = np.array([profile.at_least[position], profile.at_most[position]])
        if len(values) < LEAST_ROWS:
            unused.append(name)
        elif same(least, most):
            constants[name] = {float(values[0]): present}
        elif ends.sum() == present:
            both = {float(least): ends[0], float(most): ends[1]}
            levels.append(Levels.of_numbers(name, both, False))
            two_valued.append(position)
        elif values[0] == values[-1]:  # the few other values missed the sample
            sparse[position] = Sparse(position, values[0], 1 / len(values))
        else:
            found_codes = find_codes(position, values)
            if trusted:  # a rarer code is a gross row, like any other
                found_codes = [c for c in found_codes if c.n_rows >= least_company(len(table))]
            if found_codes:
                values = values[~np.isin(values, [code.value for code in found_codes])]
                codes += found_codes
            if len(values) < LEAST_ROWS:
                unused.append(name)
                continue
            measured.append(position)
            if found := Sparse.detect(position, values):
                sparse[position] = found
    # Beside columns that only just vary, or at zero, a column may well be constant by chance.
    rarest = [c.counts[-1] for c in levels] + [s.share * len(table) for s in sparse.values()]
    by_chance = min(rarest, default=np.inf) < LEAST_NAMED_ROWS
    for name, value in constants.items():
        levels.append(Levels.of_numbers(name, value, not by_chance and 0 not in value))
    for name, counts in zip(table.categories, profile.levels, strict=True):
        if counts.total() < LEAST_ROWS:
            unused.append(name)
        else:
            levels.append(Levels.of_text(name, counts))
    # In one table the rows that break a rule are sought; in a reference they are its exceptions.
    most_broken = max(2, len(table) // 50) if trusted else least_company(len(table)) - 1
    cells = without_codes(table, codes).values
    relations = find_relations(cells, measured, two_valued, most_broken)
    targets = {relation.target for relation in relations}
    return Plan(
        columns=table.columns,
        measured=tuple(p for p in measured if p not in targets and p not in sparse),
        sparse=tuple(found for position, found in sparse.items() if position not in targets),
        levels=tuple(levels),
        relations=tuple(relations),
        unused=tuple(unused),
        codes=tuple(codes),
    )
