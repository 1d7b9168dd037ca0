"""t-SNE and UMAP maps, and exact scores for how far a map can be trusted."""
