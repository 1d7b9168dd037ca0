"""Each pair of groups, tested on its own rows."""

from dataclasses import replace

import numpy as np
import pandas as pd

from curvecheck.core.algebra import squared_norms
from curvecheck.core.blocks import progress, single_threaded_blas
from curvecheck.core.multiplicity import holm
from curvecheck.core.types import Array
from curvecheck.significance.means.calibration import (
    BY_BOX,
    Evidence,
    doubt_of_formula,
    should_resample,
    skew_proof_tail,
)
from curvecheck.significance.means.formulas import by_formula, chance_of_split, formula_name
from curvecheck.significance.means.resampled import resample, round_count
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.model.term import Term
from curvecheck.significance.report.effect import distance_by_columns

# Holm's method divides alpha by the number of pairs, which more resamples could not resolve.
_MOST_RESAMPLED_PAIRS = 200


def compare_pairs(term: Term, evidence: Evidence, settings: Settings) -> pd.DataFrame:
    """By formula, all at once; then by resampling, for those where the formula is in doubt."""
    contrasts, parts = term.contrasts, []
    for _, (lengths, effects, noise) in term.each_contrast(own_rows=True):
        test, inverts, separated, joint = by_formula(term, effects, noise, settings)
        distance = distance_by_columns(term, effects, noise)
        if joint is not None:
            own = squared_norms(effects[:, 0] @ term.space.whiten)
            own = np.where(separated | term.is_clustered, own, joint.statistic)
            distance = np.where(inverts, own, distance)
        size = np.where(separated & evidence.is_perfect_split, np.inf, np.sqrt(distance) * lengths)
        parts.append((test.statistic, test.pvalue, test.df1, test.df2, size, inverts, separated))
    joined = map(np.concatenate, zip(*parts, strict=True))
    statistics, pvalues, df1, df2, effect, inverts, separated = joined
    methods = np.where(inverts, formula_name(term, 1, True, settings), BY_BOX).astype(object)
    sizes = np.array(list(term.groups.values()))[contrasts.cells]
    for pair in np.flatnonzero(separated).tolist():
        statistics[pair], pvalues[pair] = np.inf, chance_of_split(term, sizes[pair])
        methods[pair] = "permutation bound for a perfect split"
    if settings.equal_cov and term.own_rows is not None:
        alone = sizes.sum(axis=1) == 2
        statistics[alone], effect[alone], methods[alone] = np.nan, np.nan, "none: one row in each"

    is_bound = separated & (pvalues < 1)
    chosen = _to_resample(term, evidence, settings, sizes, inverts)
    with single_threaded_blas():
        for pair, classical, own_settings in progress(chosen, "Comparing pairs", len(chosen)):
            null = term.null_model(pair)
            if null.restricted.any():
                drawn = resample(null, own_settings, classical, None, term.residual_df)
                name = formula_name(term, 1, classical, settings)
                statistics[pair], pvalues[pair] = drawn.statistic, drawn.pvalue
                methods[pair], is_bound[pair] = f"{name}, by {drawn.description}", drawn.is_bound
        by_box = ~inverts & ~separated & (pvalues <= settings.alpha) & evidence.rejects
        by_box[[pair for pair, *_ in chosen]] = False
        for pair in (
            np.flatnonzero(by_box).tolist() if len(contrasts) <= _MOST_RESAMPLED_PAIRS else ()
        ):
            pvalues[pair] = max(pvalues[pair], skew_proof_tail(term, pair, df1[pair], df2[pair]))
    return pd.DataFrame(
        {
            "first": contrasts.first.tolist(),
            "second": contrasts.second.tolist(),
            "statistic": statistics,
            "pvalue": pvalues,
            "pvalue_adjusted": evidence.gated(holm(pvalues)),
            "effect": effect,
            "method": methods,
            "pvalue_is_bound": is_bound,
        }
    )


def _to_resample(
    term: Term, evidence: Evidence, settings: Settings, sizes: Array, inverts: Array
) -> list[tuple[int, bool, Settings]]:
    """Each such pair, whether its statistic is T², and its settings.

    By default there are none if the verdict finds no difference, as no pair can then be named.
    """
    if len(sizes) > _MOST_RESAMPLED_PAIRS or (settings.is_automatic and not evidence.rejects):
        return []
    count = settings.n_resamples
    if settings.is_automatic and count is None:
        count = round_count(30 * len(sizes) / settings.alpha)
    own = replace(settings, alpha=settings.alpha / len(sizes), n_resamples=count)
    chosen = []
    for pair, (counts, can) in enumerate(zip(sizes, inverts, strict=True)):
        doubt = doubt_of_formula(term, 1, counts, can, evidence.is_non_normal, settings)
        # A pair can have too few rows for the chosen method where all groups together do not.
        if not can and settings.method in ("parametric", "bootstrap"):
            own_settings = replace(own, method="auto")
        else:
            own_settings = own
        if counts.sum() > 2 and should_resample(term, counts, doubt, own_settings):
            chosen.append(
                (pair, can and (not doubt or settings.method == "bootstrap"), own_settings)
            )
    return chosen
