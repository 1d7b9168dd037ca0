"""The keys of the row models. Each detector lists its own, as ``stored``."""

from curvecheck.neighbours.neighbourhoods import Neighbourhoods
from curvecheck.outliers.bulk.distance import Distance
from curvecheck.outliers.bulk.gaussian import Gaussian
from curvecheck.outliers.columns.codes import Code
from curvecheck.outliers.columns.features import Features
from curvecheck.outliers.columns.plan import Plan
from curvecheck.outliers.columns.relations import Relation
from curvecheck.outliers.columns.sparse import Sparse
from curvecheck.outliers.detectors.model import DETECTORS, Model
from curvecheck.outliers.pvalues.held_out import HeldOut
from curvecheck.outliers.pvalues.lognormal_tail import LognormalTail
from curvecheck.outliers.reference import RowModel
from curvecheck.robust.standardiser import Standardiser
from curvecheck.summaries.levels import Levels

KEYS: dict[type, str] = {
    RowModel: "name n_rows model n_held_out n_sampled n_broken n_gross fingerprints",
    Model: "plan detectors shares",
    Plan: "columns measured sparse levels relations unused codes",
    Sparse: "position mode share",
    Levels: "column values counts unlisted is_closed",
    Relation: "target sources weights origins base tolerance drift",
    Code: "position value n_rows",
    Distance: "scale=standardiser gaussian cell_rarity",
    Standardiser: "center spread skew reach short_reach",
    Gaussian: "center variances precision n shrinkage rank df scale",
    Features: "positions center spread n_levels",
    Neighbourhoods: "centres variances",
    HeldOut: "n scores at_or_above edge k threshold log_excess",
    LognormalTail: "threshold share log_excess weight",
    **{entry.detector: entry.detector.stored for entry in DETECTORS.values()},
}
