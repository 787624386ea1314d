"""Text as the terms that are indexed and searched for. Both databases are given these, so they find the same.

A word gives its stem. A name gives itself and then its parts, so `pg_dump` is found as typed and by `dump`.
"""

import re
import unicodedata
from functools import lru_cache
from itertools import pairwise, repeat, zip_longest

from sitewell.stemming import ENGLISH, stem

UNSPACED = (
    "\u0e00-\u0eff\u1000-\u109f\u1780-\u17d3\u3005\u3041-\u30fa\u30fc\u3400-\u9fff\uac00-\ud7af\U00020000-\U0003ffff"
)
_RUN = r"[\w\u0900-\u0963\u0966-\u0dff]{1,80}+"  # Indic vowel signs are not letters to Python.
_SYMBOL = r"[!#$%&*+\-/:<=>?@^|~]"
_TOKEN = re.compile(
    rf"(?:(?<![\w-])--?(?=[A-Za-z]))?{_RUN}(?:(?:[.-]|::){_RUN}){{0,12}}+(?:(?:\+\+|#)(?!\w))?|`{_SYMBOL}{{1,4}}`"
)
_UNSPACED_RUN = re.compile(f"([{UNSPACED}]+)")
_JOINT = re.compile(r"[.-]|::")
_PART_BOUNDARY = re.compile(r"_+|(?<=[a-z0-9])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")
_ACCENT_OR_INVISIBLE = re.compile("[\u0300-\u036f\u0591-\u05bd\u05c1\u05c2\u064b-\u065f\u00ad\u200b-\u200d\u2060]")
_STROKED = str.maketrans({"ø": "o", "ł": "l", "đ": "d", "ı": "i", "æ": "ae", "œ": "oe"})
_LONGEST_TERM = 80


def terms_of(text: str, language: str = ENGLISH) -> str:
    """In their order, between single spaces."""
    if text.isascii():
        return " ".join(map(_expanded, _TOKEN.findall(text), repeat(language)))
    return " ".join(map(terms_of_token, tokens_of(text), repeat(language)))


def tokens_of(text: str) -> list[str]:
    """Words, names, operators in backticks, and runs of a script that has no spaces."""
    text = unicodedata.normalize("NFC", _ACCENT_OR_INVISIBLE.sub("", unicodedata.normalize("NFKD", text)))
    pieces = _UNSPACED_RUN.split(text)
    return [token for at, piece in enumerate(pieces) for token in ([piece] if at % 2 else _TOKEN.findall(piece))]


def terms_of_token(token: str, language: str) -> str:
    if token.isascii() or not is_unspaced(token):
        return _expanded(token, language)
    # With no dictionary to find the words, every pair of characters stands for one.
    return " ".join([*(f"{one} {one}{other}" for one, other in pairwise(token)), token[-1]])


def parts_of(token: str, language: str) -> list[str]:
    """Those of its terms that are not made of others."""
    if is_unspaced(token):
        return list(token)
    words = [word for name in _JOINT.split(token) for word in _PART_BOUNDARY.split(name) if word]
    return [token[1:-1]] if token[0] == "`" else [stem(_folded(word), language) for word in words]


def is_unspaced(token: str) -> bool:
    return _UNSPACED_RUN.match(token) is not None


@lru_cache(maxsize=65_536)
def _expanded(token: str, language: str) -> str:
    if token[0] == "`":
        return token[1:-1]
    names = _JOINT.split(token.lstrip("-"))
    terms = [_folded(token)] if token[0] == "-" else []
    for name, following in zip_longest(names, names[1:]):
        if following:
            terms.append(_folded(f"{name}_{following}"))
        parts = [part for part in _PART_BOUNDARY.split(name) if part]
        if parts != [name]:
            terms.append(_folded(name) if "_" in name else stem(_folded(name), language))
        terms += [stem(_folded(part), language) for part in parts]
    return " ".join(terms)


def _folded(word: str) -> str:
    return word.casefold().translate(_STROKED)[:_LONGEST_TERM]
