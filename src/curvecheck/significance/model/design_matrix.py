"""A design as an orthonormal basis, with each term's columns in its coordinates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from curvecheck.core.algebra import as_divisor
from curvecheck.core.errors import TooLargeError
from curvecheck.core.memory import check_fits
from curvecheck.core.types import Array, Name
from curvecheck.core.whitening import Whitening
from curvecheck.core.words import quote
from curvecheck.significance.design.design import (
    Design,
    TermNames,
    means_by_code,
    representatives,
    sums_by_code,
)

_MOST_PARAMETERS = 3000


@dataclass
class Block:
    """A term's columns: an indicator for each cell of its factors, times its covariates."""

    codes: Array
    sizes: Array
    labels: list[Any]
    levels: list[list[Any]]
    """Of each factor; ``level_codes`` has a row of places in these for each cell."""
    level_codes: Array
    has_slope: bool
    slope_unit: float
    coordinates: Array


def term_label(term: TermNames) -> str:
    return ":".join(map(str, term))


class DesignMatrix:
    def __init__(self, design: Design) -> None:
        self.design = design
        self.n_absorbed = 0 if design.subjects is None else int(design.subjects.max()) + 1
        terms = list(dict.fromkeys([(), *design.terms]))
        slopes = {name: self._standardised(name, terms) for name in design.covariates}
        self.blocks = {term: self._block(term, slopes) for term in terms}
        edges = np.cumsum([0, *(len(block.sizes) for block in self.blocks.values())])
        self._check_size(int(edges[-1]))

        columns, every = np.zeros((design.n, edges[-1])), np.arange(design.n)
        for start, (term, block) in zip(edges, self.blocks.items(), strict=False):
            product = np.prod([slopes[name][0] for name in term if name in slopes], axis=0)
            columns[every, start + block.codes] = product
        columns = self.transformed(columns)
        gram = columns.T @ columns
        # What is constant within subjects is now only rounding, which must not be scaled up.
        found = Whitening.of(gram, np.sqrt(np.maximum(np.diag(gram), 1e-9)))
        self.basis = columns @ found.whiten
        parts = np.split(found.root, edges[1:-1], axis=1)
        for block, part in zip(self.blocks.values(), parts, strict=True):
            block.coordinates = part

    def transformed(self, values: Array) -> Array:
        """Less each subject's mean, and weighted, so that plain least squares applies."""
        subjects, weights = self.design.subjects, self.design.weights
        if subjects is not None:
            values = values - means_by_code(values, subjects)[subjects]
        if weights is None:
            return values
        if subjects is not None:
            totals = np.bincount(subjects, weights)[:, None]
            values = values - (sums_by_code(values * weights[:, None], subjects) / totals)[subjects]
        return np.asarray(values * np.sqrt(weights)[:, None])

    def _standardised(self, name: Name, terms: list[TermNames]) -> tuple[Array, float]:
        """Centring is for accuracy, and would change a model that lacks a term's margin."""
        size = float(np.abs(self.design.covariates[name]).max()) or 1
        x, present = self.design.covariates[name] / size, [set(term) for term in terms]
        has_margins = all(term - {name} in present for term in present)
        spread = float(as_divisor(np.asarray((x - x[0]).std())))
        return (x - x[0] - (x - x[0]).mean() if has_margins else x) / spread, spread * size

    def _block(self, term: TermNames, slopes: dict[Name, tuple[Array, float]]) -> Block:
        codes = self.design.cells(term)
        first = representatives(codes)
        factors = [self.design.factors[name] for name in term if name not in slopes]
        cells = list(zip(*(factor[first].tolist() for factor in factors), strict=True))
        labels = [cell[0] if len(cell) == 1 else ", ".join(map(str, cell)) for cell in cells]
        return Block(
            codes=codes,
            sizes=np.bincount(codes),
            labels=labels or [term_label(term) or "sample"],
            levels=[factor.categories.tolist() for factor in factors],
            level_codes=np.transpose([factor.codes[first] for factor in factors]),
            has_slope=len(factors) < len(term),
            slope_unit=float(np.prod([slopes[name][1] for name in term if name in slopes])),
            coordinates=np.empty(0),
        )

    def _check_size(self, width: int) -> None:
        largest = max(self.blocks, key=lambda term: len(self.blocks[term].sizes))
        advice = f"Is {quote(term_label(largest))} an identifier? Those belong in cluster=."
        if width > _MOST_PARAMETERS:
            raise TooLargeError(
                f"The design has {width:,} cells, and at most {_MOST_PARAMETERS:,} can be fitted. "
                + advice
            )
        check_fits((2 * self.design.n, width), "The design", advice)
