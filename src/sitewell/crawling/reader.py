"""A reply to its content: straight from its bytes, or through the browser if it needs one."""

import re
import time
from dataclasses import replace

from sitewell import urls
from sitewell.cookies import host_and_port
from sitewell.crawling.api_references import with_references
from sitewell.crawling.policy.scope import Scope
from sitewell.crawling.session import Session
from sitewell.crawling.site.profile import SiteProfile
from sitewell.errors import ErrorCode, PageError
from sitewell.extraction.settings import RawPage, Reading, Settings
from sitewell.fetch.reply import FailedRequest, Rendering, Reply
from sitewell.media import Kind
from sitewell.store.records import Reason

_LITTLE_TEXT = 500
_ONE_SENTENCE = 200
_HEAD_BYTES = 16_384  # Enough to tell a page's encoding.
_APOLOGY = re.compile(
    r"went wrong|try again|(an|unexpected|network|server) error|error (loading|occurred|while)|^\W*(error|oops)\b"
    r"|(failed|unable) to (load|fetch|connect)|(could ?n.t|cannot|can.t|could not) (be )?(load|reach|connect)"
    r"|unavailable|unauthori[sz]ed|access denied|too many requests|session (has )?expired",
    re.I | re.M,
)


class Reader:
    def __init__(self, session: Session, scope: Scope, profile: SiteProfile) -> None:
        self.takes_samples, self.level = False, 0
        self._profile = profile
        fetcher, robots = session.fetcher, session.robots
        self._fetcher, self._robots, self._scope, self._options = fetcher, robots, scope, fetcher.options
        self._pool, self._settings = fetcher.resources.pool, Settings.of(fetcher.options)
        self._renders = fetcher.options.renders

    async def read(self, reply: Reply) -> tuple[Reading, RawPage]:
        """With what it was read from."""
        renders = self._renders if reply.kind in (Kind.HTML, Kind.XHTML) else False
        if renders or (renders is None and urls.is_route(urls.split(reply.url).fragment)):
            return await self._rendered(reply)
        reading = await self.extracted(
            source := RawPage(
                reply.body or b"", reply.kind, reply.url, reply.charset, self._fetcher.access.is_signed_in
            )
        )
        if reading.descriptions and (whole := await self._with_references(reading, reply.url)):
            return whole._replace(kept=reading.kept), source
        if renders is False or reading.redirect or not reading.is_shell:
            return reading, source
        try:
            return await self._rendered(reply)
        except PageError as error:
            if error.code == ErrorCode.SCRIPT_ERROR:
                raise
            return reading._replace(problem=str(error)), source

    async def extracted(self, source: RawPage) -> Reading:
        template = self._profile.template_at(source.url, self.level) if source.url else None
        settings = replace(self._settings, template=template, takes_sample=self.takes_samples)
        reading = await self._pool.read(source, settings)
        if reading.problem and self._options.includes_may_miss:
            return await self._pool.read(source, replace(settings, include_selectors=()))
        return reading

    async def _rendered(self, reply: Reply) -> tuple[Reading, RawPage]:
        since = time.monotonic()
        try:
            return await self._rendered_once(reply)
        except PageError as error:
            # An application's shell is public, so a lapsed log-in shows only in the requests for its data.
            if error.status not in (401, 403) or not await self._fetcher.sign_in_again(since):
                raise
        return await self._rendered_once(reply)

    async def _rendered_once(self, reply: Reply) -> tuple[Reading, RawPage]:
        from sitewell.extraction.html.parsing import encoding_of  # Other pages are parsed only in the workers.

        shown = await self._fetcher.render(reply, self._may_frame)
        encoding = encoding_of((reply.body or b"")[:_HEAD_BYTES], reply.kind, reply.charset)
        source = RawPage(shown.html, Kind.HTML, shown.url, encoding, self._fetcher.access.is_signed_in)
        reading = await self.extracted(source)
        content = replace(
            reading.content, links=tuple(dict.fromkeys(reading.content.links + shown.links)), rendered=True
        )
        if len(content.text) < _LITTLE_TEXT:
            # A page that has something to say, or that only starts a download, is kept though it tried to leave.
            if shown.redirect and self._scope.objection(shown.redirect, is_start=False) != Reason.FILE_TYPE:
                return Reading(content, shown.redirect), source
            if cause := cause_of_missing_text(shown, content.text):
                raise PageError(f"its text did not come: {cause}", cause.status, ErrorCode.SCRIPT_ERROR)
        reading = reading._replace(content=content, is_shell=False)
        whole = await self._with_references(reading, reply.url) or reading
        return whole._replace(kept={**reading.kept, **shown.captures}), source

    async def _with_references(self, reading: Reading, url: str) -> Reading | None:
        async def may_fetch(address: str) -> bool:
            is_near = urls.split(address).site == urls.split(url).site or self._scope.covers(address)
            return is_near and await self._may_frame(address)

        return await with_references(reading, url, self._fetcher, self.extracted, may_fetch)

    async def _may_frame(self, url: str) -> bool:
        try:
            return self._scope.objection(url, is_start=True) is None and await self._robots.allow(url)
        except PageError:
            return False


def cause_of_missing_text(shown: Rendering, text: str) -> FailedRequest | None:
    """For a page with little text. Sound pages have failed requests too: to a tracker, or to ask who is signed in."""
    is_apology = _APOLOGY.search(text) is not None
    is_bare = len(text) < _ONE_SENTENCE and not shown.has_data
    own_first = sorted(shown.failed_requests, key=lambda request: not _is_related(request.url, shown.url))
    for request in own_first:
        if is_apology or (request.status or 0) >= 500 or (is_bare and _is_related(request.url, shown.url)):
            return request
    return None


def _is_related(url: str, other: str) -> bool:
    """As `api.example.com` is to `docs.example.com`."""
    return host_and_port(url)[0].split(".")[-2:] == host_and_port(other)[0].split(".")[-2:]
