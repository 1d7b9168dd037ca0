"""Whether skew is strong enough to mislead a test of means."""

import numpy as np
from scipy import special

from curvecheck.significance.means.groups import Groups
from curvecheck.significance.means.within_groups import WithinGroups

# Σ skewness²/(n√d) of this size adds about half a point to a 5% error rate.
_HARMFUL_SKEW = 0.02


# Lenient, because the samples that mislead T² most are those that hide their skew.
SKEW_LEVEL = 0.05


def skew_pvalue(samples: Groups, space: WithinGroups) -> float:
    """For the columns' skew being chance; 1 if it is too slight to matter at these sizes."""
    varying = samples.pooled_variances > 0
    d, judged = int(varying.sum()), samples.sizes > 3
    if not d or not judged.any():
        return 1.0
    n = samples.sizes[judged, None].astype(float)
    squared = np.array([g.shape.skewness for g in samples.groups.values()])[judged][:, varying] ** 2
    if (squared / n).sum(axis=1).max() / np.sqrt(d) < _HARMFUL_SKEW:
        return 1.0
    z_squared = squared * (n + 1) * (n + 3) / (6 * (n - 2))
    # Correlated columns repeat one another, and skewness has heavier tails than a normal.
    repeats = (
        np.sqrt(space.correlation_energy / d)
        * (1 + 18 * (n - 7).clip(0) / (n + 5) / (n + 7)).mean()
    )
    return float(special.chdtrc(z_squared.size / repeats, z_squared.sum() / repeats))
