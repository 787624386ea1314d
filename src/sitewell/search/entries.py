"""A chunk as a row of the index."""

import json
import re
import zlib
from collections.abc import Iterator

from sitewell.page import Content
from sitewell.search.chunks import Chunk, chunks_of
from sitewell.search.prose import without_links
from sitewell.search.terms import terms_of
from sitewell.store.search.records import Entry, Fields

# What a passage defines: a line in bold, or the code or bold that opens a table row or a list item, up to any "(".
_DEFINED = re.compile(r"\n(?:\*\*|(?:\| |[-*] )(?=`|\*\*))((?:[^\n(|<]){1,100})")
_NUMBERING = re.compile(r"^(?:\w+\s)?(?:\d+|[A-Z])\.(?:\d+\.?)*\s+")


def entries_of(content: Content) -> Iterator[Entry]:
    title = _name(content.title)
    for chunk in chunks_of(content):
        text, labels = without_links(chunk.text)
        *outer, own = [_name(heading) for heading in chunk.headings] or [title]
        fields = Fields(
            title=_listed([title]),
            outer=_listed([heading for heading in outer if heading != title]),
            heading=_listed([own]),
            defined=_listed([terms_of(name) for name in _DEFINED.findall(f"\n{text}")]),
            body=f" {terms_of(text)} ",
        )
        yield Entry(fields, sum(map(len, labels)) / (len(text) or 1), zlib.compress(json.dumps(chunk).encode(), 1))


def chunk_from(passage: bytes) -> Chunk:
    headings, anchor, text = json.loads(zlib.decompress(passage))
    return Chunk(tuple(headings), anchor, text)


def _name(heading: str) -> str:
    return terms_of(_NUMBERING.sub("", heading[:300]))


def _listed(names: list[str]) -> str:
    return "\n".join(f" {name} " for name in names)
