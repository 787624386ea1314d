"""Results as Spider's page objects and statuses. A knowledge base's deliveries use them too."""

from base64 import b64decode
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Self

from sitewell import urls
from sitewell.deliver.destinations import Subscription
from sitewell.deliver.results import PageResult, Results, RunResult
from sitewell.deliver.routes import Route
from sitewell.deliver.sending import Message
from sitewell.page import Content
from sitewell.store.records import Status

_NO_ANSWER = 599  # Spider's clients need a number, also where the site gave none.
_MODES = {Status.COMPLETED: "complete", Status.FAILED: "error", Status.CANCELLED: "cancelled"}
_OF_A_CHANGE = ("kind", "document_id", "name", "diff", "reason", "previous_url")


@dataclass(frozen=True)
class Shape:
    """What a job's pages hold."""

    formats: str | Sequence[str] = "markdown"
    metadata: bool = True
    links: bool = False
    headers: bool = False
    binary: bool = False  # A screenshot as a list of bytes, and not in base64.

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        """A job of another dialect can be read in this one too."""
        return cls() if "dialect" in stored else cls(**stored)

    def page(self, result: PageResult) -> dict[str, Any]:
        content = result.content
        page: dict[str, Any] = {
            "seq": result.seq,
            "url": result.url,
            "status": result.status or _NO_ANSWER,
            "error": result.error,
            "content": None,
        }
        if content and isinstance(self.formats, str):
            page["content"] = self._in_format(self.formats, content, result.kept)
        elif content:
            page["content"] = {name: self._in_format(name, content, result.kept) for name in self.formats}
        if self.metadata:
            page["metadata"] = _metadata(result.url, content or Content(title="", markdown="", text=""))
        if self.links:
            page["links"] = list(content.links) if content else []
        if self.headers:
            page["headers"] = result.kept.get("headers", {})
        return page

    def messages(self, job_id: str, route: Route, results: Results) -> list[Message]:
        messages = []
        for result in results:
            if isinstance(result, RunResult):
                body = _status(result)
            elif result.content or result.change:
                body = self._delivered(result, route.subscription)
            else:
                continue
            messages.append(Message(job_id, result.seq, {"crawl_id": job_id} | body))
        return messages

    def _delivered(self, result: PageResult, subscription: Subscription) -> dict[str, Any]:
        shape = replace(self, metadata=True, headers=True) if subscription.on_find_metadata else self
        page = shape.page(result)
        if change := result.change:
            page |= {name: change[name] for name in _OF_A_CHANGE}
            page |= {"change_seq": change["seq"], "status": result.status}
        if not subscription.on_find:
            del page["content"]
            page.pop("diff", None)
        return page

    def _in_format(self, name: str, content: Content, kept: Mapping[str, Any]) -> object:
        match name:
            case "raw":
                return kept.get("html", content.markdown)
            case "text" | "html2text":
                return content.text
            case "screenshot":
                image = kept.get("screenshot")
                return list(b64decode(image)) if image and self.binary else image
            case "empty":
                return None
        return content.markdown


def _status(run: RunResult) -> dict[str, Any]:
    body = {
        "seq": run.seq,
        "url": run.url,
        "mode": _MODES.get(run.status, "start"),
        "links": run.pages,
        "crawl_duration": round(run.seconds * 1000),
    }
    if run.status == Status.RUNNING:
        return body
    return body | {
        "counts": run.counts,
        "stopped_by": run.stopped_by,
        "error": run.error,
        "error_code": run.error_code,
        "parked": run.parked,
    }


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
