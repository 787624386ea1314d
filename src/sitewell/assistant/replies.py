"""What the tools answer: Markdown of a bounded size, in which every passage has its source."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import takewhile
from urllib.parse import unquote

from sitewell import urls
from sitewell.errors import UsageError
from sitewell.page import timestamp
from sitewell.search.chunking.sections import Section, cited_url, sections_of
from sitewell.search.citations import without_quotation
from sitewell.search.prose import lines_of
from sitewell.search.results import Patience, Results, answer
from sitewell.search.vectors.models import is_switched_off
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Document, Event

MOST_CHARACTERS = 20_000

_PAGE_CHARACTERS = 14_000  # Of a document. The rest is room for its source and its list of sections.
_LIST_CHARACTERS = 3_000
_LONGEST_NAME = 300
_INDEXING_SECONDS, _LOADING_SECONDS = 20, 10  # Well within the time that clients wait for a tool.
_SECTIONS_NAMED = 5
_WEAK = "Even the best match is weak. If these passages do not answer the question, say that you do not know."
_GONE = "This page is gone from the site; what follows is its last known text."


def found(
    bases: Mapping[str, KnowledgeBase],
    query: str,
    limit: int,
    *,
    url_prefix: str | None,
    include_gone: bool,
    catch_up_later: Callable[[KnowledgeBase], None],
    embedding_seconds: float = 0,
) -> str:
    """`bases` are by slug, which a passage names if there are several."""
    started, results = time.monotonic(), {}
    for slug, base in bases.items():
        spent = time.monotonic() - started
        patience = Patience(max(_INDEXING_SECONDS - spent, 0), max(_LOADING_SECONDS - spent, 0), embedding_seconds)
        results[slug] = answer(base, query, limit, patience, url_prefix=url_prefix or "", include_gone=include_gone)
        if not results[slug].is_complete:
            catch_up_later(base)
    hits = sorted(((slug, hit) for slug in results for hit in results[slug].hits), key=lambda each: -each[1].score)
    passages = []
    for number, (slug, hit) in enumerate(hits[:limit], 1):
        lines = [f"[{number}] {hit.citation[: 2 * _LONGEST_NAME]}{hit.caveat}", f"Source: {hit.url}"]
        lines += [f"Knowledge base: {slug}"] * (len(bases) > 1)
        passages.append("\n".join([*lines, "", hit.text]))
    notes = [_WEAK] * bool(hits and hits[0][1].weak) + list(dict.fromkeys(_notes(list(results.values()))))
    passages = passages or ["Nothing was found. Try other or fewer words."]
    return bounded(["\n".join(notes)] * bool(notes) + passages, "\n\n---\n\n")


def _notes(results: Sequence[Results]) -> Iterator[str]:
    if not all(each.is_indexed for each in results):
        yield "Some pages are not indexed yet. Searching again will cover more of them."
    if unembedded := sum(each.unembedded for each in results):
        yield f"{unembedded:,} passages are still to embed, and until then are found only by their words."
    yield from (each.notice for each in results if each.notice and not is_switched_off())
    if results and all(each.is_corrected for each in results):
        yield f"Searched for: {results[0].query}"


def read(base: KnowledgeBase, url: str, section: str | None, offset: int, *, include_gone: bool = False) -> str:
    url, quoted = without_quotation(urls.parse_start_url(url))
    if (document := document_at(base, url)) is None:
        raise UsageError(f"the knowledge base has no page at {url}; search gives the addresses of those that it has")
    if document.gone_at is not None and not include_gone:
        raise UsageError(f"this page is gone from the site ({document.error}); include_gone gives its last known text")
    content = base.contents.load([document.content_id])[document.content_id]
    sections, notes = list(sections_of(content)), [_GONE] * (document.gone_at is not None)
    if document.is_stale:
        notes.append(f"This page is stale: the site last confirmed it at {timestamp(document.checked_at)}.")
    fragment = unquote(urls.split(url).fragment)
    chosen = _named(sections, section or fragment)
    if quoted and not section:
        chosen = [each for each in chosen or sections if quoted in " ".join(lines_of(each.markdown))][:1] or chosen
    if section and not chosen:
        raise UsageError(f"the page has no such section. {_listed(sections)}")
    if fragment and not chosen and not urls.is_route(fragment):
        notes.append("No heading has that anchor, so this is the whole page.")
    text = "\n\n".join(each.markdown for each in chosen) or content.markdown
    if offset and offset >= len(text):
        raise UsageError(f"the offset is past the end of the text, which has {len(text)} characters")
    end = _page_end(text, offset)
    anchor = (section or fragment).strip().removeprefix("#") if chosen else None
    if chosen and anchor not in chosen[0].anchors.values():
        anchor = chosen[0].anchor
    source = cited_url(document.url, anchor)
    lines = [document.citation[:_LONGEST_NAME], f"Source: {source}", f"Fetched: {timestamp(document.fetched_at)}"]
    parts = ["\n".join(lines + notes), text[offset:end]]
    if end < len(text):
        parts.append(f"[{len(text) - end} characters remain. To go on, call again with offset={end}.]")
        parts += [] if offset else [_listed(chosen or sections)]
    return "\n\n".join(parts)[:MOST_CHARACTERS]


def changes(base: KnowledgeBase, limit: int, before: int | None) -> str:
    events = base.events.latest_changes(before, limit)
    documents = {each.id: each for each in base.documents.by("id", [event.document_id or "" for event in events])}
    lines = [_change(base, event, documents.get(event.document_id or "")) for event in events]
    return bounded(lines or ["No changes are recorded."], "\n")


def bounded(parts: Iterable[str], joint: str, most: int = MOST_CHARACTERS) -> str:
    """As many whole parts as fit, and a word on the rest."""
    kept: list[str] = []
    left_out = "[More was left out.]"
    room = most - len(left_out)
    for part in parts:
        if (room := room - len(part) - len(joint)) < 0:
            return joint.join([*kept, left_out])
        kept.append(part)
    return joint.join(kept)


def document_at(base: KnowledgeBase, url: str) -> Document | None:
    key = urls.page_key(url)
    other_slash = key.removesuffix("/") if key.endswith("/") else f"{key}/"
    for each in (key, *(alias.target_key for alias in base.aliases.by("key", [key])), other_slash):
        if documents := base.documents.by("key", [each]):
            return documents[0]
    return None


def _named(sections: Sequence[Section], name: str) -> list[Section]:
    """The first section with this anchor, heading or heading path, and those within it."""
    anchor, words = name.strip().removeprefix("#"), " ".join(name.casefold().split())
    headed = [(at, each.path) for at, each in enumerate(sections) if each.path]
    places = [at for at, path in headed if path[-1].anchor == anchor] or [
        at for at, path in headed if f" > {' > '.join(each.text for each in path)}".casefold().endswith(f" > {words}")
    ]
    if not places:
        return [entry for each in sections for entry in each.entries() if anchor in entry.anchors.values()][:1]
    first = sections[places[0]]
    return [first, *takewhile(lambda each: len(each.path) > len(first.path), sections[places[0] + 1 :])]


def _listed(sections: Sequence[Section]) -> str:
    paths = [each.path for each in sections if each.path]
    lines = [f"{'  ' * (len(path) - 1)}- {path[-1].text}" for path in paths]
    return bounded(["Its sections:", *lines], "\n", _LIST_CHARACTERS) if lines else "It has no headings."


def _page_end(text: str, offset: int) -> int:
    end = offset + _PAGE_CHARACTERS
    if end >= len(text):
        return len(text)
    breaks = (text.rfind(mark, end - _PAGE_CHARACTERS // 4, end) for mark in ("\n\n#", "\n\n", "\n", " "))
    return next((place + 1 for place in breaks if place > 0), end)


def _change(base: KnowledgeBase, event: Event, document: Document | None) -> str:
    name = f" {document.citation[:_LONGEST_NAME]}," if document else ""
    line = f"{event.change_seq}. {timestamp(event.at)} {event.change}:{name} {event.url}"
    if document and event.change == Change.CHANGED and (edited := _edited_sections(base, event)):
        more = f"; and {len(edited) - _SECTIONS_NAMED} more" if len(edited) > _SECTIONS_NAMED else ""
        line += f" (sections: {'; '.join(edited[:_SECTIONS_NAMED])}{more})"
    return line


def _edited_sections(base: KnowledgeBase, event: Event) -> list[str]:
    contents = base.contents.load([event.content_id or "", event.previous_content_id or ""])
    if len(contents) < 2:
        return []
    one, other = (
        {each.markdown: each.path[-1].text for each in sections_of(content) if each.path}
        for content in contents.values()
    )
    return sorted({heading for text, heading in (one | other).items() if (text in one) != (text in other)})
