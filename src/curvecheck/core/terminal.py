"""Text as it can safely be printed."""

import re
import sys
import unicodedata

# Controls other than a line break, and the marks that reorder the text round them.
_CONTROLS = re.compile("[\x00-\x09\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")
_IN_ASCII = {
    "≤": "<=",
    "≥": ">=",
    "≠": "!=",
    "≈": "~",
    "±": "+/-",
    "−": "-",
    "×": "x",
    "·": "*",
    "²": "^2",
    "³": "^3",
    "√": "sqrt",
    "∞": "inf",
    "→": "->",
    "←": "<-",
    "…": "...",
    "–": "-",
    "—": "-",
    "‘": "'",
    "’": "'",
    "“": '"',
    "”": '"',
}


def without_controls(text: str) -> str:
    """Escape codes in a user's text are shown, and not obeyed."""
    return _CONTROLS.sub(lambda control: _escaped(control[0]), text)


def printable(text: str, encoding: str | None = None) -> str:
    """Without controls, and with a stand-in for each character that the encoding lacks.

    The default encoding is that of standard output.
    """
    text = without_controls(text)
    encoding = encoding or getattr(sys.stdout, "encoding", None) or "utf-8"
    lacking = (c for c in set(text) if not c.encode(encoding, errors="ignore"))
    return text.translate({ord(character): _stand_in(character) for character in lacking})


def _stand_in(character: str) -> str:
    name = unicodedata.name(character, "")
    if name.startswith("GREEK"):
        return name.rpartition("LETTER ")[2].lower().replace("lamda", "lambda")
    return _IN_ASCII.get(character) or _escaped(character)


def _escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()
