"""A document as the sections that its headings open."""

import re
from collections import defaultdict, deque
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from sitewell import urls
from sitewell.page import Content, Heading
from sitewell.search.chunking.blocks import Block, blocks_of, heading_of, is_term
from sitewell.search.prose import plain

_NOT_A_LETTER = re.compile(r"[\W_]+")
_TELLING_LETTERS = 60
_LONGEST_HEADING, _LONGEST_MARKDOWN = 300, 4_000


class Section(NamedTuple):
    """Up to the next heading of any level. What precedes the first heading has an empty path."""

    path: tuple[Heading, ...]
    blocks: list[Block]  # The first is its heading.
    anchors: dict[int, str]  # Of the entries that have their own, by the place of the block that opens each.

    @property
    def anchor(self) -> str | None:
        """Its own, or that of the nearest section around it."""
        return next((heading.anchor for heading in reversed(self.path) if heading.anchor), None)

    @property
    def markdown(self) -> str:
        return "\n\n".join(map("\n".join, self.blocks))

    def entries(self) -> Iterator["Section"]:
        """Cut before each entry that has an anchor. Names in a row share one definition, and so stay together."""
        start = 0
        for place in self.anchors:
            before = self.blocks[place - 1]
            is_another_name = place - 1 in self.anchors and is_term(before[0])
            if place > start and not is_another_name and not heading_of(before):
                yield self._part(start, place)
                start = place
        yield self._part(start, len(self.blocks))

    def _part(self, start: int, end: int) -> "Section":
        anchors = {place - start: self.anchors[place] for place in range(start, end) if place in self.anchors}
        return Section(self.path, self.blocks[start:end], anchors)


def sections_of(content: Content) -> Iterator[Section]:
    terms: defaultdict[str, deque[str]] = defaultdict(deque)
    for term in content.terms:
        if len(term.anchor) <= _LONGEST_HEADING:
            terms[_letters(term.text)[:_TELLING_LETTERS]].append(term.anchor)
    # The outline also has headings that lie within lists and quotes, so the two are paired by their words.
    outline: defaultdict[tuple[int, str], deque[Heading]] = defaultdict(deque)
    for heading in content.outline:
        outline[heading.level, _letters(heading.text)].append(heading)
    section = Section((), [], {})
    for block in blocks_of(content.markdown):
        if found := heading_of(block):
            if section.blocks:
                yield section
            level, text = found[0], plain(found[1][:_LONGEST_MARKDOWN])
            known = outline.get((level, _letters(text)))
            heading = known.popleft() if known else Heading(level, text, None)
            heading = heading._replace(text=heading.text[:_LONGEST_HEADING])
            if len(heading.anchor or "") > _LONGEST_HEADING:  # Each chunk would hold a copy.
                heading = heading._replace(anchor=None)
            section = Section((*(outer for outer in section.path if outer.level < level), heading), [], {})
        elif terms and (anchors := terms.get(_letters(plain(" ".join(block)[:_LONGEST_MARKDOWN]))[:_TELLING_LETTERS])):
            section.anchors[len(section.blocks)] = anchors.popleft()
        section.blocks.append(block)
    if section.blocks:
        yield section


def cited_url(url: str, anchor: str | None) -> str:
    """In a single-page app the fragment names the page, so only an anchor that does so too can replace it."""
    address, _, route = url.partition("#")
    if not anchor or (route and not urls.is_route(anchor)):
        return url
    return f"{address}#{quote(anchor, safe='!$&()*+,/:;=?@')}"


def _letters(text: str) -> str:
    return _NOT_A_LETTER.sub("", text)
