"""The entries of content.json and metadata.json, and JSON written one entry at a time."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any, BinaryIO

from sitewell.page import Content, timestamp
from sitewell.store.frontier import Frontier
from sitewell.store.records import Change, Crawl, Document, State

FORMAT = 1

_encode = json.JSONEncoder(ensure_ascii=False).encode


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
        "outline": [heading._asdict() for heading in content.outline],
        "markdown": content.markdown,
    }


def metadata(crawl: Crawl, frontier: Frontier, pages: Iterator[dict[str, Any]]) -> dict[str, Any]:
    return {
        "format": FORMAT,
        "start_urls": crawl.start_urls,
        "subject": crawl.options.get("subject"),
        "status": crawl.status,
        "stopped_by": crawl.stopped_by,
        "error": crawl.error,
        "started_at": timestamp(crawl.started_at),
        "finished_at": crawl.finished_at and timestamp(crawl.finished_at),
        "pages": pages,
        "skipped": (
            {"url": each.url, "reason": each.reason, "found_on": each.found_on, "detail": each.detail}
            for each in frontier.in_state(State.SKIPPED)
        ),
        "failed": (
            {"url": each.url, "status": each.status, "error": each.detail, "found_on": each.found_on}
            for each in frontier.in_state(State.FAILED)
        ),
        "changes": {change: _urls_with(frontier, change) for change in (Change.ADDED, Change.CHANGED, Change.GONE)},
    }


def write_json(file: BinaryIO, fields: Mapping[str, Any]) -> None:
    """An iterator among the values becomes a list with one entry a line."""
    file.writelines(piece.encode() for piece in _object(fields, ""))
    file.write(b"\n")


def _urls_with(frontier: Frontier, change: Change) -> Iterator[str]:
    return (entry.url for entry in frontier.with_change(change))


def _object(fields: Mapping[str, Any], indent: str) -> Iterator[str]:
    for number, (name, value) in enumerate(fields.items()):
        yield f"{',' if number else '{'}\n{indent}  {_encode(name)}: "
        if isinstance(value, Mapping):
            yield from _object(value, f"{indent}  ")
        elif isinstance(value, Iterator):
            yield from _list(value, f"{indent}  ")
        else:
            yield _encode(value)
    yield f"\n{indent}}}"


def _list(entries: Iterable[object], indent: str) -> Iterator[str]:
    opening = "["
    for entry in entries:
        yield f"{opening}\n{indent}  {_encode(entry)}"
        opening = ","
    yield "[]" if opening == "[" else f"\n{indent}]"
