"""Each pair of groups, tested on its own rows."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from curvecheck.core.algebra import squared_norms
from curvecheck.core.blocks import progress, single_threaded_blas
from curvecheck.core.multiplicity import holm
from curvecheck.core.types import Array
from curvecheck.significance.means.calibration import (
    BY_BOX,
    BY_SPLIT,
    Evidence,
    doubt_of_formula,
    keeps_t_squared,
    should_resample,
    skew_proof_tail,
)
from curvecheck.significance.means.parametric_tests import by_formula, chance_of_split, formula_name
from curvecheck.significance.means.resampled_tests import resample, round_count
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.model.term import Term
from curvecheck.significance.report.effect import distance_by_columns

# Holm's method divides alpha by the number of pairs, which more resamples could not resolve.
_MOST_RESAMPLED_PAIRS = 200


def compare_pairs(term: Term, evidence: Evidence, settings: Settings) -> pd.DataFrame:
    """By formula, all at once; then again on their rows, where the formula is in doubt.

    By default that is skipped if the verdict finds no difference, as no pair can then be named.
    """
    sizes = np.array(list(term.groups.values()))[term.contrasts.cells]
    found = _by_formula(term, sizes, evidence, settings)
    if len(sizes) <= _MOST_RESAMPLED_PAIRS and (evidence.rejects or not settings.is_automatic):
        count = settings.n_resamples
        if settings.is_automatic and count is None:
            count = round_count(30 * len(sizes) / settings.alpha)
        own = replace(settings, alpha=settings.alpha / len(sizes), n_resamples=count)
        with single_threaded_blas():
            for pair in progress(range(len(sizes)), "Comparing pairs", len(sizes)):
                first_look = {name: values[pair] for name, values in found.items()}
                again = _on_rows(term, pair, sizes[pair], first_look, evidence, own)
                for name, value in again.items():
                    found[name][pair] = value
    return pd.DataFrame(
        {
            "first": term.contrasts.first.tolist(),
            "second": term.contrasts.second.tolist(),
            "statistic": found["statistic"],
            "pvalue": found["pvalue"],
            "pvalue_adjusted": evidence.gated(holm(found["pvalue"])),
            "effect": found["effect"],
            "method": found["method"],
            "pvalue_is_bound": found["is_bound"],
        }
    )


def _by_formula(
    term: Term, sizes: Array, evidence: Evidence, settings: Settings
) -> dict[str, Array]:
    parts = []
    for _, (lengths, effects, noise) in term.each_contrast(own_rows=True):
        test, inverts, separated, joint = by_formula(term, effects, noise, settings)
        distance = distance_by_columns(term, effects, noise)
        if joint is not None:
            pooled = squared_norms(effects[:, 0] @ term.space.whiten)
            mahalanobis = np.where(separated | term.is_clustered, pooled, joint.statistic)
            distance = np.where(inverts, mahalanobis, distance)
        size = np.where(separated & evidence.is_perfect_split, np.inf, np.sqrt(distance) * lengths)
        tested = test._asdict() | {"pvalue": test.pvalue}
        parts.append(tested | {"effect": size, "inverts": inverts, "separated": separated})
    found = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    names = np.array([BY_BOX, formula_name(term, 1, True, settings)], object)
    found["method"] = names[found["inverts"].astype(int)]
    for pair in np.flatnonzero(found["separated"]):
        found["pvalue"][pair] = chance_of_split(term, sizes[pair])
        found["statistic"][pair], found["method"][pair] = np.inf, BY_SPLIT
    found["is_bound"] = found["separated"] & (found["pvalue"] < 1)
    if term.own_rows is not None:
        alone = sizes.sum(axis=1) == 2
        found["statistic"][alone] = found["effect"][alone] = np.nan
        found["pvalue"][alone], found["method"][alone] = 1, "none: one row in each group"
    return found


def _on_rows(
    term: Term,
    pair: int,
    sizes: Array,
    found: dict[str, Any],
    evidence: Evidence,
    settings: Settings,
) -> dict[str, Any]:
    """What changes of a pair's result by formula."""
    inverts = bool(found["inverts"])
    if not inverts and settings.method in ("parametric", "bootstrap"):
        # A pair can have too few rows for the chosen method where all groups together do not.
        settings = replace(settings, method="auto")
    doubt = doubt_of_formula(term, 1, sizes, inverts, evidence.is_non_normal, settings)
    if sizes.sum() == 2 or not should_resample(term, sizes, doubt, settings):
        if found["method"] != BY_BOX:
            return {}
        guard = skew_proof_tail(term, pair, found["df1"], found["df2"])
        return {"pvalue": max(found["pvalue"], guard)}
    null, classical = term.null_model(pair), keeps_t_squared(inverts, doubt, settings)
    if not null.restricted.any():
        return {}
    drawn = resample(null, settings, classical, None, term.residual_df)
    return {
        "statistic": drawn.statistic,
        "pvalue": drawn.pvalue,
        "is_bound": drawn.is_bound,
        "method": f"{formula_name(term, 1, classical, settings)}, by {drawn.description}",
    }
