"""Cuts a PDF's sections where its pages end, so that each chunk cites the page that it is on."""

import re
from bisect import bisect
from collections.abc import Iterator
from itertools import groupby

from sitewell.page import Content
from sitewell.search.chunking.blocks import Block, closing_fence, heading_of, is_table
from sitewell.search.chunking.sections import Section

_SENTENCE_END = re.compile(r"[.!?;:] (?=[^\W\d])|[。！？](?=.)")


class Pages:
    """Is given the document's sections in order."""

    def __init__(self, content: Content) -> None:
        self._markdown, self._starts = content.markdown, content.page_starts
        self._reached = 0

    def parts_of(self, section: Section) -> Iterator[tuple[str, list[Block]]]:
        """Each with its anchor, which PDF viewers open."""
        placed = [each for block in section.blocks for each in self._by_page(block)]
        for at in reversed(range(len(placed) - 1)):
            if heading_of(placed[at][1]):  # One at the foot of a page stays with its text.
                placed[at] = placed[at + 1][0], placed[at][1]
        for page, alike in groupby(placed, key=lambda each: each[0]):
            yield f"page={page}", [block for _, block in alike]

    def _by_page(self, block: Block) -> Iterator[tuple[int, Block]]:
        lines = [each for part in block for each in self._pieces(part)]
        for index, (page, alike) in enumerate(groupby(lines, key=lambda each: each[0])):
            header = block[:2] if index and is_table(block) else []
            yield page, header + [line for _, line in alike]

    def _pieces(self, part: str) -> Iterator[tuple[int, str]]:
        """A sentence or a row that runs over a page's end is cited where it begins."""
        start = max(self._markdown.find(part, self._reached), self._reached)
        self._reached = start + len(part)
        page = bisect(self._starts, start)
        is_whole = part.startswith(("|", "#")) or closing_fence(part.partition("\n")[0])
        while not is_whole and page < len(self._starts):
            end = _SENTENCE_END.search(part, max(self._starts[page] - start - 1, 0))
            if end is None:
                break
            yield page, part[: end.end()].rstrip()
            start, part = start + end.end(), part[end.end() :]
            page = bisect(self._starts, start)
        yield page, part
