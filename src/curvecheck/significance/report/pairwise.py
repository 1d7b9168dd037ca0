"""Each pair of groups, tested on its own."""

import itertools
from dataclasses import replace

import numpy as np
import pandas as pd

from curvecheck.core.blocks import progress, single_threaded_blas
from curvecheck.core.multiplicity import holm
from curvecheck.significance.means.choice_of_test import run_test
from curvecheck.significance.means.groups import Groups
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.report.effect import effect_size


def compare_pairs(samples: Groups, settings: Settings) -> pd.DataFrame:
    couples = list(itertools.combinations(samples.groups, 2))
    rows = []
    with single_threaded_blas():
        for couple in progress(couples, "Comparing pairs", len(couples)):
            pair = samples.subset(couple)
            if not pair.residual_df:
                rows.append((*couple, np.nan, 1.0, np.nan, "none: one row in each group"))
                continue
            # A pair can have too few rows for the formula where all groups together do not.
            short = pair.residual_df < len(pair.columns) and settings.method != "permutation"
            outcome = run_test(pair, replace(settings, method="auto") if short else settings, False)
            evidence, effect = outcome.evidence, effect_size(pair, outcome, settings)
            rows.append((*couple, evidence.statistic, evidence.pvalue, effect, evidence.method))
    pairs = pd.DataFrame(
        rows, columns=["first", "second", "statistic", "pvalue", "effect", "method"]
    )
    pairs.insert(4, "pvalue_adjusted", holm(pairs["pvalue"].to_numpy()))
    return pairs
