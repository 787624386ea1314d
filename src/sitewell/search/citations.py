"""The address that opens a page at a hit."""

import re
from urllib.parse import quote, unquote

from sitewell.search.chunking.sections import cited_url
from sitewell.search.passages import Passage
from sitewell.search.prose import lines_of
from sitewell.search.words.terms import is_unspaced

_DIRECTIVE = ":~:text="
# A browser finds only text that the page shows in one piece, so a quotation ends before a picture, formula or note.
_NOT_SHOWN = re.compile(r"(?:!\[|(?<![\\`\w])\$|\[\^|<su[bp]>).*")
_NUMBER = re.compile(r"^\d+[.)] ")
_SENTENCE = re.compile(r".*?[。！？，、]")
_MOST_WORDS, _ENOUGH_WORDS, _MOST_CHARACTERS = 8, 4, 80
_LINES_TRIED = 3


def url_of(page_url: str, passage: Passage) -> str:
    """Where no anchor leads to the passage, a text fragment does. A browser that cannot find it uses the anchor."""
    url = cited_url(page_url, passage.chunk.anchor)
    if passage.is_at_anchor or not (words := _opening_words(passage.chunk.text)):
        return url
    return f"{url}{'#' * ('#' not in url)}{_DIRECTIVE}{quote(words, safe='').replace('-', '%2D')}"


def without_quotation(url: str) -> tuple[str, str]:
    """The address, and the words that its text fragment looks for."""
    address, _, words = url.partition(_DIRECTIVE)
    return (address.removesuffix("#"), unquote(words)) if "#" in address else (url, "")


def _opening_words(markdown: str) -> str:
    """A few words alone, such as a heading's, may also stand higher up the page."""
    lines = lines_of(_NOT_SHOWN.sub("", markdown))[:_LINES_TRIED]
    starts = [start for line in lines if (start := _start_of(_NUMBER.sub("", line)))]
    telling = (each for each in starts if len(each.split()) >= _ENOUGH_WORDS or is_unspaced(each))
    return next(telling, max(starts, key=len, default=""))


def _start_of(line: str) -> str:
    """It must end where a word does."""
    clause = _SENTENCE.match(line)
    words = (clause[0] if clause else line).split()[:_MOST_WORDS]
    while len(" ".join(words)) > _MOST_CHARACTERS:
        words.pop()
    return " ".join(words)
