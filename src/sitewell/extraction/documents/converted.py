"""What every document format is converted to, and the rules that the formats share."""

import re
from functools import lru_cache
from typing import NamedTuple

from sitewell.extraction.html.metadata import tidy

# What programs write when the author gave no title.
_STAND_IN_TITLE = re.compile(
    r"untitled.*|(?:powerpoint |word )?(?:presentation|document|slide|sheet|book) ?\d*|microsoft \w+ - .*"
    r"|.*\.(?:docx?|pptx?|xlsx?|pdf|dvi|indd|html?)",
    re.I,
)

_FIXED_WIDTH = re.compile(
    r"mono(?!type)|courier|consol|menlo|monaco|typewriter|(?:source|fira|cascadia) ?code|nimbusmon|\b(?:cm|sf|tx)tt",
    re.I,
)


class Converted(NamedTuple):
    html: str
    title: str | None = None
    description: str | None = None
    language: str | None = None
    author: str | None = None
    published: str | None = None
    modified: str | None = None
    links: tuple[str, ...] = ()  # Those that `html` does not hold.


def own_title(*candidates: str | None) -> str:
    return next((title for title in map(tidy, candidates) if title and not _STAND_IN_TITLE.fullmatch(title)), "")


@lru_cache(maxsize=1024)
def is_fixed_width(font: str) -> bool:
    """Documents have no code element: a fixed-width font is the only sign of code."""
    return _FIXED_WIDTH.search(font) is not None
