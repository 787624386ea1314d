"""What every document format is converted to, and the rules that the formats share."""

import re
from functools import lru_cache
from typing import NamedTuple

from sitewell import limits
from sitewell.errors import PageError
from sitewell.extraction.html.metadata import tidy

# What programs write when the author gave no title.
_STAND_IN_TITLE = re.compile(
    r"untitled.*|about:blank|(?:powerpoint |word )?(?:presentation|document|slide|sheet|book) ?\d*|microsoft \w+ - .*"
    r"|.*\.(?:docx?|pptx?|xlsx?|pdf|dvi|indd|html?)",
    re.I,
)

_FIXED_WIDTH = re.compile(
    r"mono(?!type|ton)|courier|consol|menlo|monaco|typewriter|(?:source|fira|cascadia) ?code|nimbusmon"
    r"|\b(?:cm|sf|tx)(?:sl|i)?tt",
    re.I,
)


class Properties(NamedTuple):
    title: str | None = None
    description: str | None = None
    language: str | None = None
    author: str | None = None
    published: str | None = None
    modified: str | None = None


class Converted(NamedTuple):
    html: str
    properties: Properties = Properties()
    links: tuple[str, ...] = ()  # Those that `html` does not hold.
    unread_pages: tuple[int, ...] = ()


def refuse_if_too_long(characters: int) -> None:
    if characters > limits.DOCUMENT_CHARACTERS:
        raise PageError(f"the document is too large: it holds more than {limits.DOCUMENT_CHARACTERS:,} characters")


def own_title(*candidates: str | None) -> str:
    return next((title for title in map(tidy, candidates) if title and not _STAND_IN_TITLE.fullmatch(title)), "")


@lru_cache(maxsize=1024)
def is_fixed_width(font: str) -> bool:
    """Documents have no code element: a fixed-width font is the only sign of code."""
    return _FIXED_WIDTH.search(font) is not None
