"""Which p-values are significant, under each kind of error control."""

import numpy as np

from curvecheck.core.multiplicity import benjamini_hochberg, holm
from curvecheck.core.options import check_choice, check_probability
from curvecheck.core.types import Array


def check_decision(alpha: float, control: str) -> None:
    check_probability("alpha", alpha)
    check_choice("control", control, ("fdr", "fwer", "row"))


def decide(pvalue: Array, alpha: float, control: str) -> tuple[Array, float]:
    """Which p-values are significant, and the level below which one more would have been."""
    significant = pvalue <= alpha
    if control == "row":
        return significant, alpha
    n_tests, candidates = max(1, int((~np.isnan(pvalue)).sum())), np.flatnonzero(significant)
    adjust = holm if control == "fwer" else benjamini_hochberg
    significant[candidates] = adjust(pvalue[candidates], n_tests) <= alpha
    found = int(significant.sum())
    return significant, alpha * (
        max(found, 1) / n_tests if control == "fdr" else 1 / max(1, n_tests - found)
    )
