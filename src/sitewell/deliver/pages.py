"""Events as Spider's page objects."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sitewell import urls
from sitewell.page import Content
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Event

_NO_ANSWER = 599  # Spider's clients need a number, also where the site gave none.


@dataclass(frozen=True)
class Shape:
    """What a job's pages hold."""

    formats: str | Sequence[str] = "markdown"
    metadata: bool = False
    links: bool = False
    headers: bool = False


def page_objects(base: KnowledgeBase, events: Sequence[Event], shape: Shape) -> list[dict[str, Any]]:
    ids = [event.content_id for event in events if event.content_id]
    contents = base.contents.load(ids)
    replies = base.contents.replies(ids) if shape.headers or "raw" in shape.formats else {}
    return [
        _page(each, contents.get(each.content_id or ""), replies.get(each.content_id or "", {}), shape)
        for each in events
    ]


def _page(event: Event, content: Content | None, reply: dict[str, Any], shape: Shape) -> dict[str, Any]:
    status = 200 if content and event.status == 304 else event.status or _NO_ANSWER
    page: dict[str, Any] = {"seq": event.seq, "url": event.url, "status": status, "error": event.error, "content": None}
    if content:
        if isinstance(shape.formats, str):
            page["content"] = _in_format(shape.formats, content, reply)
        else:
            page["content"] = {name: _in_format(name, content, reply) for name in shape.formats}
    if shape.metadata:
        page["metadata"] = _metadata(event.url or "", content or Content(title="", markdown="", text=""))
    if shape.links:
        page["links"] = list(content.links) if content else []
    if shape.headers:
        page["headers"] = reply.get("headers", {})
    return page


def _in_format(name: str, content: Content, reply: dict[str, Any]) -> str | None:
    if name == "raw":
        return str(reply.get("html", content.markdown))
    return None if name == "empty" else content.text if name in ("text", "html2text") else content.markdown


def _metadata(url: str, content: Content) -> dict[str, Any]:
    parts = urls.split(url)
    return {
        "title": content.title,
        "description": content.description or "",
        "url": url,
        "original_url": url,
        "domain": parts.host,
        "pathname": parts.path,
        "file_size": len(content.markdown.encode()),
        "language": content.language,
        "canonical": content.canonical,
        "author": content.author,
        "published": content.published,
        "modified": content.modified,
        "rendered": content.rendered,
    }
