"""Results as Firecrawl's documents and webhooks."""

import hmac
import json
import re
import uuid
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, Self

from sitewell.deliver.destinations import FirecrawlWebhook
from sitewell.deliver.results import PageResult, Results, RunResult
from sitewell.deliver.routes import Route
from sitewell.deliver.sending import Message
from sitewell.page import Content, timestamp
from sitewell.store.records import Change, Status
from sitewell.store.server.records import Comparison

NAME = "firecrawl"

_CHANGES = {None: "same", Change.ADDED.value: "new", Change.CHANGED.value: "changed", Change.GONE.value: "removed"}
_LINE_TYPES = {"+": "add", "-": "del", " ": "normal"}
_HUNK = re.compile(r"@@ -(\d+)\S* \+(\d+)\S* @@")
_META_TAGS = {
    "keywords": "keywords",
    "robots": "robots",
    "og:title": "ogTitle",
    "og:description": "ogDescription",
    "og:url": "ogUrl",
    "og:image": "ogImage",
    "og:audio": "ogAudio",
    "og:video": "ogVideo",
    "og:locale": "ogLocale",
    "og:site_name": "ogSiteName",
    "article:section": "articleSection",
    "article:tag": "articleTag",
}


@dataclass(frozen=True, kw_only=True)
class Shape:
    """What a job's documents hold."""

    formats: Sequence[str] = ("markdown",)
    is_batch: bool = False  # Each URL was named, so one that gave an HTTP error has a document too.
    with_diffs: bool = False
    most_pdf_pages: int | None = None
    spellings: Mapping[str, str] = field(default_factory=dict)  # Start URLs as they were typed, where that differs.
    server_url: str = ""  # For links to screenshots.
    link_secret: str = ""
    warning: str | None = None

    @classmethod
    def of(cls, stored: Mapping[str, Any]) -> Self:
        """A job of another dialect can be read in this one too."""
        return cls(**stored["fields"]) if stored.get("dialect") == NAME else cls()

    def dump(self) -> dict[str, Any]:
        return {"dialect": NAME, "fields": asdict(self)}

    def status(self, status: str, counts: Mapping[str, int] | None) -> str:
        if status == Status.RUNNING:
            return "scraping"
        # A batch has done its work even if each of its pages failed.
        is_through = self.is_batch and counts and counts["failed"] and not counts["skipped"]
        return Status.COMPLETED if status == Status.FAILED and is_through else status

    def document(self, job_id: str, page: PageResult) -> dict[str, Any]:
        content, kept = page.content or Content(title="", markdown="", text=""), page.kept
        formats = {
            "markdown": self._markdown(content),
            "html": kept.get("content_html"),
            "rawHtml": kept.get("html"),
            "links": content.links,
            "images": kept.get("images", content.images),
            "screenshot": self._link(job_id, page.seq, 0) if "screenshot" in kept else None,
            "changeTracking": self._tracking(page.comparison) if page.comparison else None,
        }
        lacking = [name for name in ("html", "rawHtml", "screenshot") if name in self.formats and formats[name] is None]
        warning = f"this is not an HTML page, so it has no {' or '.join(lacking)}" if lacking and page.content else None
        document = {name: formats[name] for name in self.formats} | {
            "actions": self._actions(job_id, page),
            "metadata": self._metadata(job_id, page),
            "warning": warning,
        }
        return _without_nulls(document)

    def link_token(self, seq: int, number: int) -> str:
        """Opens one screenshot. Number 0 is the page's own, and those of its actions follow."""
        return hmac.new(self.link_secret.encode(), f"{seq} {number}".encode(), "sha256").hexdigest()[:32]

    def messages(self, job_id: str, route: Route, results: Results) -> list[Message]:
        webhook = route.destination
        assert isinstance(webhook, FirecrawlWebhook)
        messages = []
        for result in results:
            event, error = self._event(result)
            if event not in webhook.events:
                continue
            body = {
                "success": error is None,
                "type": f"{'batch_scrape' if self.is_batch else 'crawl'}.{event}",
                "id": job_id,
                "webhookId": _id_of(job_id, result.seq),
                "data": [self.document(job_id, result)] if isinstance(result, PageResult) else [],
                "error": error,
                "metadata": json.loads(webhook.metadata),
            }
            messages.append(Message(job_id, result.seq, {"url": result.url, "payload": _without_nulls(body)}))
        return messages

    def _event(self, result: PageResult | RunResult) -> tuple[str, str | None]:
        if isinstance(result, PageResult):
            return "page", None if result.comparison else result.error
        match self.status(result.status, result.counts):
            case "scraping":
                return "started", None
            case "completed":
                return "completed", None
        return "failed", result.error or "it was cancelled"

    def _markdown(self, content: Content) -> str:
        if self.most_pdf_pages and len(content.page_starts) > self.most_pdf_pages:
            return content.markdown[: content.page_starts[self.most_pdf_pages]].rstrip()
        return content.markdown

    def _link(self, job_id: str, seq: int, number: int) -> str:
        return f"{self.server_url}/v2/screenshots/{job_id}/{seq}/{number}?token={self.link_token(seq, number)}"

    def _actions(self, job_id: str, page: PageResult) -> dict[str, Any] | None:
        count, pages = len(page.kept.get("action_screenshots", ())), page.kept.get("action_pages", [])
        links = [self._link(job_id, page.seq, number + 1) for number in range(count)]
        return {"screenshots": links, "scrapes": pages} if links or pages else None

    def _metadata(self, job_id: str, page: PageResult) -> dict[str, Any]:
        kept, tags = page.kept, page.kept.get("meta", {})
        # Only names with a prefix: a page must not be able to set a field that clients read, such as `error`.
        metadata: dict[str, Any] = {name: value for name, value in tags.items() if ":" in name}
        metadata |= {field: tags[name] for name, field in _META_TAGS.items() if name in tags}
        if content := page.content:
            metadata |= {
                "title": kept.get("full_title") or content.title,
                "description": content.description,
                "language": content.language,
                "author": content.author,
                "publishedTime": content.published,
                "modifiedTime": content.modified,
                "favicon": kept.get("icon"),
                "contentType": kept.get("content_type"),
                "numPages": len(content.page_starts[: self.most_pdf_pages]) or None,
                "cacheState": "hit" if "cached_at" in kept else "miss",
                "cachedAt": timestamp(kept["cached_at"]) if "cached_at" in kept else None,
            }
        metadata |= {
            "sourceURL": self.spellings.get(page.url, page.url),
            "url": kept.get("url", page.url),
            "statusCode": page.status,
            "scrapeId": _id_of(job_id, page.seq),
            "error": page.error,
        }
        return _without_nulls(metadata)

    def _tracking(self, comparison: Comparison) -> dict[str, Any]:
        tracking: dict[str, Any] = {
            "previousScrapeAt": comparison.previous_at and timestamp(comparison.previous_at),
            "changeStatus": _CHANGES[comparison.change],
            "visibility": "visible" if comparison.is_linked else "hidden",
        }
        if self.with_diffs and comparison.diff:
            tracking["diff"] = {"text": comparison.diff, "json": {"files": [_parsed_diff(comparison.diff)]}}
        return tracking


def error_entry(job_id: str, page: PageResult) -> dict[str, Any]:
    return {
        "id": _id_of(job_id, page.seq),
        "url": page.url,
        "error": page.error or "",
        "code": page.code,
        "timestamp": timestamp(page.at),
    }


def _parsed_diff(text: str) -> dict[str, Any]:
    before, after, *lines = text.split("\n")
    chunks: list[dict[str, Any]] = []
    old = new = 0
    for line in lines:
        if hunk := _HUNK.fullmatch(line):
            old, new = int(hunk[1]), int(hunk[2])
            chunks.append({"content": line, "changes": []})
        elif kind := _LINE_TYPES.get(line[:1]):
            numbers = {"ln1": old, "ln2": new} if kind == "normal" else {"ln": new if kind == "add" else old}
            chunks[-1]["changes"].append({"type": kind, kind: True, "content": line} | numbers)
            old, new = old + (kind != "add"), new + (kind != "del")
    return {"from": before.removeprefix("--- "), "to": after.removeprefix("+++ "), "chunks": chunks}


def _id_of(job_id: str, seq: int) -> str:
    """The same on every try."""
    return str(uuid.uuid5(uuid.NAMESPACE_OID, f"{job_id} {seq}"))


def _without_nulls(fields: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in fields.items() if value is not None}
