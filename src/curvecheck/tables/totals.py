"""Finding a row that sums the others, as spreadsheets put under a table."""

import numpy as np

from curvecheck.core.types import Array

_LEAST_DISTINCT = 10
_ROUNDING, _EXACT = 1e-4, 1e-10
# In a large table, only the first and last rows are worth the time.
_LARGE, _ENDS = 10**6, np.arange(-5, 5)


def totals_row(values: Array) -> int | None:
    """The position of a row that is the sum of all others in at least half of the columns."""
    if len(values) <= _LEAST_DISTINCT or not values.shape[1]:
        return None
    with np.errstate(all="ignore"):
        halves = np.ones(len(values)) @ values / 2
        for place in np.flatnonzero(~np.isfinite(halves)):
            halves[place] = np.nansum(values[:, place]) / 2
        most = np.fmax.reduce(values if values.size < _LARGE else values[_ENDS], axis=0)
        summed = np.flatnonzero((halves > 0) & (np.abs(most - halves) <= _ROUNDING * halves))
    summed = summed[[_is_no_chance(values[:, place]) for place in summed]]
    if len(summed) < values.shape[1] / 2:
        return None
    rows = np.nanargmax(values[:, summed], axis=0)
    is_exact = np.allclose(most[summed], halves[summed], rtol=_EXACT, atol=0)
    is_last = rows[0] == len(values) - 1
    # With heavy tails, 1 small table in 5,000 has a single near match by chance.
    n_signs = int(is_exact) + int(is_last) + int(len(summed) > 1)
    return int(rows[0]) if (rows == rows[0]).all() and n_signs >= 2 else None


def _is_no_chance(column: Array) -> bool:
    """One of a few values is easily the sum of the rest, as is one of two equal gross errors."""
    ordered = np.sort(column[~np.isnan(column)])
    return len(np.unique(ordered)) > _LEAST_DISTINCT and bool(ordered[-2] < 0.9 * ordered[-1])
