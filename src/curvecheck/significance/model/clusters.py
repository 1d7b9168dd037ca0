"""Cluster-robust covariances: CR2, with Bell and McCaffrey's (2002) degrees of freedom."""

import numpy as np

from curvecheck.core.algebra import as_divisor, squared_norms
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.types import Array
from curvecheck.significance.model.sandwich import Noise, shortened
from curvecheck.significance.resampling.null_model import batches_by_size, cluster_products


class Clusters:
    """The rows of each cluster, and the basis with each cluster's leverage undone."""

    def __init__(self, codes: Array, basis: Array) -> None:
        self.batches, self.basis = batches_by_size(codes), basis
        self.adjusted, self.seen = np.empty_like(basis), np.empty_like(basis)
        for _, rows in self.batches:
            left, sizes, right = np.linalg.svd(basis[rows], full_matrices=False)
            # A direction that only this cluster informs leaves no residual to judge it by.
            free = 1 - sizes**2
            sizes = sizes * (free > 1e-9)
            self.seen[rows] = left * sizes[:, None] @ right
            self.adjusted[rows] = left * (sizes / np.sqrt(free.clip(1e-9)))[:, None] @ right

    def __len__(self) -> int:
        return sum(len(rows) for _, rows in self.batches)

    def weights(self, directions: Array) -> Array:
        """A cluster's score is its residuals, summed with these weights for each contrast."""
        share = squared_norms(self.seen @ directions).sum() / directions.shape[1]
        if share < 1e-6:
            raise CurvecheckError(
                "Each group is a single cluster, so a difference between groups cannot be told "
                "from one between clusters. At least two clusters are needed in each."
            )
        return np.asarray(self.adjusted @ directions / np.sqrt(share))

    def noise(self, directions: Array, residuals: Array) -> Noise:
        q, d = directions.shape[1], residuals.shape[1]
        weights, seen = self.weights(directions), self.seen @ directions
        scores = cluster_products(self.batches, weights, residuals)
        own = cluster_products(self.batches, seen, seen)
        sizes = np.einsum("uii->u", own)
        own, sizes = own * q / sizes.sum(), sizes * q / sizes.sum()
        # The fit ties each cluster's residuals to the others'.
        ties = cluster_products(self.batches, weights, self.basis)
        flat = ties.reshape(-1, ties.shape[2])
        between = ((flat.T @ flat) ** 2).sum() - ((ties @ np.swapaxes(ties, 1, 2)) ** 2).sum()
        df = q * q / ((own**2).sum() + between)
        return Noise(
            roots=shortened(scores.reshape(-1, d))[None] / np.sqrt(q),
            df=np.array([max(df, 1)]),
            shares=np.ones(1),
            q=q,
            scores=shortened(scores.reshape(-1, q * d)).reshape(-1, q, d) if q > 1 else None,
            n_clusters=float(df * (own**2).sum() / as_divisor(sizes @ sizes)),
        )
