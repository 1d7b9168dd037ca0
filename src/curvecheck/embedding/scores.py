"""From the engine's per-row terms to each measure's per-row score and chance level."""

import numpy as np

from curvecheck.core.types import Array
from curvecheck.embedding import stress, tsne_loss, umap_loss
from curvecheck.embedding.job import Job, Terms
from curvecheck.embedding.neighbourhoods import chance_rank_error

MEASURES = {
    "trustworthiness": "map neighbours are true neighbours; 1 is best",
    "continuity": "true neighbours stay close; 1 is best",
    "recall": "share of true neighbours kept; 1 is best",
    "mrre_false": "rank error of map neighbours; 0 is best",
    "mrre_missing": "rank error of true neighbours; 0 is best",
    "neighborhood_hit": "share of map neighbours with the row's label",
    "rnx_area": "recall above chance over all sizes; 1 is best",
    "kl": "t-SNE's loss; 0 is best",
    "kl_best_scale": "t-SNE's loss with the map rescaled",
    "cross_entropy": "UMAP's loss for each row; 0 is best",
    "stress": "share of squared distance lost; 0 is best",
    "shepard": "correlation of distances; 1 is best",
}
LOWER_IS_BETTER = frozenset(
    {"mrre_false", "mrre_missing", "kl", "kl_best_scale", "cross_entropy", "stress"}
)


def finish(job: Job, terms: Terms) -> dict[str, tuple[Array, Array | float]]:
    """Per-row scores, whose mean is the map's score, and the chance level, in ``MEASURES`` order.

    Chance is the expected score if the map's points were dealt to the rows at random. For
    trustworthiness and continuity it depends on ties, and is left to the caller.
    """
    n, k = job.data.n, job.k
    rank_error = chance_rank_error(n, k)
    by_k: dict[str, Array] = {
        "recall": k / (n - 1),
        "mrre_false": rank_error,
        "mrre_missing": rank_error,
    }
    by_k |= dict.fromkeys(["trustworthiness", "continuity"], np.full(len(k), np.nan))
    if job.codes is not None:
        sizes = np.bincount(job.codes)
        by_k["neighborhood_hit"] = np.full(len(k), sizes @ (sizes - 1) / (n * (n - 1)))
    scores: dict[str, tuple[Array, Array | float]] = {
        name: (terms[name].clip(0, 1), chance) for name, chance in by_k.items() if name in terms
    }
    if job.curve is not None:
        scores["rnx_area"] = terms["rnx"] @ job.curve.area_weights, 0.0
    if "kl" in terms:
        scores["kl"] = tsne_loss.divergence(terms["kl_data"], terms["kl"], n)
    if "kl_best_scale" in terms:
        rescaled = tsne_loss.divergence(terms["kl_data"], terms["kl_best_scale"], n)[0]
        mass, entropy = terms["kl_data"].sum(axis=0)
        # At its best scale a random map shrinks to a point, and all pairs get the same weight.
        even = entropy / mass + np.log(n * (n - 1.0))
        scores["kl_best_scale"] = min(rescaled, scores["kl"][0], key=np.mean), even
    if "cross_entropy" in terms:
        scores["cross_entropy"] = umap_loss.cross_entropy(terms["cross_entropy"], n)
    if "distances" in terms:
        scores["stress"] = stress.stress(terms["distances"], n)
        scores["shepard"] = stress.shepard(terms["distances"], n), 0.0
    return {name: scores[name] for name in MEASURES if name in job.measures}
