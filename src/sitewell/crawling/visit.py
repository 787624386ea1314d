"""One URL to its outcome: robots.txt, the request, redirects and extraction."""

import re
import time
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from typing import Any

from sitewell import limits, urls
from sitewell.crawling.fetcher import RedirectError
from sitewell.crawling.outcomes import Failed, Fetched, Outcome, Skipped, to_json
from sitewell.crawling.policy import traps
from sitewell.crawling.policy.scope import Scope
from sitewell.crawling.reader import Reader
from sitewell.crawling.session import Session
from sitewell.errors import PageError
from sitewell.extraction.settings import RawPage
from sitewell.fetch.reply import Reply, Validators
from sitewell.media import SNIFF_BYTES, Kind
from sitewell.store.contents import Packed
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Entry, Reason, Snapshot, Stored

_PAGE_KINDS = (Kind.HTML, Kind.XHTML, Kind.MARKDOWN, Kind.TEXT)
_PERMANENT = (301, 308)
_PROGRAM = re.compile(
    r"\.(pyi?|[cm]?js|jsx|tsx?|s?css|[ch]|[ch]pp|cc|cxx|cs|java|kt|scala|go|rs|rb|pl|php|lua|swift|sql"
    r"|sh|bash|zsh|bat|ps1)$",
    re.I,
)
_MARKUP = re.compile(rb"\A[\s\0\xef\xbb\xbf\xfe\xff]*<|<(!doctype|html|head|body|title)\b", re.I)

NEEDS_BROWSER = "it needs the browser, which is switched off"


@dataclass
class Visit:
    """An outcome, with the rows that must be stored before it is."""

    outcome: Outcome
    content: Packed | None = None
    snapshot: Snapshot | None = None


def store_visits(base: KnowledgeBase, crawl: Crawl, visits: Mapping[str, Visit], waiting: Iterable[str]) -> None:
    """By key. The outcomes of those in `waiting` are kept until their turn to be settled."""
    base.contents.add(visit.content for visit in visits.values() if visit.content)
    base.snapshots.put(visit.snapshot for visit in visits.values() if visit.snapshot)
    base.frontier(crawl).stage({key: to_json(visits[key].outcome) for key in waiting})


@dataclass
class _Redirect:
    url: str
    is_permanent: bool


class Visitor:
    def __init__(self, base: KnowledgeBase, crawl: Crawl, scope: Scope, session: Session) -> None:
        self._base, self._crawl, self._scope, self._options = base, crawl, scope, session.options
        self._fetcher, self._robots, self._reader = session.fetcher, session.robots, Reader(session, scope)
        self._sizes = dict.fromkeys(_PAGE_KINDS, limits.PAGE_BYTES)
        if session.options.documents:
            self._sizes[Kind.DOCUMENT] = limits.DOCUMENT_BYTES

    async def visit(self, entry: Entry, last: tuple[Snapshot, Stored] | None) -> Visit:
        """`last` is what the URL gave the time before."""
        try:
            visit = await self._follow(entry, last)
        except PageError as error:
            visit = Visit(Failed(entry.url, str(error), error.status))
        failure = visit.outcome
        if isinstance(failure, Failed) and last and not failure.is_gone and not failure.content_id:
            # A hub that is down for now must not hide the pages behind it.
            visit.outcome = replace(failure, content_id=last[0].content_id)
        return visit

    async def _follow(self, entry: Entry, last: tuple[Snapshot, Stored] | None) -> Visit:
        url, hops = entry.url, list[_Redirect]()
        while isinstance(step := await self._request(url, entry, last), _Redirect):
            hops.append(step)
            # Coming back once is how a site sets a cookie.
            if len(hops) > limits.REDIRECTS or hops.count(step) > 2:
                raise RedirectError
            url = step.url
            if reason := self._scope.objection(url, is_start=entry.level == 0):
                return Visit(Skipped(url, reason))
            key = urls.page_key(url)
            last = self._base.snapshots.with_content([key]).get(key)
        if hops and isinstance(step.outcome, Fetched):
            step.outcome = replace(step.outcome, is_moved=all(hop.is_permanent for hop in hops))
        return step

    async def _request(self, url: str, entry: Entry, last: tuple[Snapshot, Stored] | None) -> Visit | _Redirect:
        if entry.level and self._options.is_over_budget(url, self._crawl.spent):
            return Visit(Skipped(url, Reason.BUDGET))
        if not await self._robots.allow(url) and not self._options.is_by_hand:
            return Visit(Skipped(url, Reason.ROBOTS))
        validators = None
        if last and last[0].recipe == self._reader.recipe(url):
            snapshot, stored = last
            if self._is_recent(snapshot):
                return Visit(Fetched(snapshot.url, stored, 200, snapshot.fetched_at))
            if snapshot.url == url:
                validators = Validators(snapshot.etag, snapshot.last_modified)
        reply = await self._fetcher.get(url, self._sizes, validators)
        if reply.status == 304 and last and validators:
            return Visit(Fetched(url, last[1], reply.status, last[0].fetched_at))
        if reply.location:
            return _Redirect(reply.location, reply.status in _PERMANENT)
        if not reply.is_success:
            return Visit(Failed(url, str(reply.error()), reply.status))
        if reply.body is None or (entry.level and _is_source_code(reply)):
            reason = Reason.DOCUMENT if reply.kind is Kind.DOCUMENT else Reason.FILE_TYPE
            return Visit(Skipped(url, reason, reply.media_type or None, reply.status))
        return await self._read(reply, reply.body, entry)

    async def _read(self, reply: Reply, body: bytes, entry: Entry) -> Visit | _Redirect:
        url, status = reply.url, reply.status
        try:
            (content, redirect, problem, is_shell), source = await self._reader.read(reply)
        except PageError as error:
            return Visit(Failed(url, str(error), status))
        if redirect:
            return _Redirect(redirect, is_permanent=not content.rendered)  # A script may only be sending us to sign in.
        if traps.is_soft_404(content, entry.url):
            return Visit(Failed(url, "soft 404: the page only says that it was not found", status))
        packed = Packed.of(content, body if reply.kind is Kind.DOCUMENT else None, self._kept_of(reply, source))
        if problem:
            return Visit(Failed(url, problem, status, packed.id), packed)
        if not content.markdown and not (self._options.keeps_html and entry.level == 0):
            return Visit(Skipped(url, Reason.EMPTY, NEEDS_BROWSER if is_shell else None, status, packed.id), packed)
        # A shell can stay the same while the text that it fetches changes.
        validators = Validators() if content.rendered else reply.validators
        snapshot = Snapshot(urls.page_key(url), url, packed.id, self._reader.recipe(url), *validators, time.time())
        return Visit(Fetched(url, packed.stored, status, snapshot.fetched_at), packed, snapshot)

    def _kept_of(self, reply: Reply, source: RawPage) -> dict[str, Any]:
        kept: dict[str, Any] = {}
        if self._options.keeps_headers:
            pairs = ((name.decode("latin-1").lower(), value.decode("latin-1")) for name, value in reply.headers)
            kept["headers"] = {name: value for name, value in pairs if name != "set-cookie"}  # It may be a session.
        if self._options.keeps_html and source.kind is not Kind.DOCUMENT:
            from sitewell.extraction.html.parsing import decode

            kept["html"] = decode(source)
        return kept

    def _is_recent(self, snapshot: Snapshot) -> bool:
        """Read by this run, or by the unfinished work that it continues where the site offers no cheap check."""
        can_be_checked = snapshot.etag or snapshot.last_modified
        since = self._crawl.started_at if can_be_checked else self._crawl.trusted_since or self._crawl.started_at
        return snapshot.fetched_at >= since


def _is_source_code(reply: Reply) -> bool:
    """Servers give a download any type, and a real page may be at /node.js."""
    suffix = _PROGRAM.search(urls.split(reply.url).path)
    if suffix is None or reply.kind is Kind.TEXT:
        return suffix is not None
    is_run_by_server = suffix[1].lower() in ("php", "pl")
    return reply.kind is Kind.HTML and not is_run_by_server and not _MARKUP.search((reply.body or b"")[:SNIFF_BYTES])
