"""Numbers as people spell them: decimal commas, thousands separators, currency, percent, units."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

import numpy as np

from curvecheck.core.types import Array

_CURRENCY = (
    r"[A-Z]{0,3}[$¢-¥֏؋৳฿៛₠-⃀﷼円元원]|Rs\.?|Rp\.?|RM|S?Fr\.?|kr\.?|zł|Kč|Ft|lei|руб\.?|"
    "AED|ARS|AUD|BDT|BGN|BRL|CAD|CHF|CLP|CNY|COP|CZK|DKK|EGP|EUR|GBP|HKD|HUF|IDR|ILS|INR|ISK|JPY|"
    "KES|KRW|MAD|MXN|MYR|NGN|NOK|NZD|PEN|PHP|PKR|PLN|QAR|RMB|RON|RUB|SAR|SEK|SGD|THB|TRY|TWD|UAH|"
    "USD|VND|ZAR"
)
_UNIT = (
    r"(?:[kcmμn]?[gms]|[mdc]?[lL]|lbs?|oz|ft|in|mi|min|sec|hrs?|h|°[CF]?|[kM]?Wh?|[kKMGT]i?B|"
    r"[kMG]?Hz|[hkM]?Pa|bar|psi|mph|rpm|ppm|mmHg|kcal|m?mol|[kKMB]|bn)[23]?(?:/[a-zA-Z]{1,3}[23]?)?"
)
_UNIT_WORDS = r"(?i:(year|month|week|day|hour|minute|second|unit|dollar|euro)s|percent|count)"
_DIGITS = r"(?:[1-9][0-9]{0,2}(?:[ '’][0-9]{3})+(?![0-9])|[.,]?[0-9])[0-9.,]*(?:[eE][-+]?[0-9]+)?"
# Any other word beside a number is a unit only if the whole column shares it.
_WORD_BEFORE = r"[^\W\d]{1,3}[./]? |[~≈]"
_WORD_AFTER = r"(?<= )[^\W\d]{1,12}\.?|[a-z]{1,12}|[‰*]|[^\W\d\x00-\x7f]{1,3}"
_SPELLED = re.compile(
    rf"(?P<open>\()?(?P<sign>[-+])? ?(?:(?P<before>{_CURRENCY})|(?P<prefix>{_WORD_BEFORE}))? ?"
    rf"(?P<inner>[-+(])?(?P<digits>{_DIGITS})(?:(?<=[.,])[-–])?\)? ?"
    rf"(?:(?P<after>%|{_CURRENCY})|(?P<unit>{_UNIT})|(?P<word>{_WORD_AFTER}))?(?P<trailing>-)?\)?"
)
_EXPONENT = r"(?:[eE][-+]?\d+)?"
# What each convention can read, by its decimal mark.
_READABLE = {
    ".": re.compile(
        rf"(?:(?:[1-9]\d{{0,2}}(?:,\d{{2,3}})*,\d{{3}}|\d+)(?:\.\d*)?|\.\d+){_EXPONENT}"
    ),
    ",": re.compile(rf"(?:(?:[1-9]\d{{0,2}}(?:\.\d{{3}})+|\d+)(?:,\d*)?|,\d+){_EXPONENT}"),
}
_BARE = re.compile(r"-?[0-9]+(\.[0-9]+)?")
_IN_ASCII = str.maketrans("−", "-", "\u200b\u200e\u200f\ufeff")  # and without invisible marks
_FORCED_TEXT = re.compile(r"'([^']+)|=\"(.+)\"")
_WRITTEN_WITH_A_POINT = frozenset(["$", "US$", "A$", "£", "GBP", "₹", "Rs", "Rs.", "INR", "฿", "₱"])
_WITHOUT_CENTS = frozenset(["¥", "円", "JPY", "₩", "원", "KRW", "₫", "VND"])
_WORDS = {"true": "1", "false": "0", "inf": "1e999", "infinity": "1e999"}


class Spelled(NamedTuple):
    """``marks`` are the decimal marks under which ``digits`` is a number."""

    is_negative: bool
    digits: str
    marks: str
    symbol: str = ""
    unit: Literal["", "known", "other", "prefix"] = ""

    def value(self, mark: str) -> float:
        plain = self.digits.replace("," if mark == "." else ".", "").replace(",", ".")
        if self.symbol == "%":  # shifting the exponent rounds once, where dividing would twice
            mantissa, _, exponent = plain.lower().partition("e")
            plain = f"{mantissa}e{int(exponent or 0) - 2}"
        return -float(plain) if self.is_negative else float(plain)


def parse(word: str) -> Spelled | None:
    """The parts of a number, or None if ``word`` is none under either decimal mark."""
    if _BARE.fullmatch(word):
        is_either = "." not in word or _READABLE[","].fullmatch(word.lstrip("-"))
        return Spelled(word[0] == "-", word.lstrip("-"), ".," if is_either else ".")
    if not word.isascii():
        word = unicodedata.normalize("NFKC", word).translate(_IN_ASCII).strip()
        word = re.sub(r"^[–‐]", "-", re.sub(r"\d", lambda digit: str(int(digit[0])), word))
    if forced := _FORCED_TEXT.fullmatch(word):
        word = forced[1] or forced[2]
    if digits := _WORDS.get(word.lstrip("+-").lower()):
        return Spelled(word[0] == "-", digits, ".,")
    match = _SPELLED.fullmatch(word)
    if match is None or word.count("(") != word.count(")"):
        return None
    digits = re.sub("[ '’]", "", match["digits"])
    marks = "".join(mark for mark, form in _READABLE.items() if form.fullmatch(digits))
    signs = [sign for sign in match.group("open", "sign", "inner", "trailing") if sign]
    symbols = [
        symbol for symbol in match.group("prefix", "before", "after", "unit", "word") if symbol
    ]
    if not marks or len(signs) > 1:
        return None
    is_negative = signs not in ([], ["+"])
    cell = Spelled(is_negative, digits, marks, " ".join(symbols))
    if match["prefix"]:
        return cell._replace(unit="prefix")
    if match["unit"] or match["word"]:
        return cell._replace(unit="known" if match["unit"] else "other")
    return cell


def is_number(word: str) -> bool:
    """With no unit, but perhaps a currency or percent sign."""
    return (cell := parse(word)) is not None and not cell.unit


def is_unit(word: str) -> bool:
    return re.fullmatch(rf"[(\[].*[)\]]|%|{_CURRENCY}|{_UNIT}|{_UNIT_WORDS}", word) is not None


def shown_mark(cells: Iterable[Spelled | None]) -> str | None:
    """The decimal mark that most of these cells need, or None if none needs one."""
    votes = Counter(cell.marks for cell in cells if cell is not None)
    if votes[","] > votes["."]:
        return ","
    return "." if votes["."] else None


def implied_mark(cells: Sequence[Spelled | None]) -> str | None:
    """For one column whose marks are all followed by three digits: these part thousands if the
    currency says so, or if several cells go without, as a fixed three decimals would not."""
    numbers = [cell for cell in cells if cell is not None]
    marks = {mark for cell in numbers for mark in ".," if mark in cell.digits}
    if marks == {","} and any(cell.symbol in _WRITTEN_WITH_A_POINT for cell in numbers):
        return "."
    unmarked = {cell.digits for cell in numbers if cell.digits.isdigit() and len(cell.digits) == 3}
    if len(marks) == 1 and (len(unmarked) > 1 or any(c.symbol in _WITHOUT_CENTS for c in numbers)):
        return "," if "." in marks else "."
    return None


def is_ambiguous(cell: Spelled | None) -> bool:
    return cell is not None and len(cell.marks) == 2 and cell.value(".") != cell.value(",")


def values_of(cells: Sequence[Spelled | None], counts: Array, mark: str) -> Array:
    """NaN for a cell that is no number, needs the other mark, or is in another unit than most
    rows are. A currency sign may be left off, but a percent sign or a unit may not."""
    rows: Counter[str] = Counter()
    currencies = set()
    for cell, count in zip(cells, counts.tolist(), strict=True):
        if cell is not None:
            rows[cell.symbol] += count
            currencies |= set() if cell.unit or cell.symbol in ("", "%") else {cell.symbol}
    allowed = {max(sorted(rows), key=rows.__getitem__, default="")}
    if currencies and allowed <= {"", *currencies}:
        allowed = {"", max(sorted(currencies), key=rows.__getitem__)}
    return np.array(
        [
            cell.value(mark) if cell and mark in cell.marks and cell.symbol in allowed else np.nan
            for cell in cells
        ]
    )
