"""Levels of categories and groups, with one spelling whatever format they came in."""

import datetime
import re
import unicodedata
from collections.abc import Sequence

import numpy as np
import pandas as pd

from curvecheck.tables.census import MISSING_WORDS, factorized
from curvecheck.tables.times import DATE_LIKE, as_times

_ZERO_FRACTION = re.compile(r"(-?(?:0|[1-9]\d*))\.0+")
_ISO_TIME = re.compile(r"\d{4}-\d\d-\d\d[ T]\d\d:\d\d(:\d\d(\.\d+)?)?(Z|[-+]\d\d:?\d\d)?")
_TRUTHS = {"true": "True", "false": "False"}


def as_levels(column: pd.Series, known: Sequence[str] | None = None) -> pd.Categorical:
    """The column as sorted text levels, in the spelling of the ``known`` ones that they match.

    A word such as ``NA`` is missing, unless it is known or, with none known, a declared category.
    """
    codes, distinct = factorized(column)
    words = list(map(level_text, distinct))
    is_declared = known is None and isinstance(column.dtype, pd.CategoricalDtype)
    kept = set(known or ())
    missing = set() if is_declared else missing_levels(words)
    words = [word if word in kept else "" if word in missing else _plain(word) for word in words]
    if known:
        words = respelled(words, known)
    places = {level: place for place, level in enumerate(sorted(set(words) - {""}))}
    recoded = np.array([*(places.get(word, -1) for word in words), -1])[codes]
    return pd.Categorical.from_codes(recoded, pd.Index(list(places), object), validate=False)


def level_text(value: object) -> str:
    """One spelling for a level, whether it arrives as 1 or 1.0, or as a date or its midnight."""
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    elif isinstance(value, datetime.datetime | np.datetime64):
        time = pd.Timestamp(value)
        time = time if time.tz is None else time.tz_convert("UTC").tz_localize(None)
        return str(time).removesuffix(" 00:00:00")
    return unicodedata.normalize("NFC", str(value).strip().replace("\xa0", " "))


def respelled(words: list[str], known: Sequence[str]) -> list[str]:
    """Each word as the one known level that is the same number or date, if there is just one."""
    strangers = list(set(words).difference(known, [""]))
    if not strangers:
        return words
    spellings = pd.Series(known, _meanings(known), object)
    spelling = spellings[~spellings.index.duplicated(keep=False)].to_dict()
    meanings = zip(strangers, _meanings(strangers), strict=True)
    matched = {word: spelling.get(meaning, word) for word, meaning in meanings}
    return [matched.get(word, word) for word in words]


def missing_levels(words: Sequence[str]) -> set[str]:
    """Those that stand for no value. "None" is an answer, and so is "-" beside "+"."""
    missing = MISSING_WORDS - {"none"} - ({"-"} if "+" in words else set())
    return {word for word in words if word.lower() in missing}


def _plain(word: str) -> str:
    if whole := _ZERO_FRACTION.fullmatch(word):
        return whole[1]
    if _ISO_TIME.fullmatch(word) and pd.notna(time := pd.to_datetime(word, errors="coerce")):
        return level_text(time)
    return _TRUTHS.get(word.lower(), word)


def _meanings(words: Sequence[str]) -> list[str]:
    meanings = list(map(_as_number, words))
    places = [place for place, word in enumerate(words) if DATE_LIKE.fullmatch(word)]
    if places:
        times = as_times(pd.Series([words[place] for place in places], places, object))
        for place, time in times.dropna().items():
            meanings[place] = str(time)
    return meanings


def _as_number(word: str) -> str:
    digits = {"true": "1", "false": "0"}.get(word.lower(), word)
    if re.fullmatch(r"[-+]?\d+(\.0*)?", digits):
        return str(int(digits.partition(".")[0]))
    # To the precision of float32, in which some formats hold them.
    return f"{float(digits):.7g}" if re.fullmatch(r"[-+]?\d*\.\d+", digits) else word
