"""A chunk as the index stores it for a hit, and as a model reads it."""

import json
import zlib
from typing import NamedTuple

from sitewell.page import digest
from sitewell.search.chunking.chunks import Chunk
from sitewell.search.prose import lines_of

LONGEST_TITLE = 300


class Passage(NamedTuple):
    title: str
    chunk: Chunk
    is_at_anchor: bool  # Whether its anchor, or else the top of the page, leads to its very start.

    def packed(self) -> bytes:
        return zlib.compress(json.dumps(self).encode(), 1)

    @classmethod
    def unpacked(cls, stored: bytes) -> "Passage":
        title, (headings, anchor, text), is_at_anchor = json.loads(zlib.decompress(stored).decode())
        return cls(title, Chunk(tuple(headings), anchor, text), is_at_anchor)


def text_to_embed(title: str, chunk: Chunk) -> str:
    """The title and the headings say what a chunk is about, which its own words often do not."""
    title, top = title[:LONGEST_TITLE], chunk.headings[0] if chunk.headings else ""
    is_repeated = top and (title.startswith(top) or top.startswith(title))
    names = chunk.headings if is_repeated else (title, *chunk.headings)
    return f"{' > '.join(names)}: {' '.join(lines_of(chunk.text))}"


def passage_key(embedded: str) -> int:
    """That text has no addresses in it, so its vector is kept when its page moves or its links change."""
    return int(digest(embedded)[:16], 16) >> 1
