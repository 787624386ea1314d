"""content.json and metadata.json, made one entry at a time."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from pydantic_core import to_json

from sitewell.folder.folder import Folder
from sitewell.folder.pages import with_files
from sitewell.page import Content, timestamp
from sitewell.store.frontier import Frontier
from sitewell.store.records import Change, Crawl, Document, State, freshness

FORMAT = 1


def content_file(entries: Iterator[dict[str, Any]]) -> Iterator[bytes]:
    return json_file({"format": FORMAT, "pages": entries})


def metadata_file(folder: Folder, crawl: Crawl, *, has_pages: bool) -> Iterator[bytes]:
    pages = with_files(folder, folder.base.documents.all())
    entries = (page_entry(document, file.path if has_pages else None) for document, file in pages)
    return json_file(_metadata(crawl, folder.base.frontier(crawl), entries))


def report(crawl: Crawl, frontier: Frontier) -> dict[str, Any]:
    """The fields of metadata.json that tell of the run."""
    return {name: value for name, value in _metadata(crawl, frontier, iter(())).items() if name != "pages"}


def full_entry(document: Document, content: Content, path: str | None, original: str | None) -> dict[str, Any]:
    return page_entry(document, path) | {"original": original} | content_entry(content)


def page_entry(document: Document, path: str | None) -> dict[str, Any]:
    return {
        "url": document.url,
        "title": document.citation,
        "path": path,
        "depth": document.depth,
        "content_hash": document.content_hash,
        "fetched_at": timestamp(document.fetched_at),
        "version": document.version,
        "gone": document.gone_at is not None,
        "reason": document.reason,
        **freshness(document, is_for_a_file=True),
    }


def content_entry(content: Content) -> dict[str, Any]:
    return {
        "description": content.description,
        "language": content.language,
        "canonical": content.canonical,
        "author": content.author,
        "published": content.published,
        "modified": content.modified,
        "rendered": content.rendered,
        **({"unread_pages": content.unread_pages} if content.unread_pages else {}),
        "outline": [{"level": level, "text": text, "anchor": anchor} for level, text, anchor in content.outline],
        "terms": [{"text": text, "anchor": anchor} for text, anchor in content.terms],
        "markdown": content.markdown,
    }


def _metadata(crawl: Crawl, frontier: Frontier, pages: Iterator[dict[str, Any]]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "start_urls": crawl.start_urls,
        "subject": crawl.options.get("subject"),
        "status": crawl.status,
        "stopped_by": crawl.stopped_by,
        "error": crawl.error,
        "error_code": crawl.error_code,
        "started_at": timestamp(crawl.started_at),
        "finished_at": crawl.finished_at and timestamp(crawl.finished_at),
        "pages": pages,
        "skipped": (
            {"url": each.url, "reason": each.reason, "found_on": each.found_on, "detail": each.detail}
            for each in frontier.in_state(State.SKIPPED)
        ),
        "failed": (
            {"url": each.url, "status": each.status, "error": each.detail, "code": each.code, "found_on": each.found_on}
            for each in frontier.in_state(State.FAILED)
        ),
        "changes": {change: _urls_with(frontier, change) for change in (Change.ADDED, Change.CHANGED, Change.GONE)},
    }


def json_file(fields: Mapping[str, Any]) -> Iterator[bytes]:
    """An iterator among the values becomes a list with one entry a line."""
    yield from _object(fields, b"")
    yield b"\n"


def _urls_with(frontier: Frontier, change: Change) -> Iterator[str]:
    return (entry.url for entry in frontier.with_change(change))


def _object(fields: Mapping[str, Any], indent: bytes) -> Iterator[bytes]:
    for number, (name, value) in enumerate(fields.items()):
        yield b"%s\n%s  %s: " % (b"," if number else b"{", indent, to_json(name))
        if isinstance(value, Mapping) and value:
            yield from _object(value, indent + b"  ")
        elif isinstance(value, Iterator):
            yield from _list(value, indent + b"  ")
        else:
            yield to_json(value)
    yield b"\n%s}" % indent


def _list(entries: Iterable[object], indent: bytes) -> Iterator[bytes]:
    opening = b"["
    for entry in entries:
        yield b"%s\n%s  %s" % (opening, indent, to_json(entry))
        opening = b","
    yield b"[]" if opening == b"[" else b"\n%s]" % indent
