"""The options that ``fit``, ``validate`` and ``update`` share."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

from curvecheck.cli.arguments import add_column, add_output


def add_settings(parser: ArgumentParser) -> None:
    parser.add_argument("--false-alarm", type=float, help="default 0.01")
    parser.add_argument(
        "--tolerance",
        type=_tolerance,
        action="append",
        metavar="[COLUMN=]SD",
        help="smallest shift that matters (default 0.1); repeat it for single columns",
    )
    parser.add_argument(
        "--strict-rules", action="store_true", default=None, help="fail on any broken rule"
    )
    several: dict[str, Any] = {"nargs": "+", "action": "extend"}
    add_column(parser, "--ignore", "columns or checks to leave out", **several)
    add_column(parser, "--warn", "columns or checks that only warn", **several)
    add_column(parser, "--required", "columns with no missing cell", **several)
    add_column(parser, "--unique", "columns with no repeated value", **several)
    parser.add_argument(
        "--limits",
        type=_limit,
        metavar="COLUMN=RULE",
        help="a range, as in age=0..120 or age=0.., or the allowed values, as in size=S,M,L",
        **several,
    )


def add_batching(parser: ArgumentParser) -> None:
    add_column(parser, "--time", "the column that dates the rows")
    parser.add_argument("--every", metavar="PERIOD", help="of one batch: h, D, W, M, Q, Y or 6h")
    add_column(parser, "--batch", "a column that tells one table's batches apart")


def add_report_files(parser: ArgumentParser) -> None:
    add_output(parser, "--junit", "write JUnit XML", (".xml",))
    add_output(parser, "--markdown", "write the report as Markdown", ())


def settings(args: Namespace) -> dict[str, Any]:
    """Call this after reading, which gives the names the file's own spelling."""
    plain = ("false_alarm", "strict_rules", "ignore", "warn", "required", "unique")
    return {
        **{name: getattr(args, name) for name in plain},
        "tolerance": args.tolerance and dict(args.tolerance),
        "limits": args.limits and dict(args.limits),
    }


def write_report_files(args: Namespace, report: Any) -> None:
    if args.junit:
        report.to_junit(args.junit)
    if args.markdown:
        report.to_markdown(args.markdown)


def _tolerance(text: str) -> tuple[str | None, float]:
    name, _, size = text.rpartition("=")
    try:
        return name or None, float(size)
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not like 0.2 or price=0.3") from None


def _limit(text: str) -> tuple[str, Any]:
    name, _, rule = text.partition("=")
    if not name or not rule:
        raise ArgumentTypeError(f"{text!r} is not like age=0..120 or size=S,M,L")
    least, is_range, most = rule.partition("..")
    return name, (least or None, most or None) if is_range else set(rule.split(","))
