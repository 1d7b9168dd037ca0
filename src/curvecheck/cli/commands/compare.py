"""``curvecheck compare``."""

from argparse import ArgumentParser, Namespace

import curvecheck as cc
from curvecheck.cli import inputs
from curvecheck.cli.arguments import Outcome, add_omit_missing, add_table_arguments
from curvecheck.core.errors import OptionError

PURPOSE = "test whether groups, or two files, differ"


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument("--alpha", type=float, default=0.05, help="error rate (default 0.05)")
    parser.add_argument("--paired", action="store_true", help="rows are pairs, matched by --id")
    parser.add_argument("--equal-cov", action="store_true", help="assume equal covariances")
    parser.add_argument(
        "--method", choices=["auto", "parametric", "permutation", "bootstrap"], default="auto"
    )
    add_omit_missing(parser)


def run(args: Namespace) -> Outcome:
    if args.by is not None:
        first, second = inputs.read(args, args.files), None
    elif len(args.files) == 2:
        first, second = (inputs.read(args, [path]) for path in args.files)
    else:
        raise OptionError("Give two files, or one file and --by with its group column.")
    options = {name: getattr(args, name) for name in ("paired", "equal_cov", "method", "alpha")}
    result = cc.compare(first, second, nan_policy=args.nan_policy, **inputs.roles(args), **options)
    return result, result.pvalue <= args.alpha
