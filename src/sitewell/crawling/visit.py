"""One URL to its outcome: robots.txt, the request, redirects and extraction."""

import asyncio
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

from sitewell import limits, urls
from sitewell.crawling.discovery import RECHECK_LEVEL
from sitewell.crawling.fetcher import RedirectError
from sitewell.crawling.inspection import Inspector
from sitewell.crawling.memory import Memory
from sitewell.crawling.outcomes import Failed, Fetched, Outcome, Skipped, to_json
from sitewell.crawling.policy.pacing import HostClosedError
from sitewell.crawling.policy.scope import Scope
from sitewell.crawling.reader import Reader
from sitewell.crawling.session import Session
from sitewell.crawling.site import causes, walls
from sitewell.crawling.site.profile import SiteProfile
from sitewell.errors import ErrorCode, PageError, SignInError
from sitewell.extraction.settings import RawPage, Reading, has_ocr
from sitewell.fetch.reply import Reply, Validators
from sitewell.media import DOCUMENT_KINDS, Kind, is_source_code, is_textual
from sitewell.page import Content, robots_directives
from sitewell.store.contents import Packed
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Cause, Crawl, Entry, Reason, Snapshot, Stored

_PAGE_KINDS = (Kind.HTML, Kind.XHTML, Kind.MARKDOWN, Kind.TEXT, Kind.OPENAPI)
_PERMANENT = (301, 308)
_RETRIES_AFTER_A_LAPSE = 10  # A short session can end again while the pages in flight wait for their turn.

Last = tuple[Snapshot, Stored] | None  # What a URL gave the time before.


@dataclass
class Visit:
    """An outcome, with the content that must be stored before it is."""

    outcome: Outcome
    content: Packed | None = None
    sample: Packed | None = None


def store_visits(base: KnowledgeBase, crawl: Crawl, visits: Mapping[str, Visit], waiting: Iterable[str]) -> None:
    """By key. The outcomes of those in `waiting` are kept until their turn to be settled."""
    base.contents.add(row for visit in visits.values() for row in (visit.content, visit.sample) if row)
    base.frontier(crawl).stage({key: to_json(visits[key].outcome) for key in waiting})


def is_refusal(outcome: Outcome) -> bool:
    """Whether signing in might have helped."""
    return isinstance(outcome, Failed) and (outcome.code == ErrorCode.SIGN_IN or outcome.status == 403)


class _Redirect(NamedTuple):
    url: str
    is_permanent: bool


class _Request(NamedTuple):
    entry: Entry
    url: str
    last: Last
    is_diverted: bool = False  # A temporary redirect led here.


class Visitor:
    def __init__(
        self,
        base: KnowledgeBase,
        crawl: Crawl,
        session: Session,
        scope: Scope,
        profile: SiteProfile,
        memory: Memory | None = None,
    ) -> None:
        self._copies = memory if memory and memory.takes_copies else None
        self._base, self._crawl, self._session, self._scope, self._profile = base, crawl, session, scope, profile
        self._options, self.reader = session.options, Reader(session, scope, profile)
        self._sizes = dict.fromkeys(_PAGE_KINDS, limits.PAGE_BYTES)
        if session.options.documents:
            self._sizes |= dict.fromkeys(DOCUMENT_KINDS, limits.DOCUMENT_BYTES)
        if session.options.reads_any_text:
            self._sizes |= dict.fromkeys((Kind.SITEMAP, Kind.OTHER), limits.PAGE_BYTES)
        self._inspector = Inspector(session, self.reader, profile, self._sizes)

    async def visit(self, entry: Entry, last: Last) -> Visit:
        is_linked = 0 < entry.level < RECHECK_LEVEL
        if (
            is_linked
            and not last
            and self._profile.is_barren(entry.url, entry.found_on)
            and not self._scope.is_wanted(entry.url)
        ):
            return Visit(Skipped(entry.url, Reason.ENDLESS))
        if why := self._profile.closed.get(urls.split(entry.url).site):
            return Visit(Skipped(entry.url, Reason.STOPPED, why))
        asked_at = time.time()
        try:
            visit = await self._signed_in(entry, last)
        except SignInError as error:
            visit = Visit(Failed(entry.url, str(error), code=ErrorCode.SIGNED_OUT))
        outcome = visit.outcome
        if isinstance(outcome, Failed) and last and not outcome.is_gone and not outcome.content_id:
            outcome = replace(outcome, content_id=last[0].content_id)  # A hub that is down must not hide its pages.
        visit.outcome = outcome if outcome.checked_at else replace(outcome, checked_at=asked_at)
        return visit

    async def _signed_in(self, entry: Entry, last: Last) -> Visit:
        """Asks again after a refusal, if the log-in had lapsed."""
        retries = _RETRIES_AFTER_A_LAPSE if self._session.is_signed_in_at(entry.url) else 0
        while True:
            since = time.monotonic()
            visit = await self._attempt(entry, last)
            if not (retries and is_refusal(visit.outcome) and await self._session.fetcher.sign_in_again(since)):
                return visit
            retries -= 1

    async def _attempt(self, entry: Entry, last: Last) -> Visit:
        try:
            visit = await self._follow(entry, last)
        except HostClosedError as error:
            return Visit(Skipped(entry.url, Reason.STOPPED, str(error)))
        except PageError as error:
            return Visit(Failed(entry.url, str(error), error.status, code=error.code))
        is_wall = isinstance(visit.outcome, Failed) and visit.outcome.code == ErrorCode.SIGN_IN
        if is_wall and entry.depth and not last and walls.is_account_address(entry.url):
            return Visit(Skipped(entry.url, Reason.VIEW, "a sign-in page", visit.outcome.status))
        return visit

    async def _follow(self, entry: Entry, last: Last) -> Visit:
        request, hops = _Request(entry, entry.url, last), list[_Redirect]()
        while isinstance(step := await self._request(request), _Redirect):
            hops.append(step)
            # Coming back once is how a site sets a cookie.
            if len(hops) > limits.REDIRECTS or hops.count(step) > 2:
                raise RedirectError
            key = urls.page_key(step.url)
            last = self._base.snapshots(self._crawl.source_id).with_content([key]).get(key)
            is_diverted = key != entry.key and not all(hop.is_permanent for hop in hops)
            request = _Request(entry, step.url, last, is_diverted)
            if reason := self._scope.objection(step.url, is_start=entry.level == 0):
                step = Visit(Skipped(step.url, reason))
                break
        outcome = step.outcome
        if request.is_diverted and not isinstance(outcome, Fetched) and walls.is_sign_in_address(request.url):
            return Visit(_wall(request.url, ErrorCode.SIGN_IN, outcome.status if outcome.status != 404 else None))
        if hops and isinstance(outcome, Fetched):
            url = entry.url if self._options.keeps_start_addresses else outcome.url
            step.outcome = replace(outcome, url=url, is_moved=all(hop.is_permanent for hop in hops))
        return step

    async def _request(self, request: _Request) -> Visit | _Redirect:
        entry, url, last, _ = request
        if entry.level and self._options.is_over_budget(url, self._crawl.spent):
            return Visit(Skipped(url, Reason.BUDGET))
        if not await self._session.robots.allow(url) and not self._options.is_by_hand:
            return Visit(Skipped(url, Reason.ROBOTS))
        validators = None
        # A page that others are diverted to is read again, as it may be a wall.
        if last and last[0].recipe == self._session.cache_recipe(url) and not request.is_diverted:
            snapshot, stored = last
            if self._is_recent(snapshot):
                return Visit(Fetched(snapshot.url, stored, 200, snapshot.fetched_at, checked_at=snapshot.fetched_at))
            if snapshot.url == url:
                validators = Validators(snapshot.etag, snapshot.last_modified)
        if self._copies and (copy := await asyncio.to_thread(self._copies.recent_copy, url)):
            snapshot, packed = copy
            return Visit(Fetched(url, packed.stored, 200, snapshot.fetched_at, validators=[None, None]), packed)
        reply = await self._session.fetcher.get(url, self._sizes, validators)
        if reply.status == 304 and last and validators:
            return Visit(Fetched(url, last[1], reply.status, last[0].fetched_at))
        if reply.location:
            return _Redirect(reply.location, reply.status in _PERMANENT)
        if not reply.is_success:
            error = reply.error()
            return Visit(
                Failed(url, str(error), reply.status, code=ErrorCode.SIGN_IN if reply.status == 401 else error.code)
            )
        if reply.body is not None and reply.kind in (Kind.SITEMAP, Kind.OTHER):
            reply = replace(reply, kind=Kind.TEXT) if is_textual(reply.media_type) else replace(reply, body=None)
        if reply.kind is Kind.SITEMAP and entry.level == 0:  # Its pages are added with those of other sitemaps.
            nothing = Packed.of(Content(title="", markdown="", text=""))
            return Visit(Skipped(url, Reason.LISTING, "a sitemap or a feed", reply.status, nothing.id), nothing)
        if reply.kind not in DOCUMENT_KINDS and (target := reply.refresh):
            return _Redirect(target, is_permanent=True)
        if reply.body is None or (entry.level and is_source_code(reply.kind, urls.split(url).path, reply.body)):
            reason = Reason.DOCUMENT if reply.kind in DOCUMENT_KINDS else Reason.FILE_TYPE
            return Visit(Skipped(url, reason, reply.media_type or None, reply.status))
        try:
            reading, raw = await self.reader.read(reply)
        except PageError as error:
            return Visit(Failed(url, str(error), reply.status, code=error.code))
        if reading.redirect:
            # A script may only be sending us to sign in.
            return _Redirect(reading.redirect, is_permanent=not reading.content.rendered)
        return await self._examine(request, reply, reading, raw)

    async def _examine(self, request: _Request, reply: Reply, reading: Reading, raw: RawPage) -> Visit:
        url, status, content, last = reply.url, reply.status, reading.content, request.last
        signals = reading.signals
        if said := b",".join(
            value for name, value in reply.headers if name.lower() == b"x-robots-tag" and b":" not in value
        ):
            signals = signals._replace(robots=robots_directives(f"{said.decode('latin-1')} {' '.join(signals.robots)}"))
        original = reply.body if reply.kind in DOCUMENT_KINDS else None
        packed = Packed.of(content, signals, original, self._kept_of(reply, raw) | dict(reading.kept))
        old = self._earlier_text(last, packed, content)
        options, is_start = self._options, request.entry.level == 0
        # A picture of a log-in page, or actions on one, are what the user came for.
        is_wanted_as_it_is = is_start and bool(options.screenshot or options.actions)
        if reply.kind not in DOCUMENT_KINDS and not (is_wanted_as_it_is or self._scope.is_wanted(url)):
            code = await self._inspector.wall(reading, url, request.entry.url, old, is_diverted=request.is_diverted)
            if code:
                return Visit(_wall(url, code, status))
        if reading.problem:
            return Visit(Failed(url, reading.problem, status, packed.id), packed)
        has_more_than_text = options.keeps_html or options.keeps_details or options.screenshot
        if not content.markdown and not (has_more_than_text and is_start):
            if reading.is_shell:
                detail = "it needs the browser, which is switched off"
                return Visit(Skipped(url, Reason.EMPTY, detail, status, packed.id, ErrorCode.NEEDS_BROWSER), packed)
            return Visit(Skipped(url, Reason.EMPTY, None, status, packed.id), packed)
        reason = self._cause(last, old, reply, raw, content)
        if old and last and not reason and await self._inspector.is_noise(old, last[0].fetched_at, content, reply):
            return Visit(
                Fetched(url, last[1], status, last[0].fetched_at, validators=[None, None], latest_id=packed.id), packed
            )
        # A shell can stay the same while the text that it fetches changes, and OCR may be installed by next time.
        is_partial = content.rendered or (content.unread_pages and not has_ocr()) or reading.descriptions
        validators = Validators() if is_partial else reply.validators
        sample = _packed_sample(reading, raw)
        page = Fetched(url, packed.stored, status, time.time(), validators=list(validators), reason=reason)
        return Visit(replace(page, sample_id=sample.id) if sample else page, packed, sample)

    def _cause(self, last: Last, old: Content | None, reply: Reply, raw: RawPage, new: Content) -> Cause | None:
        """None where any difference is the site's doing."""
        if last is None:
            return None
        snapshot, recipe = last[0], self._session.cache_recipe(reply.url)
        if snapshot.recipe.partition(" ")[0] != recipe.partition(" ")[0]:
            cause = Cause.EXTRACTOR
        elif snapshot.recipe not in (recipe, self._session.restored_recipe):
            cause = Cause.SETTINGS
        elif self._profile.has_just_learned(reply.url):
            cause = Cause.EXTRACTOR
        else:
            return None
        return None if old and causes.has_site_changed(snapshot, reply.validators, old, new, raw) else cause

    def _earlier_text(self, last: Last, packed: Packed, content: Content) -> Content | None:
        """None if it is the same, or there was none."""
        if last is None or last[1].id == packed.id:
            return None
        old = self._base.contents.load([last[1].id])[last[1].id]
        return (
            old
            if (old.title, old.markdown, old.outline) != (content.title, content.markdown, content.outline)
            else None
        )

    def _kept_of(self, reply: Reply, raw: RawPage) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        if self._options.keeps_headers:
            pairs = ((name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in reply.headers)
            kept["headers"] = {name: value for name, value in pairs if name != "set-cookie"}  # It may be a session.
        if self._options.keeps_html and raw.kind not in DOCUMENT_KINDS:
            from sitewell.extraction.html.parsing import decode

            kept["html"] = decode(raw)
        if self._options.keeps_details:
            kept |= {"url": raw.url, "content_type": reply.header("Content-Type")}
        return kept

    def _is_recent(self, snapshot: Snapshot) -> bool:
        """Read by this run, or by the unfinished work that it continues where the site offers no cheap check."""
        if snapshot.crawl_id == self._crawl.id:
            return True
        since, can_be_checked = self._crawl.trusted_since, snapshot.etag or snapshot.last_modified
        if since is not None and self._profile.is_catching_up:  # Or a site with a quota would never be finished.
            known = self._base.documents.one(key=snapshot.key)
            return since <= (known.checked_at if known and not known.error else snapshot.fetched_at) <= time.time()
        return not can_be_checked and since is not None and since <= snapshot.fetched_at <= self._crawl.started_at


def _packed_sample(reading: Reading, raw: RawPage) -> Packed | None:
    """The page's blocks and its HTML, in a row of their own, so that a resumed run need not fetch it again."""
    if not reading.sample:
        return None
    body = raw.body if isinstance(raw.body, bytes) else raw.body.encode(errors="replace")
    about = {
        "sample": reading.sample,
        "kind": raw.kind,
        "url": raw.url,
        "charset": raw.charset,
        "is_text": isinstance(raw.body, str),
    }
    return Packed.of(Content(title="", markdown="", text=""), original=body, reply=about)


def _wall(url: str, code: ErrorCode, status: int | None) -> Failed:
    return Failed(url, walls.WORDING[code], status, code=code)
