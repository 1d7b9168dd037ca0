"""``curvecheck embed``."""

from argparse import ArgumentParser, Namespace

import curvecheck as cc
from curvecheck.cli import inputs
from curvecheck.cli.arguments import Outcome, add_omit_missing, add_output, add_table_arguments

PURPOSE = "map the rows, and score the map"


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument("--method", choices=["tsne", "umap", "pca", "mds", "som"], default="tsne")
    parser.add_argument("--scale", choices=["standard", "robust"], help="default: numbers as given")
    parser.add_argument("--perplexity", type=float, help="for t-SNE")
    parser.add_argument("--n-neighbors", type=int, help="for UMAP")
    parser.add_argument("--min-dist", type=float, help="for UMAP")
    add_output(parser, "--out", "write the map")
    add_omit_missing(parser)


def run(args: Namespace) -> Outcome:
    import pandas as pd

    from curvecheck.cli.files.writing import write_table

    table = inputs.read(args, args.files)
    given = {name: getattr(args, name) for name in ("perplexity", "n_neighbors", "min_dist")}
    options = {name: value for name, value in given.items() if value is not None}
    z = cc.embed(
        table,
        method=args.method,
        scale=args.scale,
        nan_policy=args.nan_policy,
        **inputs.roles(args),
        **options,
    )
    n = z.sizes["obs"]
    quality = cc.embedding_quality(
        table,
        z,
        k=min(15, n // 2),
        labels=args.by,
        n_queries=max(500, 50_000_000 // n) if n > 7000 else None,
    )
    if args.out:
        points = pd.DataFrame(
            {args.id or "row": z["obs"], "component 1": z[:, 0], "component 2": z[:, 1]}
        )
        write_table(points.assign(**{args.by: z["group"]} if args.by else {}), args.out)
    return quality, False
