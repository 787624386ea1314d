"""How much a page is about a subject, from 0 to 1."""

import re
import unicodedata
from collections.abc import Iterable
from math import prod
from urllib.parse import unquote

from sitewell import urls
from sitewell.page import Content
from sitewell.stemming import stem

THRESHOLD = 0.3

_WORD = re.compile(r"[^\W_]+(?:\+\+|#)?")
_ACCENT = re.compile("[\u0300-\u036f]")
_UNSPACED_SCRIPT = re.compile("[\u0e00-\u0eff\u1100-\u11ff\u3040-\u30ff\u3400-\u9fff]")
_VERSION = re.compile(r"v?\d+x?")
_FILLER = frozenset(
    "a an and by for from how in of on or the to with welcome home index html htm php www com org net io dev en"  # noqa: SIM905
    " doc docs documentation manual guide reference api help center centre support wiki portal user developer"
    " official latest stable current js".split()
)
_TITLE_SEPARATOR = re.compile(r"\s[|–—·•»-]\s|:\s")
_LINK_LABEL = re.compile(r"(?<!\\)\[((?:[^\[\]\\]|\\.)*)\]\(")

_IN_TITLE, _IN_PATH, _IN_BREADCRUMBS, _IN_HEADINGS, _IN_TEXT = 1.0, 0.9, 0.7, 0.8, 0.6
_TELLING_HEADING_SHARE = 0.5
_TELLING_DENSITY = 0.02
_LINK_SHARE_OF_AN_INDEX = 0.6
_PADDING_CHARACTERS = 1_200  # So that one mention in a tiny page is not a high density.
_CHARACTERS_A_WORD = 6


def names_of_site(url: str, title: str, site_name: str | None) -> list[str]:
    """What a start page tells of the whole site's name."""
    is_home = not _telling(_words(unquote(urls.split(url).path)))
    names = [site_name, _TITLE_SEPARATOR.split(title)[0] if is_home else None]
    return [name for name in names if name]


class Subject:
    def __init__(self, subject: str, site_names: Iterable[str] = ()) -> None:
        words = list(dict.fromkeys(_words(subject)))
        self._terms = {word: _Term(word) for word in _telling(words) or words}
        self._site_names = list(site_names)

    def relevance(self, content: Content, url: str) -> float:
        # A word that names the site is true of every page, so the other words decide.
        site = self._terms_naming_site(content, url)
        terms = [term for word, term in self._terms.items() if word not in site]
        if not terms:
            return 1.0
        parts = urls.split(url)
        title, trail, text = _plain(content.title), _plain(" / ".join(content.breadcrumbs)), _plain(content.text)
        if any(term.is_in(text) for term in terms) and _is_index(content):
            text = ""  # Its words are about the pages that it points at.
        path = _plain(unquote(f"{parts.path} {parts.query} {parts.fragment}"))
        headings = [_plain(heading.text) for heading in content.outline]
        length = (len(text) + _PADDING_CHARACTERS) / _CHARACTERS_A_WORD

        def score(term: _Term) -> float:
            heading_share = sum(term.is_in(heading) for heading in headings) / (len(headings) or 1)
            evidence = (
                _IN_TITLE * term.is_in(title),
                _IN_PATH * term.is_in(path),
                _IN_BREADCRUMBS * term.is_in(trail),
                _IN_HEADINGS * min(heading_share / _TELLING_HEADING_SHARE, 1),
                _IN_TEXT * min(term.count(text) / length / _TELLING_DENSITY, 1),
            )
            return 1 - prod(1 - each for each in evidence)

        scores = list(map(score, terms))
        mean = sum(scores) / len(scores)
        # A page strong on one word and silent on the rest is about something else.
        return round(mean * mean / max(scores), 3) if mean else 0.0

    def _terms_naming_site(self, content: Content, url: str) -> set[str]:
        labels = [re.sub(r"(js|lang|project|hq)$", "", label) for label in urls.split(url).site.split(".")[:-1]]
        found: set[str] = set()
        for name in (*self._site_names, content.site_name or "", *labels):
            words = _telling(_words(name))
            named = {word for word, term in self._terms.items() if any(map(term.is_in, words))}
            if 2 * len(named) >= len(words):
                found |= named
        return found


def _is_index(content: Content) -> bool:
    return sum(map(len, _LINK_LABEL.findall(content.markdown))) > _LINK_SHARE_OF_AN_INDEX * len(content.text)


def _plain(text: str) -> str:
    return text.lower() if text.isascii() else _ACCENT.sub("", unicodedata.normalize("NFKD", text.casefold()))


def _words(text: str) -> list[str]:
    return _WORD.findall(_plain(text))


def _telling(words: list[str]) -> list[str]:
    return [word for word in words if word not in _FILLER and not _VERSION.fullmatch(word)]


class _Term:
    """A word of the subject, in any of its inflections and with any number after it."""

    def __init__(self, word: str) -> None:
        self._stem = stem(word)
        if _UNSPACED_SCRIPT.search(word):
            self._candidates = re.compile(f"({re.escape(word)})")
            return
        # A stem's last letter may be in no form of the word: that of `policy` is `polici`.
        start = re.escape(self._stem[:-1] if self._stem.isalpha() and len(self._stem) > 2 else self._stem)
        # The start comes first, and looks back for a boundary, because the engine finds a literal quickly.
        self._candidates = re.compile(rf"({start}(?<![^\W_]{start})[^\W\d_]*)\d*(?![^\W_]|\+\+|#)")

    def count(self, text: str) -> int:
        return sum(stem(word) == self._stem for word in self._candidates.findall(text))

    def is_in(self, text: str) -> bool:
        return any(stem(word[1]) == self._stem for word in self._candidates.finditer(text))
