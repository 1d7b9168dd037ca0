"""Finding the table inside a file as people save it: its separator and its header row."""

import csv
import io
import itertools
from collections import Counter
from collections.abc import Sequence

from curvecheck.core.errors import TableError
from curvecheck.core.words import names
from curvecheck.tables.spelled_numbers import parse

_SEPARATORS = ("\t", ";", "|", ",")
HEAD_ROWS = 200


def head_rows(text: str, separator: str) -> list[list[str]]:
    reader = csv.reader(io.StringIO(text, newline=""), delimiter=separator, skipinitialspace=True)
    return list(itertools.islice(reader, HEAD_ROWS))


def find_separator(text: str) -> str:
    """The one that cuts most lines into the same number of cells. Commas lose a tie, because
    they also occur inside numbers."""

    def agreement(separator: str) -> int:
        widths = Counter(len(row) for row in head_rows(text, separator) if len(row) > 1)
        return max(widths.values(), default=0)

    filled = [line for line in text.splitlines()[:HEAD_ROWS] if line.strip()]
    best = max(_SEPARATORS, key=agreement)
    if agreement(best) < len(filled) / 2:
        return ","
    lone_column = best == "," and all("," not in line or parse(line) for line in filled)
    if lone_column and "," not in filled[0]:  # one column of numbers with decimal commas
        return ";"
    return best


def find_header(rows: Sequence[Sequence[str]], stated: int | None) -> tuple[int, list[str]]:
    """How many rows come before the data, and the names that the header gives.

    Titles and notes above the header fill fewer cells than the table does.
    """
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise TableError("the file is empty.")
    if stated == 0:
        return 0, []
    if stated is not None:
        if not 0 < stated <= len(rows):
            raise TableError(f"--header {stated} is not among the first {len(rows)} rows.")
        return stated, [cell.strip() for cell in rows[stated - 1]]
    counts = sorted(count for count in filled if count)
    width = counts[(len(counts) - 1) * 9 // 10]
    place = next(i for i, count in enumerate(filled) if count >= max(width - 1, min(width, 2)))
    if filled[place] < width:  # a header with a blank corner, or just a long note?
        following = next((i for i in range(place + 1, len(rows)) if filled[i]), place)
        is_names = filled[following] >= width and not _has_numbers(rows[following])
        if is_names and any(map(_has_numbers, rows[following + 1 :])):
            place = following
    header = [cell.strip() for cell in rows[place]]
    below = [row for row in rows[place + 1 :] if any(row)]
    over_numbers = [
        name
        for j, name in enumerate(header)
        if name and sum(_has_numbers(row[j : j + 1]) for row in below) > len(below) / 2
    ]
    if over_numbers and sum(_has_numbers([name]) for name in over_numbers) > len(over_numbers) / 2:
        raise TableError(
            f"row {place + 1} holds numbers ({names(over_numbers, 3)}), so it may be data or "
            f"names. Pass --header 0 if the file has no header, or --header {place + 1} if these "
            "are names."
        )
    return place + 1, header


def _has_numbers(cells: Sequence[str]) -> bool:
    return any(parse(cell.strip()) for cell in cells)
