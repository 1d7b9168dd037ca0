"""What a table must have to be screened, with errors that say what is lacking."""

from curvecheck.core.errors import Option, TableError, TooLargeError
from curvecheck.core.words import count, quote
from curvecheck.outliers.columns.plan import LEAST_ROWS, Plan
from curvecheck.summaries.profile import Profile
from curvecheck.summaries.sampling import UNGROUPED

_MOST_COLUMNS, _MOST_GROUPS = 50_000, 1000


def check_sizes(profiles: dict[str, Profile], least_rows: int, argument: str) -> None:
    if not profiles:
        raise TableError(
            f"{argument} has no rows, or none with a group label; {least_rows} are needed."
        )
    if len(profiles) > _MOST_GROUPS:
        raise TooLargeError(
            Option("by"),
            f" gives {len(profiles):,} groups, and at most {_MOST_GROUPS:,} can be screened. "
            "Is it a measurement or an identifier?",
        )
    for name, profile in profiles.items():
        if len(profile.present) > _MOST_COLUMNS:
            raise TooLargeError(
                f"{argument} has {len(profile.present):,} numeric columns, and at most "
                f"{_MOST_COLUMNS:,} can be screened. Choose some with ",
                Option("columns"),
                ".",
            )
        if profile.n < least_rows:
            hint = "" if name == UNGROUPED else " Merge small groups, or leave them out."
            raise TableError(
                f"{_subject(name, argument)} has {count(profile.n, 'row')}; screening needs at "
                f"least {least_rows} to learn what is ordinary.{hint}"
            )


def check_varies(plan: Plan, group: str, argument: str) -> None:
    if not plan.varies:
        raise TableError(
            f"{_subject(group, argument)} has nothing to screen: every column is constant, or has "
            f"fewer than the {LEAST_ROWS} values needed."
        )


def _subject(group: str, argument: str) -> str:
    return argument if group == UNGROUPED else f"Group {quote(group)} of {argument}"
