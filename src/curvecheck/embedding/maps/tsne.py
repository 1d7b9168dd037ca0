"""t-SNE by openTSNE: the default settings, the way to sum the repulsion, and the schedule."""

from contextlib import suppress
from itertools import repeat
from typing import Any

import numpy as np

from curvecheck.core.blocks import core_count, on_terminal, progress
from curvecheck.core.errors import CurvecheckError
from curvecheck.core.optional import require
from curvecheck.core.types import Array, Options
from curvecheck.embedding.maps.tsne_gradient import exact_gradient

# By this size the FFT beats the tree, and on narrower vector units it nears the exact sum too.
_FFT_FROM_ROWS = 20_000
_MOST_EXACT_NEIGHBOURS = 50_000
_SMALL_TABLE = 1000
_FADING_STAGES = 5


def defaults(n: int, _: int) -> Options:
    return {
        "perplexity": min(30, (n - 1) / 3),
        "initialization": "pca",
        "early_exaggeration": 12,
        "early_exaggeration_iter": 250,
        "n_iter": 500,
        "initial_momentum": 0.8,
        "final_momentum": 0.8,
        "max_step_norm": 5,
        "learning_rate": "auto",
        "neighbors": "exact" if n <= _MOST_EXACT_NEIGHBOURS else "annoy",
    }


def _repulsion(n: int, n_components: int, options: Options) -> str:
    """The fastest way to sum it that honours the options."""
    if n <= _FFT_FROM_ROWS and _can_be_exact(n_components, options):
        return "exact"
    return "fft" if n > _FFT_FROM_ROWS and n_components <= 2 else "bh"


def _can_be_exact(n_components: int, options: Options) -> bool:
    return n_components == 2 and options.get("dof", 1) == 1 and "theta" not in options


def run(points: Array, n_components: int, seed: int, options: Options) -> Array:
    if options["perplexity"] > (len(points) - 1) / 3:  # openTSNE would lower it, with a log line
        raise CurvecheckError(
            f"perplexity={options['perplexity']} is too large for {len(points):,} rows; "
            f"it can be at most {(len(points) - 1) / 3:.4g}."
        )
    has_no_pca = options.get("metric") == "precomputed" or points.shape[1] < n_components
    if has_no_pca and str(options["initialization"]) == "pca":
        options["initialization"] = "spectral"
    rounds = (options["early_exaggeration_iter"] + options["n_iter"]) // 50
    # Threads gain nothing on a small table, and stall badly on a busy machine.
    jobs = core_count() if len(points) >= _SMALL_TABLE else 1
    extras: Options = {"n_jobs": jobs, "random_state": seed}
    if on_terminal():
        ticks = iter(progress(range(rounds), "t-SNE", rounds))
        extras["callbacks"] = lambda *_: next(ticks, None) and False
    options.setdefault("negative_gradient_method", _repulsion(len(points), n_components, options))
    settings = extras | options
    if options["negative_gradient_method"] != "exact":
        settings["theta"] = options.setdefault("theta", 0.5)
    elif _can_be_exact(n_components, options):
        settings["negative_gradient_method"] = exact_gradient
    else:
        raise CurvecheckError(
            'negative_gradient_method="exact" needs two components, dof=1 and no theta.'
        )
    return _descend(require("openTSNE", "embed").TSNE(n_components, **settings), points)


def _descend(tsne: Any, points: Array) -> Array:
    """As openTSNE's ``fit``, but the early exaggeration fades: a sudden end to it tears the map."""
    z, last = tsne.prepare_initial(points), tsne.exaggeration or 1
    early = np.array_split(range(tsne.early_exaggeration_iter), _FADING_STAGES)
    fading = np.geomspace(tsne.early_exaggeration or 1, last, _FADING_STAGES, endpoint=False)
    stages = zip(map(len, early), fading, repeat(tsne.initial_momentum))
    # A callback may stop the descent.
    with suppress(require("openTSNE.tsne", "embed").OptimizationInterrupt):
        for steps, exaggeration, momentum in [*stages, (tsne.n_iter, last, tsne.final_momentum)]:
            stage = {"exaggeration": exaggeration, "momentum": momentum}
            z.optimize(steps, inplace=True, propagate_exception=True, **stage)
    return np.asarray(z)
