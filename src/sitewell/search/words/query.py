"""What a user typed, as weighted terms. There is no syntax, so nothing can be wrong."""

import re
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from sitewell.search.words.languages import FILLER
from sitewell.search.words.terms import is_unspaced, parts_of, terms_of_token, tokens_of
from sitewell.stemming import ENGLISH

MOST_CHARACTERS = 1_000
_MOST_TERMS = 48

_OPERATOR = re.compile(r"(?<!\S)[!#$%&*+\-/:<=>?@^|~]{1,4}(?!\S)")
_MEMBER = re.compile(r"\b(\w+)(?:\.|::)(\w+)$")
_NAME = re.compile(r"(?=.*(?:[_<>=@#$%&*+/|~^\d]|\w[.:]+\w|[a-z][A-Z]|\(\))|-)\S{1,200}")
_PUNCTUATION = frozenset(f"`{mark}`" for mark in ("?", "!", "-", "--", ":", "&", "/"))
_OF_FILLER, _OF_PART, _OF_CHARACTER = 0.1, 0.5, 0.2


class Query(NamedTuple):
    weights: dict[str, float]
    telling: list[str]  # The terms that are not of filler words.
    pairs: list[tuple[str, str]]  # Of terms that were typed one after the other.
    whole: str  # As a heading that said just this would be indexed.
    owner: str  # Likewise for the two names, if the query is one such as List.add.
    member: str
    typed: str


def is_a_name(typed: str) -> bool:
    """Such as pg_dump, --max-pages, readAllBytes or ->>, which only the very same name can answer."""
    return _NAME.fullmatch(typed.strip()) is not None


@lru_cache(maxsize=64)
def query_of(typed: str, language: str = ENGLISH) -> Query:
    typed = " ".join(typed[:MOST_CHARACTERS].split()).removesuffix("()")
    tokens = tokens_of(_OPERATOR.sub(r"`\g<0>`", typed))
    tokens = [token for token in tokens if token not in _PUNCTUATION] or tokens
    fillers = [_is_filler(token, language) for token in tokens]
    weights: dict[str, float] = {}
    telling: list[str] = []
    sequence: list[str] = []
    for token, is_filler in zip(tokens, fillers, strict=True):
        terms, parts = terms_of_token(token, language).split(), parts_of(token, language)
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
    whole = " ".join(terms_of_token(token, language) for token in tokens)
    return Query(weights, list(dict.fromkeys(telling)), pairs, whole, *_owner_and_member(tokens, language), typed)


def _owner_and_member(tokens: list[str], language: str) -> tuple[str, str]:
    names = _MEMBER.search(tokens[0]) if len(tokens) == 1 else None
    return (terms_of_token(names[1], language), terms_of_token(names[2], language)) if names else ("", "")


def _is_filler(token: str, language: str) -> bool:
    """In capitals it is a keyword, such as SQL's IN."""
    return token.lower() in FILLER.get(language, ()) and not (token.isupper() and len(token) > 1)
