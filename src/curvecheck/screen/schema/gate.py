"""The keys of the whole, and of the gate's summaries and settings."""

from curvecheck.gates.batches.roles import Role
from curvecheck.gates.batches.summary import BatchSummary, Part
from curvecheck.gates.history import History
from curvecheck.gates.reference import Reference
from curvecheck.gates.settings import Limit, Settings
from curvecheck.summaries.distribution import Distribution, Shape
from curvecheck.tables.table import Layout

KEYS: dict[type, str] = {
    Reference: "layout row_models roles baseline histories time settings accepted",
    Layout: "numbers categories set_aside by id has_names chosen index_names",
    Role: "kind is_key is_calendar is_optional is_dirty day_first n_levels",
    History: "batches every is_guessed",
    BatchSummary: "n_rows parts twins fingerprint",
    Part: "n columns correlated correlation",
    Distribution: "present values counts ceiling spectrum shape low high zeros negatives others "
    "finest roundness slices",
    Shape: "n middle middle_error width width_error sd",
    Settings: "false_alarm tolerance tolerances strict_rules ignore warn limits required unique",
    Limit: "least most allowed",
}
