"""``curvecheck compare``."""

from argparse import ArgumentParser, Namespace

import curvecheck as cc
from curvecheck.cli import inputs
from curvecheck.cli.arguments import Outcome, add_column, add_omit_missing, add_table_arguments
from curvecheck.core.errors import OptionError

PURPOSE = "test whether groups, or two files, differ"

_SHARED = "columns", "id", "cluster", "equal_cov", "method", "correction", "alpha", "nan_policy"
_OF_GROUPS = "by", "adjust", "paired", "control", "margin"


def add_arguments(parser: ArgumentParser) -> None:
    add_table_arguments(parser)
    parser.add_argument("--alpha", type=float, default=0.05, help="error rate (default 0.05)")
    add_column(parser, "--adjust", "blocks and covariates to hold equal", nargs="+")
    add_column(parser, "--cluster", "rows that share this are not independent")
    parser.add_argument("--paired", action="store_true", help="compare visits within each --id")
    parser.add_argument("--control", metavar="GROUP", help="compare each group with this one only")
    parser.add_argument("--formula", help='terms to test in place of --by: "species * sex + age"')
    parser.add_argument(
        "--margin",
        nargs="+",
        metavar="SIZE",
        help="test equivalence: one number of standard deviations, or COLUMN=SIZE for each column",
    )
    parser.add_argument(
        "--correction", choices=["fwer", "fdr"], default="fwer", help="for columns (default fwer)"
    )
    parser.add_argument("--equal-cov", action="store_true", help="assume equal covariances")
    parser.add_argument(
        "--method",
        choices=["auto", "parametric", "permutation", "bootstrap", "rank"],
        default="auto",
    )
    add_omit_missing(parser)


def run(args: Namespace) -> Outcome:
    if args.formula is not None:
        return _manova(args)
    if args.by is not None:
        first, second = inputs.read(args, args.files), None
    elif len(args.files) == 2:
        first, second = (inputs.read(args, [path]) for path in args.files)
    else:
        raise OptionError("Give two files, or one file and --by with its group column.")
    options = {name: getattr(args, name) for name in (*_SHARED, *_OF_GROUPS)}
    options["margin"] = _margin(args.margin)
    result = cc.compare(first, second, **options)
    return result, result.pvalue <= args.alpha if args.margin is None else not result.equivalent


def _manova(args: Namespace) -> Outcome:
    if given := [name for name in _OF_GROUPS if getattr(args, name)]:
        raise OptionError(f"--formula describes the whole design, so --{given[0]} does not apply.")
    table = inputs.read(args, args.files)
    fit = cc.manova(table, args.formula, **{name: getattr(args, name) for name in _SHARED})
    return fit, bool((fit.terms["pvalue"] <= args.alpha).any())


def _margin(words: list[str] | None) -> float | dict[str, float] | None:
    if words is None:
        return None
    parts = [word.rpartition("=") for word in words]
    try:
        sizes = {column: float(size) for column, _, size in parts}
    except ValueError:
        sizes = {}
    if not sizes or ("" in sizes and len(words) > 1):
        raise OptionError(f"--margin takes one number, or COLUMN=SIZE; got {' '.join(words)!r}.")
    return sizes.get("", sizes)
