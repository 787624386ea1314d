"""A chunk as a row of the index."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from itertools import takewhile

from sitewell import precedence
from sitewell.page import Content
from sitewell.search.chunking.chunks import Chunk, chunks_of
from sitewell.search.passages import LONGEST_TITLE, Passage, passage_key, text_to_embed
from sitewell.search.prose import without_links
from sitewell.search.words.languages import language_of
from sitewell.search.words.terms import terms_of
from sitewell.store.search.records import Entry, Fields

# What a passage defines: a line in bold, or the code or bold that opens a table row or a list item, up to any "(".
_DEFINED = re.compile(r"\n(?:\*\*|[|*-] (?=`[^`\n]+`.|\*\*))([^\n(|<]{1,100})")
_NUMBERING = re.compile(r"^(?:\w+\s)?(?:\d+|[A-Z])\.(?:\d+\.?)*\s+")
_AFTERWORD = re.compile(r"[(=]| [|–—·-] ")
_LONGEST_NAME = 300


def entries_of(content: Content, start: int = 0) -> Iterator[Entry]:
    language = language_of(content)
    title = names_of(content.title, language)
    term_anchors = {term.anchor for term in content.terms}
    anchored = {heading.anchor: heading.text[:_LONGEST_NAME] for heading in content.outline}
    previous: Chunk | None = None
    anchors_met: set[str | None] = set()
    for number, chunk in enumerate(chunks_of(content)):
        precedence.checkpoint()
        is_at_anchor = number == 0 or (chunk.anchor not in anchors_met and _opens_with_anchor(chunk, anchored))
        anchors_met.add(chunk.anchor)
        if number < start:
            previous = chunk
            continue
        text, labels = without_links(chunk.text)
        *outer, own = [names_of(heading, language) for heading in chunk.headings] or [title]
        if previous is None:
            own += title * (own != title)  # The first chunk stands for the page.
        elif previous.headings == chunk.headings and (previous.anchor == chunk.anchor or chunk.anchor in term_anchors):
            outer, own = [*outer, own], ""  # A heading names the start of its section more than the rest.
        previous = chunk
        fields = Fields(
            title=title,
            outer="".join(heading for heading in outer if heading != title),
            heading=own,
            defined="".join(f" {terms_of(name, language)} \n" for name in _DEFINED.findall(f"\n{text}")),
            body=f" {terms_of(text, language)} ",
        )
        # A PDF's viewer takes a page's number and nothing else.
        passage = Passage(content.title[:LONGEST_TITLE], chunk, is_at_anchor or bool(content.page_starts))
        yield Entry(
            fields=fields,
            language=language,
            link_share=sum(map(len, labels)) / (len(text) or 1),
            passage=passage.packed(),
            passage_key=passage_key(text_to_embed(content.title, chunk)),
        )


def _opens_with_anchor(chunk: Chunk, anchored: Mapping[str | None, str]) -> bool:
    """A section that has no anchor borrows that of a section around it. `anchored` gives headings by their anchors."""
    if chunk.anchor is None or chunk.anchor not in anchored:
        return chunk.anchor is not None
    own = sum(1 for _ in takewhile(lambda block: block.startswith("#"), chunk.text.split("\n\n")))
    return anchored[chunk.anchor] in chunk.headings[-max(own, 1) :]


@lru_cache(maxsize=1_024)
def names_of(heading: str, language: str) -> str:
    """`2.1. csv — File reading` goes by `csv`, and by `csv — File reading`."""
    whole = _NUMBERING.sub("", heading[:_LONGEST_NAME])
    names = dict.fromkeys(filter(None, (terms_of(each, language) for each in (_AFTERWORD.split(whole)[0], whole))))
    return "".join(f" {name} \n" for name in names)
