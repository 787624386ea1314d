"""The part of a hit that a person would want to see, with the words that were searched for marked."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sitewell.search.prose import lines_of
from sitewell.search.words.query import query_of
from sitewell.search.words.terms import UNSPACED, terms_of
from sitewell.stemming import ENGLISH

_WORD = re.compile(rf"[{UNSPACED}]|[^\W{UNSPACED}]+(?:\+\+|#)?")
_LENGTH, _LEAD = 240, 60
_PLACES_TRIED = 50


class Span(NamedTuple):
    text: str
    is_match: bool


def excerpt(markdown: str, typed: str, languages: Sequence[str] = (ENGLISH,)) -> list[Span]:
    """Plain text, which whoever shows it must escape."""
    text = " ".join(lines_of(markdown))
    wanted = {language: set(query_of(typed, language).telling) for language in languages}

    def is_wanted(word: str) -> bool:
        return any(terms.intersection(terms_of(word, language).split()[:1]) for language, terms in wanted.items())

    # Stemming keeps a word's first letter, which rules most words out cheaply.
    initials = {term[0] for terms in wanted.values() for term in terms}
    likely = (word for word in set(_WORD.findall(text)) if word[0].lower() in initials or not word.isascii())
    marked = set(filter(is_wanted, likely))
    matches = [word for word in _WORD.finditer(text) if word[0] in marked] if marked else []

    def variety(first: re.Match[str]) -> int:
        return len({each[0].lower() for each in matches if 0 <= each.start() - first.start() < _LENGTH - _LEAD})

    first = max(matches[:_PLACES_TRIED], key=variety).start() if matches else 0
    start = 0 if first <= _LEAD else text.find(" ", first - _LEAD, first) + 1 or first - _LEAD
    end = (
        len(text)
        if len(text) <= start + _LENGTH
        else max(text.rfind(" ", start, start + _LENGTH), start + _LENGTH - 30)
    )
    spans, at = [Span("… " * bool(start), False)], start
    for word in matches:
        if start <= word.start() and word.end() <= end:
            spans += [Span(text[at : word.start()], False), Span(word[0], True)]
            at = word.end()
    spans.append(Span(text[at:end] + " …" * (end < len(text)), False))
    return [span for span in spans if span.text]
