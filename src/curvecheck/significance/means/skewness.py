"""Whether residuals are far enough from normal to mislead a formula, and in which way."""

import numpy as np
from scipy import special

from curvecheck.core.algebra import ratio
from curvecheck.core.types import Array
from curvecheck.significance.model.term import Term
from curvecheck.significance.resampling.null_model import MOST_RESAMPLED_ROWS

# Σ skewness²/(n√d) of this size adds about half a point to a 5% error rate.
_HARMFUL_SKEW = 0.02
# Lenient, because the samples that mislead T² most are those that hide their skew.
_LEVEL = 0.05


def is_far_from_normal(term: Term) -> bool:
    """Whether the third moments are both beyond chance and large enough to matter.

    Heavy tails scatter third moments widely, so they count too.
    """
    varying, judged = term.pooled_variances > 0, term.sizes > 3
    d = int(varying.sum())
    if not d or not judged.any() or term.sizes.min() > MOST_RESAMPLED_ROWS:
        return False
    n, skewness = term.sizes[judged, None].astype(float), term.skewness[judged][:, varying]
    # A small group can miss a tail that the others show.
    shared = (n * skewness).sum(axis=0) / n.sum()
    harm = max((skewness**2 / n).sum(axis=1).max(), (shared**2).sum() / n.min())
    if harm / np.sqrt(d) < _HARMFUL_SKEW:
        return False
    z_squared = skewness**2 * (n + 1) * (n + 3) / (6 * (n - 2))
    # Correlated columns repeat one another, and skewness has heavier tails than a normal.
    repeats = np.sqrt(term.space.correlation_energy / d)
    repeats *= (1 + 18 * (n - 7).clip(0) / (n + 5) / (n + 7)).mean()
    return bool(special.chdtrc(z_squared.size / repeats, z_squared.sum() / repeats) < _LEVEL)


def name_departure(residuals: Array) -> str:
    """Skew parts the mean from the median, and heavy tails do not (Miao et al. 2006)."""
    gaps = residuals - np.median(residuals, axis=0)
    z = ratio(gaps.mean(axis=0), np.abs(gaps).mean(axis=0)) * np.sqrt(len(gaps))
    z_squared = z**2 / (np.pi / 2 * (np.pi / 2 - 1))
    chance = min(
        special.chdtrc(len(z), z_squared.sum()), len(z) * special.chdtrc(1, z_squared.max())
    )
    return "the data are skewed" if chance < _LEVEL / 2 else "the data have heavy tails or outliers"
