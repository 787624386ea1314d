"""What every document format is converted to."""

import re
from typing import NamedTuple

from sitewell.extraction.metadata import tidy

# What programs write when the author gave no title.
_STAND_IN_TITLE = re.compile(
    r"untitled.*|(?:powerpoint |word )?(?:presentation|document|slide|sheet|book) ?\d*|microsoft \w+ - .*"
    r"|.*\.(?:docx?|pptx?|xlsx?|pdf|dvi|indd|html?)",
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
