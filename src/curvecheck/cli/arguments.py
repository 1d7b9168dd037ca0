"""The command line's options."""

import argparse
from pathlib import Path
from typing import NoReturn

from curvecheck.core.optional import installed_version

UNUSABLE = 2
_EXIT_STATUS = "Exit status: 0 for nothing found, 1 for a finding, 2 for unusable input."


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(UNUSABLE, f"{self.prog}: {message} (see {self.prog} --help)\n")


def make_parser() -> argparse.ArgumentParser:
    parser = _Parser(
        prog="curvecheck", description="Statistical checks of tables.", epilog=_EXIT_STATUS
    )
    parser.add_argument("--version", action="version", version=installed_version("curvecheck"))
    commands = parser.add_subparsers(dest="command", required=True)

    def command(name: str, purpose: str) -> argparse.ArgumentParser:
        sub = commands.add_parser(
            name, help=purpose, description=f"{purpose.capitalize()}.", epilog=_EXIT_STATUS
        )
        _add_shared(sub)
        return sub

    screen = command("screen", "find the rows that do not belong")
    screen.add_argument("--reference", type=Path, help="a sound table, or a screen saved by fit")
    screen.add_argument("--alpha", type=float, default=0.05, help="error rate (default 0.05)")
    screen.add_argument(
        "--control", choices=["fdr", "fwer", "row"], default="fdr", help="what alpha limits"
    )
    screen.add_argument(
        "--model", choices=["auto", "normal"], default="auto", help="without a reference"
    )
    screen.add_argument("--out", type=Path, help="write the flagged rows (.csv, .tsv or .parquet)")

    fit = command("fit", "learn a screen from a sound table")
    fit.add_argument("--out", type=Path, default=Path("screen.json"), help="default: screen.json")

    compare = command("compare", "test whether groups, or two files, differ")
    compare.add_argument("other", type=Path, nargs="?", help="a second file, in place of --by")
    compare.add_argument("--alpha", type=float, default=0.05, help="error rate (default 0.05)")
    compare.add_argument("--paired", action="store_true", help="rows are pairs, matched by --id")
    compare.add_argument("--equal-cov", action="store_true", help="assume equal covariances")
    compare.add_argument(
        "--method", choices=["auto", "parametric", "permutation", "bootstrap"], default="auto"
    )

    validate = command("validate", "pass or fail a batch against a reference")
    validate.add_argument(
        "--reference", type=Path, required=True, help="a sound table, or a saved screen"
    )
    validate.add_argument("--false-alarm", type=float, default=0.01, help="default 0.01")
    validate.add_argument(
        "--tolerance", type=float, default=0.1, help="smallest shift that matters, in sd"
    )
    validate.add_argument("--strict-rules", action="store_true", help="fail on any broken rule")

    embed = command("embed", "map the rows, and score the map")
    embed.add_argument("--method", choices=["tsne", "umap", "pca", "mds", "som"], default="tsne")
    embed.add_argument("--scale", choices=["standard", "robust"], help="default: numbers as given")
    embed.add_argument("--perplexity", type=float, help="for t-SNE")
    embed.add_argument("--n-neighbors", type=int, help="for UMAP")
    embed.add_argument("--min-dist", type=float, help="for UMAP")
    embed.add_argument("--out", type=Path, help="write the map (.csv, .tsv or .parquet)")

    for sub in (compare, embed):
        sub.add_argument("--omit-missing", action="store_true", help="leave out incomplete rows")
    demo = commands.add_parser("demo", help="run the Swiss bank notes example")
    demo.add_argument("--out", type=Path, default=Path(), help="folder for the figure and report")
    return parser


def _add_shared(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", type=Path, help="CSV, TSV, Parquet or xlsx")
    parser.add_argument("--by", metavar="COLUMN", help="group column")
    parser.add_argument("--id", metavar="COLUMN", help="row labels (default: data rows, from 1)")
    parser.add_argument("--columns", nargs="+", metavar="COLUMN", help="use only these")
    parser.add_argument(
        "--categories", nargs="+", metavar="COLUMN", default=[], help="codes, not numbers"
    )
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    parser.add_argument("--report", type=Path, metavar="HTML", help="write a self-contained page")
    reading = parser.add_argument_group("reading files")
    reading.add_argument("--encoding", default="utf-8", help="default: utf-8")
    reading.add_argument("--separator", help="default: found among , ; | and tab")
    reading.add_argument(
        "--decimal", choices=[".", ","], metavar="MARK", help="default: found from the cells"
    )
    reading.add_argument(
        "--header", type=int, metavar="ROW", help="the row of names, or 0 for none"
    )
    reading.add_argument("--sheet", help="needed if a workbook has several")
