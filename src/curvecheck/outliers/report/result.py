"""The result of screening, and what it prints."""

from __future__ import annotations

from collections import Counter
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import pandas as pd
import xarray as xr

from curvecheck.core.plain import to_plain
from curvecheck.core.result import Result, result_class
from curvecheck.core.summary import Summary
from curvecheck.core.words import column_label, count, join, names, percent, quote
from curvecheck.outliers.report.plot import plot_outliers
from curvecheck.outliers.report.plot_data import PlotData
from curvecheck.outliers.report.subgroup import Subgroup as Subgroup

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_PRINTED = 10
_OUTSIDE_ALPHA = ["rule", "code", "text", "infinite"]
_LEAST_REPEATS = 5
_PROMISES = {
    "fdr": "the expected share of false flags is about {} at most",
    "fwer": "the chance of any false flag is about {} at most",
    "row": "about {} of sound rows are flagged",
}


@result_class
class OutlierResult(Result):
    """Which rows do not belong, and why.

    Attributes
    ----------
    rows
        Over ``obs``, in input order: ``pvalue`` (unadjusted); ``score``, which is that p-value on
        the scale of a squared Mahalanobis distance; ``outlier``; and ``subgroup``, which is 0 for
        the main population, then 1, 2, … as in ``subgroups``. Unscored rows have a NaN p-value.
    flagged
        By row label, worst first: ``kind``, ``pvalue``, ``column``, ``observed``, ``expected``,
        ``reason``, the row's ``position`` and, with ``by``, its ``group``. Kinds are ``"cell"``,
        ``"combination"`` and ``"level"``; and, whatever ``alpha``, ``"rule"``, ``"code"``,
        ``"text"`` and ``"infinite"``. For a ``Screen``, ``extrapolated`` marks p-values from
        beyond the reference's scores.
    by_column
        How many flags name each column first, most first.
    highest
        The same for the five highest-scoring rows that are not flagged.
    subgroups
        Far clusters. Their rows are screened among themselves.
    unscored
        Labels of rows with no usable cell or no group.
    plan
        Each column's role.
    """

    rows: xr.Dataset
    flagged: pd.DataFrame
    highest: pd.DataFrame
    by_column: pd.Series
    subgroups: list[Subgroup]
    unscored: pd.Index
    plan: pd.DataFrame
    method: str
    alpha: float
    control: str
    _picture: PlotData

    @property
    def has_findings(self) -> bool:
        """Whether there is a flagged row, a subgroup or a row that was not scored."""
        return bool(len(self.flagged) or self.subgroups or len(self.unscored))

    def _verdict(self) -> str:
        n, found = self.rows.sizes["obs"] - len(self.unscored), len(self.flagged)
        verdict = (
            f"{found:,} of {count(n, 'row')} flagged"
            if found
            else f"None of {count(n, 'row')} flagged"
        )
        if self.subgroups:
            verdict += ", but the table holds more than one population"
        return verdict + (
            f"; {len(self.unscored):,} more could not be scored." if len(self.unscored) else "."
        )

    def _summary(self, most: int = _MOST_PRINTED) -> Summary:
        findings = [
            f"A subgroup of {subgroup.size:,} rows ({', '.join(map(quote, subgroup.rows[:3]))}, …)"
            f"{'' if subgroup.group is None else ' in ' + quote(subgroup.group)} stands apart: "
            f"{subgroup.description}."
            for subgroup in self.subgroups[:most]
        ]
        if findings:
            findings.append(
                "The rows of a subgroup were screened among themselves. If a column names the "
                "populations, pass it as by=."
            )
        findings += self._repeated_values()
        if len(self.flagged) > most and len(self.by_column) > 1:
            counts = (f"{quote(name)} {n:,}" for name, n in self.by_column.items())
            findings.append(f"Flags by column: {join(counts)}.")
        if len(self.unscored):
            findings.append(
                f"Unscored, with no usable cell or no group: rows {names(self.unscored)}."
            )
        tables = {}
        if len(self.flagged):
            # One row stands for each code, which has a finding of its own.
            is_repeat = (self.flagged["kind"] == "code") & self.flagged["reason"].duplicated()
            shown = self.flagged[~is_repeat.to_numpy()][:most]
            title = "Flagged rows" if len(shown) == len(self.flagged) else "Worst flagged rows"
            tables[title] = _brief(shown)
        if len(self.highest):
            tables["Highest scores not flagged"] = _brief(self.highest[: 3 if tables else 5])
        method = [
            f"Model: {self.method}.",
            f"Error control: {_PROMISES[self.control].format(percent(self.alpha))}, if sound rows "
            + (
                "are like the reference's."
                if "extrapolated" in self.flagged
                else "follow the tail fitted to this table."
            ),
        ]
        if self.flagged["kind"].isin(_OUTSIDE_ALPHA).any():
            method[-1] += " Broken rules and cells that are no measurement are outside that rate."
        if extrapolated := int(self.flagged.get("extrapolated", pd.Series()).sum()):
            method.append(
                f"Flags with a p-value extrapolated beyond the reference: {extrapolated:,}."
            )
        special = self.plan[self.plan["role"].isin(["relation", "constant", "category"])]
        details = (
            row["detail"] if row["role"] == "relation" else f"{name} ({row['role']})"
            for name, row in special.iterrows()
        )
        if len(special):
            method.append(f"Also checked: {join(dict.fromkeys(details))}.")
        return Summary(self._verdict(), findings, tables, method)

    def _repeated_values(self) -> list[str]:
        """One value behind many flags is one fault."""
        cells = self.flagged[self.flagged["kind"].isin(["code", "cell", "text"])]
        repeats = Counter(zip(cells["column"], cells["observed"], cells["kind"], strict=True))
        return [
            f"{column_label(column)} is {quote(value) if kind == 'text' else f'{value:.12g}'} in "
            f"{count(n, 'flagged row')}"
            + (", which looks like a code for a missing value." if kind == "code" else ".")
            for (column, value, kind), n in repeats.most_common(3)
            if n >= _LEAST_REPEATS or kind == "code"
        ]

    def to_dict(self) -> dict[str, Any]:
        """Every public field as plain JSON values, with the ``verdict`` sentence."""
        return {**super().to_dict(), "by_column": to_plain(self.by_column.to_dict())}

    def _full_summary(self) -> Summary:
        summary = self._summary(most=500)
        return replace(summary, tables={**summary.tables, "Columns": self.plan[:200]})

    def plot(self, ax: Axes | None = None) -> Axes:
        """Flagged curves against the bulk and its envelope, beside the scores and the cut-off."""
        return plot_outliers(self.rows, self.flagged, self._picture, self._verdict(), ax)


def _brief(rows: pd.DataFrame) -> pd.DataFrame:
    brief = rows[[name for name in ("group", "pvalue", "reason") if name in rows]]
    return brief.assign(pvalue=[float(f"{p:.2g}") for p in brief["pvalue"]]).rename(
        columns={"pvalue": "p"}
    )
