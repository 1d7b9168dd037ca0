"""Finding the table inside a file as people save it: its separator and its header."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from curvecheck.core.errors import TableError
from curvecheck.core.words import names
from curvecheck.tables.census import MISSING_WORDS
from curvecheck.tables.spelled_numbers import is_number, is_unit, parse

_SEPARATORS = ("\t", ";", "|", ",")
HEAD_ROWS = 200
Rows = Sequence[Sequence[str]]


class Record(NamedTuple):
    cells: list[str]
    end: int
    """Its place in the text. A quoted cell may run over several lines."""


class Header(NamedTuple):
    """``n_rows`` come before the data."""

    n_rows: int
    names: list[str]
    notes: tuple[str, ...] = ()


def records(text: str, separator: str) -> Iterator[Record]:
    csv.field_size_limit(2**31 - 1)
    stream = io.StringIO(text, newline="")
    for cells in csv.reader(stream, delimiter=separator, skipinitialspace=True):
        yield Record(cells, stream.tell())


def find_separator(text: str) -> str:
    """The one that cuts most rows into the same number of cells. Commas lose a tie, because
    they also occur inside numbers."""

    def agreement(separator: str) -> float:
        rows = [row.cells for row in itertools.islice(records(text, separator), HEAD_ROWS)]
        widths = Counter(len(row) for row in rows if len(row) > 1)
        return max(widths.values(), default=0) / max(1, sum(any(row) for row in rows))

    shares = {separator: agreement(separator) for separator in _SEPARATORS}
    best = max(shares, key=shares.__getitem__)
    if shares[best] < 0.5:
        return ","
    filled = [line.strip() for line in text.splitlines()[:HEAD_ROWS] if line.strip()]
    lone_column = best == "," and all("," not in line or is_number(line) for line in filled)
    if lone_column and "," not in filled[0]:  # one column of numbers with decimal commas
        return ";"
    return best


def columns_of_numbers(rows: Rows) -> set[int]:
    """The places of the columns in which most filled cells are numbers."""
    places = set()
    for place, column in enumerate(itertools.zip_longest(*rows, fillvalue="")):
        cells = [cell for cell in map(str.strip, column[:40]) if cell.lower() not in MISSING_WORDS]
        if sum(parse(cell) is not None for cell in cells) > len(cells) / 2:
            places.add(place)
    return places


def find_header(rows: Rows, stated: int | None) -> Header:
    """Titles and notes above the header fill fewer cells than the table does."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if not any(filled):
        raise TableError("the file is empty.")
    if stated == 0:
        return Header(0, [])
    if stated is not None:
        if not 0 < stated <= len(rows):
            raise TableError(f"--header {stated} is not among the first {len(rows)} rows.")
        return _with_units(rows, stated - 1)
    counts = sorted(count for count in filled if count)
    width = counts[(len(counts) - 1) * 9 // 10]
    place = next(i for i, count in enumerate(filled) if count >= max(width - 1, min(width, 2)))
    following = next((i for i in range(place + 1, len(rows)) if filled[i]), place)
    # A header with a blank corner, or just a long note?
    if filled[place] < width <= filled[following] and not _has_numbers(rows[following]):
        is_names = sum(is_unit(cell.strip()) for cell in rows[following]) <= width / 3
        if is_names and any(map(_has_numbers, rows[following + 1 :])):
            place = following
    numeric = columns_of_numbers(rows[place + 1 :])
    over_numbers = [name.strip() for j, name in enumerate(rows[place]) if name and j in numeric]
    if sum(map(is_number, over_numbers)) > len(over_numbers) / 2 and not _are_years(over_numbers):
        raise TableError(
            f"row {place + 1} holds numbers ({names(over_numbers, 3)}), so it may be data or "
            f"names. Pass --header 0 if the file has no header, or --header {place + 1} if these "
            "are names."
        )
    return _with_units(rows, place)


def _with_units(rows: Rows, place: int) -> Header:
    """The header at ``place``, with the row under it if that has words where numbers belong."""
    header = Header(place + 1, list(rows[place]))
    below = rows[place + 2 :]
    numeric = columns_of_numbers(below)
    if not numeric:
        return header
    cells = [cell.strip() for j, cell in enumerate(rows[place + 1]) if j in numeric]
    words = [cell for cell in cells if cell.lower() not in MISSING_WORDS]
    elsewhere = {cell.strip() for row in below for j, cell in enumerate(row) if j in numeric}
    if not words or _has_numbers(words) or elsewhere.intersection(words):
        return header
    has_no_labels = not any(c.strip() for j, c in enumerate(rows[place + 1]) if j not in numeric)
    is_names = len(set(words)) > 1 and all(word.islower() for word in words)
    if any(map(is_unit, words)) or (is_names and has_no_labels):
        note = f"left out the row under the header, which holds no data ({names(words, 3)})."
        return Header(place + 2, header.names, (note,))
    return header


def _has_numbers(cells: Sequence[str]) -> bool:
    return any(is_number(cell.strip()) for cell in cells)


def _are_years(cells: Sequence[str]) -> bool:
    """A wide table names its columns by years at even steps."""
    years = [int(cell) for cell in cells if re.fullmatch(r"(19|20)\d\d", cell)]
    steps = {later - earlier for earlier, later in itertools.pairwise(years)}
    return len(years) > max(2, len(cells) / 2) and len(steps) == 1 and steps != {0}
