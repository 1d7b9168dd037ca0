"""The measures of a map: what each means, and which way is better."""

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
