"""Decides what a tab may load, and knows what it is still waiting for."""

import asyncio
from base64 import b64encode
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error, Page, Request, Response

from sitewell import urls
from sitewell.fetch.access.access import Access
from sitewell.fetch.reply import Permission, Reply
from sitewell.media import Kind

_AWAITED = frozenset({"xhr", "fetch", "script", "document", "stylesheet"})


class Traffic:
    """It speaks DevTools directly, as Playwright's own routing turns the cache off and sees every request."""

    def __init__(self, session: CDPSession, main_frame: str, access: Access, endless: set[str]) -> None:
        self._session, self._main_frame, self._access, self._endless = session, main_frame, access, endless
        self._document: Reply | None = None
        self._may_frame: Permission | None = None
        self._blocked: tuple[str, ...] = ()
        self._pending: set[Request] = set()
        self.idle = asyncio.Event()
        self.requests = 0
        self.departures: list[str] = []  # Where the page tried to go.
        self.outage: str | None = None

    @classmethod
    async def of(cls, page: Page, access: Access, endless: set[str], *, with_images: bool) -> "Traffic":
        session = await page.context.new_cdp_session(page)
        frames = await session.send("Page.getFrameTree")
        traffic = cls(session, frames["frameTree"]["frame"]["id"], access, endless)
        traffic._blocked = ("Media", "Font") if with_images else ("Media", "Font", "Image")
        patterns = [{"resourceType": kind} for kind in ("Document", *traffic._blocked)]
        patterns += [{"urlPattern": f"{origin}/*"} for origin in access.origins if access.extra_headers(origin)]
        session.on("Fetch.requestPaused", traffic._decide)
        await session.send("Fetch.enable", {"patterns": patterns})
        page.on("request", traffic._began)
        page.on("response", traffic._answered)
        page.on("requestfinished", traffic._ended)
        page.on("requestfailed", traffic._ended)
        return traffic

    def expect(self, document: Reply, may_frame: Permission) -> None:
        self._document, self._may_frame = document, may_frame

    def give_up(self) -> None:
        """What is still open is a stream or a long poll, and no later page waits for it."""
        self._endless.update(request.url.partition("?")[0] for request in self._pending)

    async def _decide(self, event: dict[str, Any]) -> None:
        method, details = await self._verdict(event)
        with suppress(Error):  # The page has moved on.
            await self._session.send(f"Fetch.{method}", {"requestId": event["requestId"], **details})

    async def _verdict(self, event: dict[str, Any]) -> tuple[str, dict[str, Any]]:
        request, kind = event["request"], event["resourceType"]
        url = request["url"] + request.get("urlFragment", "")
        if kind == "Document" and event["frameId"] == self._main_frame:
            return "fulfillRequest", self._navigation(url, request["method"])
        if not urls.is_web(url):
            return "continueRequest", {}
        if kind in self._blocked or (kind == "Document" and not (self._may_frame and await self._may_frame(url))):
            return "failRequest", {"errorReason": "Aborted"}
        extra = self._access.extra_headers(url)
        headers = {name.title(): value for name, value in request["headers"].items()} | extra
        return "continueRequest", {"headers": _listed(headers)} if extra else {}

    def _navigation(self, url: str, method: str) -> dict[str, Any]:
        reply = self._document
        if reply is None or not urls.is_web(url) or urls.page_key(url) != urls.page_key(reply.url):
            if method == "GET" and urls.is_web(url):
                self.departures.append(url)
            return {"responseCode": 204}  # A browser stays where it is, so the crawl alone decides where to go.
        self._document, self.departures, self.outage = None, [], None
        self._pending.clear()
        self.idle.set()
        content_type = "application/xhtml+xml" if reply.kind is Kind.XHTML else "text/html"
        content_type += f"; charset={reply.charset}" if reply.charset else ""
        body = b64encode(reply.body or b"").decode()
        return {"responseCode": 200, "responseHeaders": _listed({"Content-Type": content_type}), "body": body}

    def _began(self, request: Request) -> None:
        if request.resource_type in _AWAITED and request.url.partition("?")[0] not in self._endless:
            self.requests += 1
            self._pending.add(request)
            self.idle.clear()

    def _answered(self, response: Response) -> None:
        if response.status >= 500 and response.request in self._pending:
            self.outage = f"HTTP {response.status} for {response.url.partition('?')[0]}"

    def _ended(self, request: Request) -> None:
        self._pending.discard(request)
        if not self._pending:
            self.idle.set()


def _listed(headers: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers.items()]
