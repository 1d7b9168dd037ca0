"""Which columns carry a difference, in the user's own units."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import special

from curvecheck.core.algebra import ratio, squared_norms
from curvecheck.core.distributions import f_tail
from curvecheck.core.multiplicity import benjamini_hochberg
from curvecheck.core.types import Array
from curvecheck.significance.means.calibration import Evidence
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.model.sandwich import Noise
from curvecheck.significance.model.term import Term, f_ratios


class Differences(NamedTuple):
    """Standardised, for each contrast and column."""

    gaps: Array
    errors: Array
    df: Array

    @classmethod
    def of(cls, term: Term, lengths: Array, effects: Array, noise: Noise) -> "Differences":
        """A pair that shows no spread of its own, as with sparse counts, takes that of all."""
        variances = np.where(noise.variances > 0, noise.variances, term.pooled_variances)
        errors = np.sqrt(variances) * lengths[:, None]
        return cls(effects[:, 0] * lengths[:, None], errors, noise.column_df()[1])

    @property
    def sizes(self) -> Array:
        return np.abs(ratio(self.gaps, self.errors)).clip(max=1e6)


def column_drivers(term: Term, evidence: Evidence, settings: Settings) -> pd.DataFrame:
    """One row for each column, strongest first; see ``MeanTestResult.drivers``."""
    d, alpha, law = len(term.columns), settings.alpha, evidence.columns
    best, clearest = _clearest_contrasts(term)
    size, df = np.sqrt(f_ratios(term.effects, term.noise.variances)), term.noise.column_df()
    if law is None:
        alone = f_tail(size**2, *df)
        adjusted = np.minimum(1, d * alone)
    else:
        adjusted = law.adjusted(size)
        alone = np.minimum(law.pointwise(size), adjusted)
    if law is None and (split := term.space.is_flat & term.space.separating).any():
        alone[split] = adjusted[split] = evidence.pvalue

    if settings.correction == "fdr":
        adjusted = benjamini_hochberg(alone)
        # Intervals for the columns that are named (Benjamini and Yekutieli 2005).
        level = alpha * max(1, int((adjusted <= alpha).sum())) / d
    else:
        level = alpha / d
    critical = -special.stdtrit(clearest.df, level / 2 / len(term.contrasts))
    if law is not None and term.q == 1:
        fdr = settings.correction == "fdr"
        critical = law.pointwise_critical(level) if fdr else law.critical(alpha)
    elif term.q > 1 and settings.correction == "fwer":
        of_pair = 2 * special.stdtr(clearest.df, -clearest.sizes) * d * len(term.contrasts)
        adjusted = np.maximum(adjusted, np.minimum(of_pair, 1))
    adjusted = evidence.gated(adjusted)

    gap, scale = clearest.gaps, term.spread / term.slope_unit
    reach = np.where(clearest.errors > 0, critical, 0) * clearest.errors
    lower, upper, named = gap - reach, gap + reach, adjusted <= alpha
    added, added_pvalue = _added_by_each(term, evidence)
    table = {"first": term.contrasts.first[best], "second": term.contrasts.second[best]}
    table = (table if term.q > 1 else {}) | {
        "difference": gap * scale,
        "lower": np.where(named, lower, lower.clip(max=0)) * scale,
        "upper": np.where(named, upper, upper.clip(0)) * scale,
        "standardized": ratio(gap, np.sqrt(term.pooled_variances)),
        "pvalue": alone,
        "pvalue_adjusted": adjusted,
        "added": added,
        "added_pvalue": added_pvalue,
    }
    order = np.lexsort((-size, ~named, ~term.space.separating))
    index = pd.Index([term.columns[j] for j in order], name="column")
    return pd.DataFrame({name: values[order] for name, values in table.items()}, index)


def _clearest_contrasts(term: Term) -> tuple[Array, Differences]:
    """For each column, the contrast that differs most surely."""
    each, rounds = np.arange(len(term.columns)), []
    for block, batch in term.each_contrast():
        found = Differences.of(term, *batch)
        # The squared normal score of t (Wallace 1959), which is far cheaper than its p-value.
        sureness = ((found.df - 0.5) * np.log1p(found.sizes**2 / found.df)).round(9)
        best = sureness.argmax(axis=0)
        rounds.append([block.start + best, *(part[best, each] for part in (sureness, *found))])
    places, sureness, *parts = np.array(rounds).swapaxes(0, 1)
    winner = sureness.argmax(axis=0)
    return places[winner, each].astype(np.intp), Differences(*(p[winner, each] for p in parts))


def _added_by_each(term: Term, evidence: Evidence) -> tuple[Array, Array]:
    """The share of T² lost without each column, and Rao's test that it adds nothing."""
    joint = evidence.formula.joint
    if joint is None or evidence.formula.is_separated:
        return np.full(len(term.columns), np.nan), np.full(len(term.columns), np.nan)
    # Leaving a column out is the same as letting the effects shift freely along it.
    shifts = term.space.whiten @ joint.whiten
    lost = ratio(squared_norms(shifts @ (term.effects @ shifts).T), squared_norms(shifts))
    total, df = float(joint.statistic), float(joint.error_df)
    lost = np.where(term.space.redundant, 0, np.minimum(lost, total))
    free = df - float(joint.rank) + 1
    f = free / term.q * lost / (df + (total - lost) / term.q)
    return lost / (total or 1), f_tail(f, float(joint.contrast_df), free)
