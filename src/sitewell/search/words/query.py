"""What a user typed, as weighted terms. There is no syntax, so nothing can be wrong."""

import re
from itertools import pairwise
from typing import NamedTuple

from sitewell.search.words.terms import is_unspaced, parts_of, terms_of_token, tokens_of

MOST_CHARACTERS = 1_000
_MOST_TERMS = 48

_OPERATOR = re.compile(r"(?<!\S)[!#$%&*+\-/:<=>?@^|~]{1,4}(?!\S)")
_MEMBER = re.compile(r"\b(\w+)(?:\.|::)(\w+)$")
_PUNCTUATION = frozenset(f"`{mark}`" for mark in ("?", "!", "-", "--", ":", "&", "/"))
_FILLER = frozenset(
    "a about am an and any are as at be been but by can could did do does for from had has have how i if in into"  # noqa: SIM905
    " is it its me my no not of on or our s should so some t than that the their them then there these they this to"
    " was way we were what when where which who why will with would you your".split()
)
_OF_FILLER, _OF_PART, _OF_CHARACTER = 0.1, 0.5, 0.2


class Query(NamedTuple):
    weights: dict[str, float]
    telling: list[str]  # The terms that are not of filler words.
    pairs: list[tuple[str, str]]  # Of terms that were typed one after the other.
    whole: str  # As a heading that said just this would be indexed.
    owner: str  # Likewise for the two names, if the query is one such as List.add.
    member: str
    typed: str


def query_of(typed: str) -> Query:
    typed = " ".join(typed[:MOST_CHARACTERS].split()).removesuffix("()")
    tokens = tokens_of(_OPERATOR.sub(r"`\g<0>`", typed))
    tokens = [token for token in tokens if token not in _PUNCTUATION] or tokens
    fillers = [_is_filler(token) for token in tokens]
    weights: dict[str, float] = {}
    telling: list[str] = []
    sequence: list[str] = []
    for token, is_filler in zip(tokens, fillers, strict=True):
        terms, parts = terms_of_token(token).split(), parts_of(token)
        is_telling = not is_filler or all(fillers)
        for term in terms:
            weight = 1 if is_telling else _OF_FILLER
            if len(terms) > 1 and term in parts:
                weight = _OF_CHARACTER if is_unspaced(token) else _OF_PART
            if term in weights or len(weights) < _MOST_TERMS:
                weights[term] = max(weight, weights.get(term, 0))
                telling += [term] * is_telling
        sequence += [] if is_unspaced(token) else terms
    pairs = [pair for pair in dict.fromkeys(pairwise(sequence)) if weights.keys() >= set(pair)]
    whole = " ".join(map(terms_of_token, tokens))
    return Query(weights, list(dict.fromkeys(telling)), pairs, whole, *_owner_and_member(tokens), typed)


def _owner_and_member(tokens: list[str]) -> tuple[str, str]:
    names = _MEMBER.search(tokens[0]) if len(tokens) == 1 else None
    return (terms_of_token(names[1]), terms_of_token(names[2])) if names else ("", "")


def _is_filler(token: str) -> bool:
    """In capitals it is a keyword, such as SQL's IN."""
    return token.lower() in _FILLER and not (token.isupper() and len(token) > 1)
