"""Decides what a tab may load, and knows what it is still waiting for."""

import asyncio
from base64 import b64encode
from contextlib import suppress
from typing import Any

from playwright.async_api import CDPSession, Error, Page, Request, Response

from sitewell import urls
from sitewell.actions import acts, data_request_acts, file_acts
from sitewell.errors import PageError
from sitewell.fetch.access.access import Access
from sitewell.fetch.browser.relay import Relay
from sitewell.fetch.reply import FailedRequest, Permission, Reply
from sitewell.media import Kind

Verdict = tuple[str, dict[str, Any]]  # A method of DevTools' Fetch domain, with its details.

REFUSE: Verdict = ("failRequest", {"errorReason": "Aborted"})
STAY: Verdict = ("fulfillRequest", {"responseCode": 204})  # A browser stays where it is.
NEVER_READ = ("Media", "Font", "Image")

_DATA = ("xhr", "fetch")
_AWAITED = frozenset({*_DATA, "script", "document", "stylesheet"})
_SCRIPTS_OWN = ("XHR", "Fetch", "Script", "Stylesheet", "EventSource", "Preflight")
_WRITING_METHODS = ("PUT", "PATCH", "DELETE")  # POST is how many applications ask for data.
_TURNED_AWAY = (401, 403, 429)


class Traffic:
    """It speaks DevTools directly, as Playwright's own routing turns the cache off and sees every request."""

    session: CDPSession
    _main_frame: str
    _page: Reply  # What the HTTP client got for the page that is shown.

    def __init__(
        self, access: Access, relay: Relay, endless: set[str], *, blocked: tuple[str, ...] = NEVER_READ
    ) -> None:
        self._access, self._relay, self._endless = access, relay, endless
        self._blocked = blocked
        self._patterns: list[dict[str, str]] = []
        self._relayed: set[str] = set()
        self._is_page_due = False
        self._may_frame: Permission | None = None
        self._pending: set[Request] = set()
        self.idle = asyncio.Event()
        self.idle.set()
        self.requests = 0
        self.departures: list[str] = []  # Where the page tried to go.
        self.failed: list[FailedRequest] = []
        self.has_data = False
        self.needs_relay = False  # Whether a request failed that would now be relayed.
        self.may_leave = False  # Whether the page may go to another, as the user's actions can make it.
        self.dead_end: str | None = None  # Why it did not get there.

    async def watch(self, page: Page) -> None:
        self.session = await page.context.new_cdp_session(page)
        self._main_frame = (await self.session.send("Page.getFrameTree"))["frameTree"]["frame"]["id"]
        self.session.on("Fetch.requestPaused", self._decide)
        page.on("request", self._began)
        page.on("response", self._answered)
        page.on("requestfinished", self._ended)
        page.on("requestfailed", self._failed)

    async def expect(self, page: Reply, may_frame: Permission | None) -> None:
        self._page, self._is_page_due, self._may_frame = page, True, may_frame
        self.may_leave, self.dead_end = False, None
        self._relayed = set(self._relay.origins)
        origins = self._relayed.union(origin for origin in self._access.origins if self._access.headers_for(origin))
        patterns = [{"resourceType": kind} for kind in ("Document", *self._blocked)]
        patterns += [{"urlPattern": f"{origin}/*"} for origin in sorted(origins)]
        if self._access.is_signed_in:
            patterns = [{"urlPattern": "*"}]
        if patterns != self._patterns:
            await self.session.send("Fetch.enable", {"patterns": patterns})
            self._patterns = patterns

    def give_up(self) -> None:
        """What is still open is a stream or a long poll, and no later page waits for it."""
        self.failed += [FailedRequest(each.url, None) for each in self._pending if each.resource_type in _DATA]
        self._endless.update(request.url.partition("?")[0] for request in self._pending)

    async def _decide(self, event: dict[str, Any]) -> None:
        request = event["request"]
        url = request["url"] + request.get("urlFragment", "")
        is_navigation = event["resourceType"] == "Document" and event["frameId"] == self._main_frame
        verdict = await self._verdict(url, request, event["resourceType"], is_navigation=is_navigation)
        method, details = verdict or await self._let_through(url, request)
        with suppress(Error):  # The page has moved on.
            await self.session.send(f"Fetch.{method}", {"requestId": event["requestId"], **details})

    async def _verdict(self, url: str, request: dict[str, Any], kind: str, *, is_navigation: bool) -> Verdict | None:
        """None for a request that may go out."""
        if is_navigation:
            return self._departure(url) if self.may_leave else self._navigation(url, request["method"])
        if not urls.is_web(url):
            return None
        if kind in self._blocked or (self._access.is_signed_in and _request_acts(url, request, kind)):
            return REFUSE
        return REFUSE if kind == "Document" and not (self._may_frame and await self._may_frame(url)) else None

    async def _let_through(self, url: str, request: dict[str, Any]) -> Verdict:
        if not urls.is_web(url):
            return "continueRequest", {}
        extra = self._access.headers_for(url)
        headers = {name.title(): value for name, value in request["headers"].items()} | extra
        if not self._relay.takes(url, self._page):
            return "continueRequest", {"headers": _listed(headers)} if extra else {}
        try:
            return "fulfillRequest", await self._relay.answer(request, headers)
        except PageError:
            return "failRequest", {"errorReason": "Failed"}

    def _departure(self, url: str) -> Verdict | None:
        if not urls.is_web(url):
            return STAY
        if self._access.is_signed_in and acts(url, tokens_count=False):
            self.dead_end = f"{url.partition('?')[0]} was not requested, as it would act on the signed-in account"
            return STAY
        self.failed = []
        return None

    def _note_dead_end(self, request: Request, status: int | None) -> None:
        if self.may_leave and request.is_navigation_request() and request.frame.parent_frame is None:
            self.dead_end = f"the page that it led to failed: {FailedRequest(request.url, status)}"

    def _navigation(self, url: str, method: str) -> Verdict:
        reply = self._page
        if not (self._is_page_due and urls.is_web(url) and urls.page_key(url) == urls.page_key(reply.url)):
            if method == "GET" and urls.is_web(url):
                self.departures.append(url)
            return STAY  # The crawl alone decides where to go.
        self._is_page_due = self.has_data = self.needs_relay = False
        self.departures, self.failed = [], []
        self._pending.clear()
        self.idle.set()
        content_type = "application/xhtml+xml" if reply.kind is Kind.XHTML else "text/html"
        content_type += f"; charset={reply.charset}" if reply.charset else ""
        headers = _listed({"Content-Type": content_type})
        body = b64encode(reply.body or b"").decode()
        return "fulfillRequest", {"responseCode": 200, "responseHeaders": headers, "body": body}

    def _began(self, request: Request) -> None:
        is_awaited = request.resource_type in _AWAITED and urls.is_web(request.url)
        if is_awaited and request.url.partition("?")[0] not in self._endless:
            self.requests += 1
            self._pending.add(request)
            self.idle.clear()

    def _answered(self, response: Response) -> None:
        request, status = response.request, response.status
        if status >= 400:
            self._note_dead_end(request, status)
        if request not in self._pending:
            return
        if status >= 500 or (status in _TURNED_AWAY and request.resource_type in (*_DATA, "script")):
            self.failed.append(FailedRequest(response.url, status))
        elif request.resource_type in _DATA and status < 300:
            self.has_data = True

    def _failed(self, request: Request) -> None:
        cause = request.failure or ""
        if "ERR_CERT_" in cause and urls.is_web(request.url):
            self._relay.note_distrust(request.url)
            is_new = urls.split(request.url).origin not in self._relayed
            self.needs_relay |= is_new and self._relay.takes(request.url, self._page)
        if "ERR_ABORTED" not in cause and not self.dead_end:
            self._note_dead_end(request, None)
        # A page calls off its own requests, and Sitewell refuses some; neither is a failure of the site.
        if request in self._pending and request.resource_type in (*_DATA, "script") and "ERR_ABORTED" not in cause:
            self.failed.append(FailedRequest(request.url, None))
        self._ended(request)

    def _ended(self, request: Request) -> None:
        self._pending.discard(request)
        if not self._pending:
            self.idle.set()


def _request_acts(url: str, request: dict[str, Any], kind: str) -> bool:
    if request["method"] in _WRITING_METHODS:
        return True
    # Frameworks fetch the links on a page ahead of a click, and say so in a header.
    is_ahead = any(
        "prefetch" in f"{name} {value}".lower()
        for name, value in request["headers"].items()
        if name.lower() != "referer"
    )
    if kind == "Document" or (is_ahead and kind in ("XHR", "Fetch")):
        return acts(url)
    return data_request_acts(url) if kind in _SCRIPTS_OWN and not is_ahead else file_acts(url)


def _listed(headers: dict[str, str]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in headers.items()]
