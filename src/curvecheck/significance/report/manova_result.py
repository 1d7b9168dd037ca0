"""The result of ``manova``: a table of terms, each with a result of its own."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import field
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

from curvecheck.core.errors import CurvecheckError, OptionError
from curvecheck.core.result import Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.types import Array
from curvecheck.core.words import count, join, names, quote, suggestion
from curvecheck.drawing import style
from curvecheck.significance.report.result import MeanTestResult, stated_p

if TYPE_CHECKING:
    from matplotlib.axes import Axes


@result_class
class ManovaResult(Result):
    """Each term of a linear model, tested given the terms that do not contain it.

    ``fit["species:sex"]`` is that term's ``MeanTestResult``, with its curve, band, regions,
    drivers and plot.

    Attributes
    ----------
    terms
        By term: ``df`` (its number of contrasts), ``statistic``, ``pvalue`` and ``effect``.
        P-values are not adjusted for the number of terms.
    results
        Each term's own result, by name.
    """

    formula: str
    alpha: float
    n_rows: int
    terms: pd.DataFrame
    results: dict[str, MeanTestResult]
    _roots: dict[str, Array] = field(repr=False)
    """The eigenvalues of H (H + E)⁻¹ for each term, where they are defined."""
    _residual_df: int
    _rank: int

    def __getitem__(self, term: str) -> MeanTestResult:
        for name, result in self.results.items():
            if _factors(name) == _factors(str(term)):
                return result
        raise OptionError(f"{quote(term)} is not a term. {suggestion(term, self.results)}")

    def __iter__(self) -> Iterator[str]:
        return iter(self.results)

    def classical(self) -> pd.DataFrame:
        """Wilks', Pillai's, Hotelling and Lawley's and Roy's tests of each term, by statsmodels.

        They assume independent normal rows with one covariance, whatever the fit assumed.
        """
        from statsmodels.multivariate.multivariate_ols import multivariate_stats

        if not self._roots:
            raise CurvecheckError("These tests need independent rows, and more rows than columns.")
        tables = {
            term: multivariate_stats(roots, self._rank, self.terms["df"][term], self._residual_df)
            for term, roots in self._roots.items()
        }
        table = pd.concat(tables, names=["term", "test"]).astype(float)
        return table.set_axis(["statistic", "df1", "df2", "F", "pvalue"], axis=1)

    def _summary(self) -> Summary:
        found = [term for term, result in self.results.items() if result.pvalue <= self.alpha]
        others = [term for term in self.results if term not in found]
        first = next(iter(self.results.values()))
        means = "ranks" if first.on_ranks else "means"
        verdict = f"No evidence that the {means} depend on {' or '.join(map(quote, others))}."
        if found:
            rest = f"; no evidence for {names(others)}" if others else ""
            verdict = f"The {means} depend on {names(found)}{rest}."
        table = pd.DataFrame([_row(result) for result in self.results.values()], self.terms.index)
        cautions: dict[Any, str] = {}
        for term, result in self.results.items():
            for caution in result.cautions:
                key = (caution.columns, caution.option) if caution.option != "method" else caution
                cautions.setdefault(key, f"{term}: {caution}")
        by_method: dict[str, list[str]] = {}
        for term, result in self.results.items():
            by_method.setdefault(result.method, []).append(term)
        methods = [m if len(by_method) == 1 else f"{m} ({join(t)})" for m, t in by_method.items()]
        rows = count(self.n_rows, "row")
        rows += "" if first.n_clusters is None else f" in {count(first.n_clusters, 'cluster')}"
        method = (
            f"Method: {'; '.join(methods)}; {rows}. Each term is tested given those that do not "
            f"contain it (type II), at its own level. For its columns and curve, see "
            f"fit[{quote(next(iter(found or others)))}]."
        )
        return Summary(verdict, list(cautions.values()), {"Terms": table}, [method])

    def _full_summary(self) -> Summary:
        summary = self._summary()
        tables = dict(summary.tables)
        for term, result in self.results.items():
            tables |= {f"{term}: {title}": own for title, own in result._summary().tables.items()}
        return Summary(summary.verdict, summary.findings, tables, summary.method)

    def plot(self, ax: Axes | None = None) -> Axes:
        """A panel for each term, with the curve of its effect. Returns the first."""
        columns = min(len(self.results), 2 if len(self.results) == 4 else 3)
        rows = math.ceil(len(self.results) / columns)
        panels = style.panels(ax, len(self.results), rows, columns)
        for panel, (term, result) in zip(panels, self.results.items(), strict=True):
            result.draw_effect(panel)
            style.title(panel, f"{term} ({stated_p(result.pvalue, result.pvalue_is_bound)})")
        return panels[0]


def _factors(term: str) -> list[str]:
    return sorted(part.strip(" `") for part in term.split(":"))


def _row(result: MeanTestResult) -> dict[str, Any]:
    named = result.drivers.index[result.drivers["pvalue_adjusted"] <= result.alpha]
    return {
        "p-value": stated_p(result.pvalue, result.pvalue_is_bound)[2:].removeprefix("= "),
        "effect (sd)": float(f"{result.effect.size:.3g}")
        if np.isfinite(result.effect.size)
        else np.inf,
        "columns that differ": join(named, 3),
    }
