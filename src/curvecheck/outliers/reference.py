"""What each group of a reference table teaches."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from curvecheck.core.blocks import progress, single_threaded_blas
from curvecheck.core.types import TableLike
from curvecheck.outliers.fitting import SAMPLED_ROWS, fit_model
from curvecheck.outliers.held_out import HeldOut
from curvecheck.outliers.model import Model
from curvecheck.outliers.plan import LEAST_ROWS
from curvecheck.outliers.reference_fit import held_out_scores, trimmed_lightly
from curvecheck.outliers.requirements import check_sizes, check_varies
from curvecheck.outliers.scored import Population
from curvecheck.summaries.distribution import Distribution
from curvecheck.summaries.samples import (
    GroupSample,
    profile_groups,
    sample_groups,
)
from curvecheck.tables.chunks import read_source
from curvecheck.tables.table import Layout

_GROSS_LEVEL, _MOST_GROSS = 1e-3, 0.2


@dataclass(frozen=True)
class ReferenceGroup:
    name: str
    n_rows: int
    model: Model
    held_out: HeldOut
    present: tuple[int, ...]
    """How many rows have a value, for each numeric column and then each text column."""
    distribution: Distribution
    n_broken: tuple[int, ...]
    """For each relation, how many of the distribution's rows break it."""
    n_infinite: int

    @property
    def population(self) -> Population:
        return Population(self.name, self.model, self.held_out.pvalues, self.held_out.edge)


def learn(reference: TableLike, **options: Any) -> tuple[Layout, tuple[ReferenceGroup, ...], int]:
    """The fields of a ``Screen``."""
    source = read_source(
        reference, nan_policy=None, argument="reference", read_text=True, **options
    )
    profiles, chunk_sizes = profile_groups(source)
    check_sizes(profiles, LEAST_ROWS, "reference")
    samples = sample_groups(source, profiles, chunk_sizes, SAMPLED_ROWS)
    with single_threaded_blas():
        shown = progress(samples.items(), "Fitting groups", len(samples))
        groups = tuple(_learn_group(name, sample.shuffled()) for name, sample in shown)
    return source.layout, groups, sum(chunk_sizes) - sum(group.n_rows for group in groups)


def _learn_group(name: str, sample: GroupSample) -> ReferenceGroup:
    fit = trimmed_lightly(fit_model(sample))
    score = held_out_scores(fit, sample.rows)
    finite = score[np.isfinite(score)]
    n_gross = 0
    if not len(finite):
        check_varies(fit.model, name, "reference")
    if fit.model.gaussian is not None:
        # A gross row would blunt the tail, but dropping a sound one would raise false alarms.
        top = np.sort(finite)[::-1][: max(1, int(_MOST_GROSS * len(finite)))]
        tail = fit.tail(None if fit.is_coarse else score).tail
        n_gross = int((len(finite) * tail.pvalues(top) < _GROSS_LEVEL).sum())
    plan, profile, values = fit.model.plan, sample.profile, sample.rows.values
    broken = fit.model.broken_rules(sample.rows)[:, : len(plan.relations)]
    return ReferenceGroup(
        name=name,
        n_rows=profile.n,
        model=fit.model,
        held_out=HeldOut.of(finite, n_gross),
        present=profile.filled,
        distribution=Distribution.of(
            values, sorted([*plan.measured, *(r.target for r in plan.relations)])
        ),
        n_broken=tuple(broken.sum(axis=0).tolist()),
        n_infinite=int(np.isinf(score).sum()),
    )
