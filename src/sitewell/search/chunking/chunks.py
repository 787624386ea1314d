"""A document as passages that follow its headings."""

from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from sitewell.page import Content, digest
from sitewell.search.chunking.blocks import Block, is_term
from sitewell.search.chunking.pages import Pages
from sitewell.search.chunking.sections import Section, cited_url, sections_of
from sitewell.search.chunking.splitting import pieces_of
from sitewell.store.records import Document, freshness

MOST_CHARACTERS = 2_000

_ENOUGH_BEFORE_A_TERM = 400
_LONGEST_PREFACE = 400


class Chunk(NamedTuple):
    headings: tuple[str, ...]
    anchor: str | None
    text: str

    @property
    def heading(self) -> str:
        return " > ".join(self.headings)


def chunks_of(content: Content) -> Iterator[Chunk]:
    """Sections never share a chunk, so an edit in one leaves the chunks of the others as they were."""
    pages = Pages(content) if content.page_starts else None
    for section in _joined(sections_of(content)):
        headings = tuple(heading.text for heading in section.path)
        entries = [(next(iter(each.anchors.values()), section.anchor), each.blocks) for each in section.entries()]
        for anchor, blocks in pages.parts_of(section) if pages else entries:
            for text in _texts(blocks):
                yield Chunk(headings, anchor, text)


def chunk_entries(document: Document, content: Content, *, is_for_a_file: bool = False) -> Iterator[dict[str, Any]]:
    """As chunks.jsonl and the API give them."""
    seen = Counter[str]()
    for chunk in chunks_of(content):
        seen[chunk.text] += 1
        yield {
            "id": digest(document.key, chunk.text, str(seen[chunk.text]))[:32],
            "url": cited_url(document.url, chunk.anchor),
            "title": document.citation,
            "heading": chunk.heading,
            "headings": list(chunk.headings),
            "text": chunk.text,
            "gone": document.gone_at is not None,
            **freshness(document, is_for_a_file=is_for_a_file),
        }


def _joined(sections: Iterable[Section]) -> Iterator[Section]:
    """A heading with nothing under it but a subsection goes with that, as do a few words above the main heading."""
    bare: Section | None = None
    for section in sections:
        is_bare = len(section.blocks) == 1 if section.path else len(section.markdown) < _LONGEST_PREFACE
        if bare and _leads_into(bare, section):
            anchors = {place + len(bare.blocks): anchor for place, anchor in section.anchors.items()}
            section = Section(section.path, bare.blocks + section.blocks, anchors)
        elif bare:
            yield bare
        bare = section if is_bare else None
        if not is_bare:
            yield section
    if bare:
        yield bare


def _leads_into(bare: Section, section: Section) -> bool:
    return len(section.path) > len(bare.path) if bare.path else section.path[0].level == 1


def _texts(blocks: list[Block]) -> Iterator[str]:
    held: list[str] = []
    size = 0
    for block in blocks:
        for number, piece in enumerate(filter(str.strip, pieces_of(block, MOST_CHARACTERS))):
            # A definition starts a chunk of its own, which also keeps an edit from shifting every later cut.
            opens_definition = size > _ENOUGH_BEFORE_A_TERM and is_term(piece) and not is_term(held[-1])
            if held and (number or opens_definition or size + len(piece) > MOST_CHARACTERS):
                is_lead_in = len(held) > 1 and is_term(held[-1]) and len(held[-1]) + 2 + len(piece) <= MOST_CHARACTERS
                carried = [held.pop()] if is_lead_in else []
                yield "\n\n".join(held)
                held, size = carried, sum(len(each) + 2 for each in carried)
            held.append(piece)
            size += len(piece) + 2
    if held:
        yield "\n\n".join(held)
