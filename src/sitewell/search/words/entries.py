"""A chunk as a row of the index."""

import json
import re
import zlib
from collections.abc import Iterator
from functools import lru_cache

from sitewell import precedence
from sitewell.page import Content
from sitewell.search.chunking.chunks import Chunk, chunks_of
from sitewell.search.prose import without_links
from sitewell.search.words.terms import terms_of
from sitewell.store.search.records import Entry, Fields

# What a passage defines: a line in bold, or the code or bold that opens a table row or a list item, up to any "(".
_DEFINED = re.compile(r"\n(?:\*\*|[|*-] (?=`[^`\n]+`.|\*\*))([^\n(|<]{1,100})")
_NUMBERING = re.compile(r"^(?:\w+\s)?(?:\d+|[A-Z])\.(?:\d+\.?)*\s+")
_AFTERWORD = re.compile(r"[(=]| [|–—·-] ")
_LONGEST_NAME = 300


def entries_of(content: Content, start: int = 0) -> Iterator[Entry]:
    title = _names(content.title)
    term_anchors = {term.anchor for term in content.terms}
    previous: Chunk | None = None
    for number, chunk in enumerate(chunks_of(content)):
        precedence.checkpoint()
        if number < start:
            previous = chunk
            continue
        text, labels = without_links(chunk.text)
        *outer, own = [_names(heading) for heading in chunk.headings] or [title]
        if previous is None:
            own += title * (own != title)  # The first chunk stands for the page.
        elif previous.headings == chunk.headings and (previous.anchor == chunk.anchor or chunk.anchor in term_anchors):
            outer, own = [*outer, own], ""  # A heading names the start of its section more than the rest.
        previous = chunk
        fields = Fields(
            title=title,
            outer="".join(heading for heading in outer if heading != title),
            heading=own,
            defined="".join(f" {terms_of(name)} \n" for name in _DEFINED.findall(f"\n{text}")),
            body=f" {terms_of(text)} ",
        )
        yield Entry(fields, sum(map(len, labels)) / (len(text) or 1), zlib.compress(json.dumps(chunk).encode(), 1))


def chunk_from(passage: bytes) -> Chunk:
    headings, anchor, text = json.loads(zlib.decompress(passage).decode())
    return Chunk(tuple(headings), anchor, text)


@lru_cache(maxsize=256)
def _names(heading: str) -> str:
    """`2.1. csv — File reading` goes by `csv`, and by `csv — File reading`."""
    whole = _NUMBERING.sub("", heading[:_LONGEST_NAME])
    names = dict.fromkeys(filter(None, map(terms_of, (_AFTERWORD.split(whole)[0], whole))))
    return "".join(f" {name} \n" for name in names)
