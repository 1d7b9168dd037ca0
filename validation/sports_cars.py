"""The Belgian sports cars of Rentzmann and Wüthrich (2019): PCA, t-SNE and UMAP of five features.

The data has no licence, so it is read from a folder, and the figure goes to the current one.
"""

import numpy as np
import pandas as pd
from study import options, run

import curvecheck as cc

PUBLISHED = [37.5328, 28.0738, 11.4755, 6.4771, 2.1238]


def cars(args):
    table = pd.read_csv(args.data / "sportscars_features.csv")
    features = table.drop(columns="tau_class")
    return ((features - features.mean()) / features.std(ddof=0)).assign(
        tau_class=table["tau_class"]
    )


def cars_singular_values(args):
    found = np.linalg.norm(cc.embed(cars(args), method="pca", n_components=5), axis=0)
    np.testing.assert_allclose(found, PUBLISHED, atol=5e-5)
    for source, values in (("Published", PUBLISHED), ("`embed`", found)):
        yield {"Singular values": source} | {str(i + 1): f"{v:.4f}" for i, v in enumerate(values)}


def cars_sweep(args):
    settings = {
        "tsne": {"perplexity": [10, 30, 100]},
        "umap": {"n_neighbors": [15, 100], "min_dist": [0.1, 0.5]},
    }
    result = cc.sweep(cars(args), settings, by="tau_class", rng=args.seed)
    print(result)
    result.plot().figure.savefig("curvecheck-demo-cars.png", dpi=90)
    for setting, row in result.table.iterrows():
        measures = "trustworthiness", "continuity", "recall", "shepard"
        yield {"Setting": setting} | {m: f"{row[m]:.3f} ± {row[m + '_sd']:.3f}" for m in measures}


if __name__ == "__main__":
    run(
        options(__doc__, data=True),
        cars_singular_values=cars_singular_values,
        cars_sweep=cars_sweep,
    )
