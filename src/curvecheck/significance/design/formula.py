"""Model formulas such as ``"species * sex + age"``, parsed by patsy and never evaluated."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from curvecheck.core.errors import OptionError, TableError
from curvecheck.core.types import Name
from curvecheck.core.words import quote, suggestion
from curvecheck.significance.design.design import TermNames

_OPERATOR = r"\*\*\s*\d+|[-+*:/()~]"
_ENDS = r"(?=\s*(?:[-+*:/()~]|$))"


class Formula(NamedTuple):
    responses: list[Name]
    terms: tuple[TermNames, ...]
    as_factors: set[Name]
    """Columns written as ``C(name)``."""


def parse_formula(formula: str, known: Sequence[Name]) -> Formula:
    from patsy import ModelDesc, PatsyError

    if not isinstance(formula, str):
        raise OptionError(
            f'formula must be text, such as "species * sex + age"; got {formula!r}.',
            option="formula",
        )
    masked, as_factors = _masked(formula, known)
    try:
        description = ModelDesc.from_formula(masked)
    except PatsyError:
        raise OptionError(
            f"The formula {formula!r} is incomplete. Join column names with +, : and *, as in "
            '"species * sex + age".',
            option="formula",
        ) from None
    left, right = (
        [tuple(known[int(factor.code[1:])] for factor in term.factors) for term in side]
        for side in (description.lhs_termlist, description.rhs_termlist)
    )
    # As in R: simple terms first, and a term's names in the order that the formula brings them.
    order = list(dict.fromkeys(name for term in right for name in term))
    terms = sorted((tuple(sorted(term, key=order.index)) for term in right if term), key=len)
    if not terms:
        raise OptionError(f"The formula {formula!r} has no term to test.", option="formula")
    return Formula([name for term in left for name in term], tuple(terms), as_factors)


def _masked(formula: str, known: Sequence[Name]) -> tuple[str, set[Name]]:
    """The formula with ``v0``, ``v1``, ... for its names, so that patsy sees no user's text."""
    places = {str(name): place for place, name in enumerate(known) if str(name) in formula}
    # Longest first, so that "Weight (kg)" is one name even beside a column "Weight".
    bare = "|".join(map(re.escape, sorted(places, key=len, reverse=True))) or "(?!)"
    name = rf"""`([^`]*)`|Q\("([^"]*)"\)|Q\('([^']*)'\)|({bare}){_ENDS}"""
    plain, factor = re.compile(name), re.compile(rf"C\(\s*(?:{name})\s*\)")
    tokens, as_factors, rest = [], set(), formula.strip()
    while rest:
        if found := plain.match(rest) or factor.match(rest):
            text = next(group for group in found.groups() if group is not None)
            if text not in places:
                raise _unknown(text, known)
            tokens.append(f"v{places[text]}")
            if found.re is factor:
                as_factors.add(known[places[text]])
        elif found := re.match(_OPERATOR, rest):
            tokens.append(found[0])
        else:
            raise _unknown(re.split(r"[-+*:/~]", rest)[0].strip(), known)
        if len(tokens) > 1 and re.fullmatch(r"(v\d+|\))(v\d+|\()", "".join(tokens[-2:])):
            raise _unknown(formula, known)
        rest = rest[found.end() :].lstrip()
    return " ".join(tokens), as_factors


def _unknown(text: str, known: Sequence[Name]) -> TableError:
    return TableError(
        f"{quote(text)} in the formula is not a column. {suggestion(text, known)} A formula holds "
        "only column names and C(name): make any other predictor a column first.",
        column=text,
        option="formula",
    )
