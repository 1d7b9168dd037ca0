"""Whether every difference lies within a margin, by two one-sided tests (Schuirmann 1987)."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd
from scipy import special

from curvecheck.core.algebra import ratio
from curvecheck.core.errors import Option, OptionError
from curvecheck.core.types import Array
from curvecheck.core.words import quote, suggestion
from curvecheck.significance.means.calibration import Evidence
from curvecheck.significance.means.settings import Settings
from curvecheck.significance.model.term import Term
from curvecheck.significance.report.drivers import Differences


def equivalence_table(term: Term, evidence: Evidence, settings: Settings) -> pd.DataFrame:
    """One row for each column that has a margin, for the pair that is least surely within it.

    Every test must pass, so none is adjusted for their number (Berger 1982).
    """
    margins, margin_variance = _margins(term, settings.margin)
    judged, rounds = np.flatnonzero(~np.isnan(margins)), []
    widening = 1.0
    for block, batch in term.each_contrast():
        gaps, errors, df = Differences.of(term, *batch)
        errors = np.sqrt(errors**2 + margin_variance)
        critical = -special.stdtrit(df, settings.alpha)
        if evidence.columns is not None and term.q == 1:
            resampled = evidence.columns.pointwise_critical(min(2 * settings.alpha, 0.5))
            widening = np.maximum(1, resampled / critical)
        errors = errors * widening
        room = np.where(np.abs(gaps) == margins, 0, margins - np.abs(gaps))
        pvalues = special.stdtr(df, -ratio(room, errors))
        worst = np.nan_to_num(pvalues).argmax(axis=0)[judged]
        chosen = (part[worst, judged] for part in (pvalues, gaps, critical * errors))
        rounds.append([block.start + worst, *chosen])
    stacked = np.array(rounds).swapaxes(0, 1)
    places, pvalues, gaps, reach = stacked[:, stacked[1].argmax(axis=0), np.arange(len(judged))]
    pair, scale = term.contrasts.take(places.astype(np.intp)), term.spread[judged]
    table = ({"first": pair.first, "second": pair.second} if term.q > 1 else {}) | {
        "difference": gaps * scale,
        "lower": (gaps - reach) * scale,
        "upper": (gaps + reach) * scale,
        "margin": margins[judged] * scale,
        "pvalue": pvalues,
    }
    index = pd.Index([term.columns[j] for j in judged], name="column")
    return pd.DataFrame(table, index).sort_values("pvalue", ascending=False, kind="stable")


def _margins(term: Term, given: Any) -> tuple[Array, Array | float]:
    """Standardised, and NaN for a column without one; and their variance, if they are estimates."""
    if not isinstance(given, Mapping | pd.Series):
        margins = _positive(given) * np.sqrt(term.pooled_variances)
        # A column that is one constant throughout is within any margin.
        is_constant = (term.pooled_variances == 0) & ~term.effects.any(axis=0)
        return np.where(is_constant, 1, margins), margins**2 / (2 * term.residual_df)
    places, margins = (
        {name: j for j, name in enumerate(term.columns)},
        np.full(len(term.columns), np.nan),
    )
    if not len(given):
        raise OptionError(Option("margin"), " names no column.", option="margin")
    for name, margin in given.items():
        if name not in places:
            hint = f" names {quote(name)}, which is not compared. {suggestion(name, places)}"
            raise OptionError(Option("margin"), hint, column=name, option="margin")
        margins[places[name]] = _positive(margin)
    return margins / term.spread, 0


def _positive(margin: Any) -> float:
    is_number = isinstance(margin, int | float | np.number) and not isinstance(margin, bool)
    if not is_number or not 0 < margin < np.inf:
        raise OptionError(
            Option("margin"),
            " takes a positive number of standard deviations, or a positive number in its own "
            f"units for each named column; got {margin!r}.",
            option="margin",
        )
    return float(margin)
