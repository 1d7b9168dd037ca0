"""From the engine's per-row terms to each measure's per-row score and chance level."""

import numpy as np

from curvecheck.core.types import Array
from curvecheck.embedding.measures import MEASURES
from curvecheck.embedding.scores import cross_entropy, kl_divergence, stress
from curvecheck.embedding.scores.job import Job, Terms
from curvecheck.embedding.scores.neighbourhoods import chance_rank_error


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
        scores["kl"] = kl_divergence.divergence(terms["kl_data"], terms["kl"], n)
    if "kl_best_scale" in terms:
        rescaled = kl_divergence.divergence(terms["kl_data"], terms["kl_best_scale"], n)[0]
        mass, entropy = terms["kl_data"].sum(axis=0)
        # At its best scale a random map shrinks to a point, and all pairs get the same weight.
        even = entropy / mass + np.log(n * (n - 1.0))
        scores["kl_best_scale"] = min(rescaled, scores["kl"][0], key=np.mean), even
    if "cross_entropy" in terms:
        scores["cross_entropy"] = cross_entropy.cross_entropy(terms["cross_entropy"], n)
    if "distances" in terms:
        scores["stress"] = stress.stress(terms["distances"], n)
        scores["shepard"] = stress.shepard(terms["distances"], n), 0.0
    return {name: scores[name] for name in MEASURES if name in job.measures}
