"""What is embedded for a chunk."""

from sitewell.search.chunking.chunks import Chunk
from sitewell.search.prose import plain


def passage_of(title: str, chunk: Chunk) -> str:
    """The title and the headings say what a chunk is about, which its own words often do not."""
    names = dict.fromkeys(filter(None, (title, *chunk.headings)))
    return f"{' > '.join(names)}: {plain(chunk.text)}"
