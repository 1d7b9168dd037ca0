"""Thin wrappers over the libraries that make maps, with their changeable defaults pinned."""

import inspect
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from curvecheck.core.algebra import along_axes
from curvecheck.core.blocks import on_terminal
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.memory import check_fits
from curvecheck.core.optional import require
from curvecheck.core.types import Array, Options
from curvecheck.curves.learning import principal_axes
from curvecheck.embedding.maps import tsne
from curvecheck.summaries.moments import Moments, centre, safe_unit


@dataclass(frozen=True)
class Engine:
    package: str
    defaults: Callable[[int, int], Options]
    """From the number of rows and of components."""
    run: Callable[[Array, int, int, Options], Array]
    """From the points, the number of components, a seed and the options."""
    random_start: Options
    is_iterative: bool = True


def _umap_defaults(n: int, _: int) -> Options:
    return {
        "n_neighbors": min(15, n - 1),
        "min_dist": 0.1,
        "init": "spectral",
        "n_epochs": 500 if n <= 10_000 else 200,
    }


def _umap(points: Array, n_components: int, seed: int, options: Options) -> Array:
    if options["n_neighbors"] >= len(points):
        raise CurvecheckError(
            f"n_neighbors={options['n_neighbors']} must be less than the {len(points):,} rows."
        )
    # One job, because umap-learn is repeatable only then.
    extras = {
        "random_state": seed,
        "n_jobs": 1,
        "tqdm_kwds": {"disable": not on_terminal(), "leave": False},
    }
    engine = require("umap", "embed").UMAP
    if "compatibility_layout" in inspect.signature(engine).parameters:
        options.setdefault("compatibility_layout", True)  # the layout that older releases have
    umap = engine(n_components=n_components, **extras | options)
    return np.asarray(umap.fit_transform(points))


def _pca(points: Array, n_components: int, seed: int, options: Options) -> Array:
    if options:
        raise TypeError(f"PCA takes no options; got {', '.join(options)}")
    n, d = points.shape
    if n_components > min(n, d):
        raise CurvecheckError(f"PCA of {n:,} × {d} data cannot give {n_components} components.")
    if d > n:  # the same scores, from a smaller matrix
        left, singular, _ = np.linalg.svd(centre(points)[1], full_matrices=False)
        points = left * singular
    unit = safe_unit(points).max()
    moments = Moments.of(points if unit == 1 else points / unit)
    axes = principal_axes(moments.scatter)[:, :n_components]
    return along_axes(points, unit * moments.mean, axes)


def _mds(points: Array, n_components: int, seed: int, options: Options) -> Array:
    check_fits(
        (5 * len(points), len(points)),
        "MDS's distance matrices",
        'Use method="pca", or fewer rows.',
    )
    extras = {"random_state": seed, "verbose": int(on_terminal() and len(points) > 1000)}
    mds = require("sklearn.manifold", "embed").MDS(n_components, **extras | options)
    return np.asarray(mds.fit_transform(points))


def _som_defaults(n: int, _: int) -> Options:
    side = int(np.ceil(np.sqrt(5 * np.sqrt(n))))  # Vesanto's rule of 5√n units
    return {
        "x": side,
        "y": side,
        "sigma": side / 3,
        "learning_rate": 0.5,
        "num_iteration": 100 * side**2,
        "sigma_decay_function": "linear_decay_to_one",
        "decay_function": "linear_decay_to_zero",
    }


def _som(points: Array, n_components: int, seed: int, options: Options) -> Array:
    if n_components != 2:
        raise CurvecheckError("A Kohonen map has n_components=2.")
    options = dict(options)
    steps = options.pop("num_iteration")
    som = require("minisom", "embed").MiniSom(
        input_len=points.shape[1], **{"random_seed": seed} | options
    )
    som.random_weights_init(points)
    shuffled = np.random.default_rng(seed).permutation(points)
    som.train(shuffled, steps, random_order=True, verbose=on_terminal() and steps > 50_000)
    winners = tuple(np.transpose([som.winner(row) for row in points]))
    return np.column_stack([axis[winners] for axis in som.get_euclidean_coordinates()])


ENGINES = {
    "tsne": Engine("openTSNE", tsne.defaults, tsne.run, {"initialization": "random"}),
    "umap": Engine("umap-learn", _umap_defaults, _umap, {}),
    "pca": Engine("numpy", lambda *_: {}, _pca, {}, is_iterative=False),
    "mds": Engine(
        "scikit-learn",
        lambda *_: {"n_init": 1, "init": "classical_mds", "eps": 1e-6, "max_iter": 300},
        _mds,
        {"init": "random"},
    ),
    "som": Engine("minisom", _som_defaults, _som, {}),
}
