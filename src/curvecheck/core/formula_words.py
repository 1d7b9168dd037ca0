"""A linear relation among columns, as a reader would write it."""

from collections.abc import Mapping

from curvecheck.core.types import Name
from curvecheck.core.words import column_label, number


def linear_formula(target: Name, weights: Mapping[Name, float], intercept: float) -> str:
    terms = []
    for source, weight in weights.items():
        factor = "" if (size := f"{abs(weight):.3g}") == "1" else f"{size} × "
        terms.append(f"{'−' if weight < 0 else '+'} {factor}{column_label(source)}")
    if intercept or not terms:
        terms.append(f"{'−' if intercept < 0 else '+'} {number(abs(intercept))}")
    return f"{column_label(target)} = {' '.join(terms).removeprefix('+ ')}"
