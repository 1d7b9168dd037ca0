"""The keys of the whole, and of the gate's baselines."""

from curvecheck.gates.baseline import Baseline
from curvecheck.gates.reference import Reference
from curvecheck.summaries.distribution import Distribution
from curvecheck.tables.table import Layout

KEYS: dict[type, str] = {
    Reference: "layout row_models baselines n_ungrouped",
    Layout: "numbers categories set_aside by id has_names chosen",
    Baseline: "name n_rows present distribution tested sparse levels",
    Distribution: "n present slices correlated correlation",
}
