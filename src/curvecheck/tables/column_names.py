"""What a column's name says that its whole numbers are, where the values alone cannot."""

import functools
import re
from typing import Literal

Hint = Literal["key", "key if unique", "date", "time", "amount", "none"]

_THINGS = (
    "account|acct|batch|booking|case|claim|client|cust|customer|device|doc|emp|employee|event|"
    "household|invoice|item|member|obs|order|participant|patient|person|policy|product|receipt|"
    "record|ref|respondent|row|run|sample|seq|serial|session|shipment|site|store|student|subj|"
    "subject|ticket|town|transaction|trip|txn|user|visit"
)
# Each is matched against the name's words, in lower case with single spaces. The first wins.
_PATTERNS: list[tuple[Hint, str]] = [
    (
        "key",
        r"(?!(n|num|number|count|has|is) )(.* )?(?<!per )"
        r"(id|idno|idnum|uid|identifier|sku|isbn|ean|upc|ssn|fips|barcode|"
        r"(tele)?phone|zip|unnamed 0|"
        rf"(zip|post|postal) ?code|({_THINGS}|phone) ?(id|key|no|nr|num|number))( \d+)?|id( \w+)+",
    ),
    (
        "date",
        r".*(timestamp|datetime|yymmdd).*|.+ed (at|on)|"
        r"(.+ )?(date|datum|dob|fecha|created|updated|modified)|date .*",
    ),
    ("time", r".*(epoch|unix).*|.+ (at|on|ts|dt|time)|.*date"),
    (
        "amount",
        r".*(amount|balance|budget|bytes|cost|income|popul|price|profit|revenue|salar|volume).*|"
        r"(.* )?(age|area|assets|cap|cents|count|debt|distance|dose|duration|elapsed|eur|fee|gdp|"
        r"height|latency|length|paid|pay|pop|qty|quantity|rank|rent|sales|score|size|spend|sum|"
        r"total|usd|value|views|wages?|weight|worth|year)( .*)?",
    ),
    (
        "time",
        r"(.* )?(date|datum|day|dob|dt|ds|fecha|t|[acm]?time|ts|when|created|updated|modified|"
        r"start|end|month|period)( .*)?",
    ),
    (
        "key if unique",
        rf"{_THINGS}|(.+ )?(nr|number|code|ref|key)|.+ (no|num)|pid|idx|index|rownames?|"
        r"level 0|column 1|",
    ),
]
_WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[^\W\dA-Z_]+|\d+")


@functools.lru_cache(maxsize=2**16)
def hint_of(name: object) -> Hint:
    if not isinstance(name, str):
        return "none"
    words = " ".join(_WORD.findall(name.replace("#", " no"))).lower()
    return next((hint for hint, form in _PATTERNS if re.fullmatch(form, words)), "none")
