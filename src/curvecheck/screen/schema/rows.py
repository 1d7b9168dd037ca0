"""The keys of the row models. Each detector lists its own, as ``stored``."""

from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.columns.relations import Relation
from curvecheck.outliers.columns.sparse import Sparse
from curvecheck.outliers.detectors.mahalanobis.gaussian import Gaussian
from curvecheck.outliers.detectors.model import DETECTORS, Model
from curvecheck.outliers.pvalues.held_out import HeldOut
from curvecheck.outliers.reference import RowModel
from curvecheck.robust.standardiser import Standardiser
from curvecheck.summaries.levels import Levels

KEYS: dict[type, str] = {
    RowModel: "name n_rows model held_out n_sampled n_broken n_infinite",
    Model: "plan detectors",
    Plan: "columns measured sparse levels relations unused",
    Sparse: "position mode share reach steepness rarest",
    Levels: "column values counts unlisted is_closed",
    Relation: "target sources weights origins base tolerance drift",
    Standardiser: "center spread skew reach short_reach",
    Gaussian: "center variances precision n shrinkage rank df scale",
    HeldOut: "n scores at_or_above n_gross edge k threshold log_excess",
    **{detector: detector.stored for detector in DETECTORS.values()},
}
