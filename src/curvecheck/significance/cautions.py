"""Assumptions of a test of means that the data put in doubt."""

import numpy as np
from scipy import special

from curvecheck.core.words import names, p_equals, percent
from curvecheck.significance.box_m import box_chi2
from curvecheck.significance.samples import Samples
from curvecheck.significance.space import Space

# Σ skewness²/(n√d) of this size adds about half a point to a 5% error rate.
_HARMFUL_SKEW = 0.02
# Lenient, because the samples that mislead T² most are those that hide their skew.
_SKEW_LEVEL = 0.05
_DOUBT_LEVEL = 1e-3
_HARMFUL_CORRELATION = 0.05


def skew_matters(samples: Samples, space: Space) -> bool:
    """Whether columns are skewed beyond chance, and by enough to matter at these sizes."""
    varying = samples.pooled_variances > 0
    d, judged = int(varying.sum()), samples.sizes > 3
    if not d or not judged.any():
        return False
    n = samples.sizes[judged, None].astype(float)
    squared = np.array([g.shape.skewness for g in samples.groups.values()])[judged][:, varying] ** 2
    if (squared / n).sum(axis=1).max() / np.sqrt(d) < _HARMFUL_SKEW:
        return False
    z_squared = squared * (n + 1) * (n + 3) / (6 * (n - 2))
    # Correlated columns repeat one another, and skewness has heavier tails than a normal.
    repeats = (
        np.sqrt(space.correlation_energy / d)
        * (1 + 18 * (n - 7).clip(0) / (n + 5) / (n + 7)).mean()
    )
    overall = special.chdtrc(z_squared.size / repeats, z_squared.sum() / repeats)
    return bool(overall < _SKEW_LEVEL)


def serial_dependence(samples: Samples, space: Space, alpha: float) -> str | None:
    """Von Neumann's ratio in the rows' own order, for all columns together and for each."""
    shapes = [group.shape for group in samples.groups.values() if group.n >= 3]
    squares = np.sum([shape.moments.squares for shape in shapes], axis=0)
    n = sum(shape.moments.n for shape in shapes)
    if n < 12 or not squares.any():
        return None
    varying = np.flatnonzero(squares)
    lag = 1 - np.sum([shape.steps for shape in shapes], axis=0)[varying] / (2 * squares[varying])
    overall = lag.mean() * len(lag) * np.sqrt(n / space.correlation_energy)
    together = special.ndtr(-overall) < _DOUBT_LEVEL and lag.mean() > _HARMFUL_CORRELATION
    alone = (special.ndtr(-lag * np.sqrt(n)) < _DOUBT_LEVEL / len(lag)) & (
        lag > _HARMFUL_CORRELATION
    )
    if not together and not alone.any():
        return None
    affected = np.ones(len(lag), bool) if together and lag.mean() > lag.max() / 2 else alone
    if not affected.any():
        affected = lag >= np.median(lag)
    r = min(float(lag[affected].mean()), 0.99)
    inflation = (1 + r) / (1 - r)
    q = max(1, space.rank) * max(1, len(samples.sizes) - 1)
    overall_inflation = 1 + (inflation - 1) * affected.mean()
    true_level = special.chdtrc(q, special.chdtri(q, alpha) / overall_inflation)
    where = (
        "" if affected.all() else f" in {names([samples.columns[j] for j in varying[affected]], 3)}"
    )
    return (
        f"Rows are not independent in the order given: the lag-1 correlation is {r:.2f}{where}. "
        f"If that is time order, {n:,} rows carry the information of about {n / inflation:,.0f}, "
        f"and a {percent(alpha)} test rejects a true null about {true_level:.0%} of the time. "
        "Average or thin the rows first. If they were only sorted, ignore this."
    )


def unequal_covariances(samples: Samples, space: Space) -> str | None:
    if samples.is_wide or not space.rank or samples.sizes.min() <= space.rank:
        return None
    whitened = space.whiten.T @ samples.covariances @ space.whiten
    statistic, df = box_chi2(whitened, samples.sizes)
    if (pvalue := float(special.chdtrc(df, statistic))) >= _DOUBT_LEVEL:
        return None
    return (
        f"Equal covariances are doubtful (Box's M, {p_equals(pvalue)}); "
        "the default, equal_cov=False, does not assume them."
    )
