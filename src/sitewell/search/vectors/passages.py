"""What is embedded for a chunk."""

from sitewell.page import digest
from sitewell.search.chunking.chunks import Chunk
from sitewell.search.prose import lines_of

LONGEST_TITLE = 300


def passage_of(title: str, chunk: Chunk) -> str:
    """The title and the headings say what a chunk is about, which its own words often do not."""
    title, top = title[:LONGEST_TITLE], chunk.headings[0] if chunk.headings else ""
    is_repeated = top and (title.startswith(top) or top.startswith(title))
    names = chunk.headings if is_repeated else (title, *chunk.headings)
    return f"{' > '.join(names)}: {' '.join(lines_of(chunk.text))}"


def key_of(passage: str) -> int:
    """A passage has no addresses in it, so its vector is kept when its page moves or its links change."""
    return int(digest(passage)[:16], 16) >> 1
