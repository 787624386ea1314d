"""Carries pages from one of a tenant's jobs to the next: as copies to reuse, and as the text to compare with."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

from sitewell import urls
from sitewell.crawling.discovery import RECHECK_LEVEL
from sitewell.deliver.diffs import diff
from sitewell.extraction.settings import EXTRACTOR_VERSION
from sitewell.fetch.access.access import Access
from sitewell.options import RunOptions
from sitewell.page import Content, digest
from sitewell.service.service import Service
from sitewell.store.contents import Packed
from sitewell.store.records import Change, Event, EventKind, Snapshot
from sitewell.store.server.records import Baseline, CachedPage, Comparison, Job, Stage

_CURSOR = "history"
_EVENTS_AT_ONCE = 100
_GONE = (404, 410)


@dataclass(frozen=True)
class History:
    """A job's part in it."""

    recipe: str | None = None  # Only jobs with the same one share copies.
    max_age: float = 0  # Of a copy that will do, in seconds.
    offers_copies: bool = False
    tag: str | None = None  # If there is one, each page is compared with the last that had it.
    series: str | None = None  # The same for crawls of one start URL, whose earlier pages are asked for again.

    @classmethod
    def of(cls, job: Job) -> "History":
        return cls(**job.history or {})


def recipe_of(options: RunOptions) -> str | None:
    """None where a page must not stand in for another request's: it may be private, or the outcome of actions."""
    if options.actions or Access(options).is_signed_in:
        return None
    same = (EXTRACTOR_VERSION, options.headers, options.keeps_html, options.documents)
    return digest(options.recipe(with_secrets=False), repr(same))


class JobMemory:
    """For the job's crawler."""

    def __init__(self, service: Service, job: Job, options: RunOptions) -> None:
        self._store, self._job, self._history, self._options = service.store, job, History.of(job), options

    @property
    def takes_copies(self) -> bool:
        return bool(self._history.recipe and self._history.max_age)

    def recent_copy(self, url: str) -> tuple[Snapshot, Packed] | None:
        key = urls.page_key(url)
        cached = self._store.cached_pages.one(id=_copy_id(self._job, self._history, url))
        if cached is None:
            return None
        base = self._store.base(cached.knowledge_base_id)
        snapshot = base.snapshots("").one(key=key)
        if snapshot is None or snapshot.fetched_at < time.time() - self._history.max_age:
            return None
        ids = [snapshot.content_id]
        found = (base.contents.load(ids), base.contents.links(ids), base.contents.replies(ids))
        if not all(found):  # It has just expired.
            return None
        content, (_, signals), kept = found[0][ids[0]], found[1][ids[0]], found[2][ids[0]]
        # A crawl follows redirects itself, and treats what is not HTML in its own way.
        if not self._options.keeps_start_addresses and (urls.page_key(kept["url"]) != key or "meta" not in kept):
            return None
        return snapshot, Packed.of(content, signals, reply=kept | {"cached_at": snapshot.fetched_at})

    def known_pages(self) -> Iterator[tuple[str, int]]:
        return self._store.baselines.live_in(_series(self._job, self._history)) if self._history.series else iter(())


def catch_up(service: Service, job: Job) -> int:
    """Enters the job's new pages, and gives the number of the last event that is entered.

    Workers and readers all call it, so nobody sees a page before its comparison, whichever process has died.
    """
    store, history = service.store, History.of(job)
    base = store.base(job.knowledge_base_id)
    if history.tag is None and not history.offers_copies:
        return base.events.last_seq(job.crawl_id)
    while True:
        after: int = base.events.cursor(_CURSOR) or 0
        events = base.events.of_crawl(job.crawl_id, after, _EVENTS_AT_ONCE)
        if not events:
            return after
        is_more = len(events) == _EVENTS_AT_ONCE
        if history.tag is not None:
            events = base.first_batch(events)
        if not _enter(service, job, history, after, events):
            return after
        if is_more:
            store.database.give_way()


def forget(service: Service, job: Job) -> None:
    """With its results. The texts that it left to compare with stay."""
    store = service.store
    if job.history:
        store.cached_pages.remove_gradually(job_id=job.id)
        store.comparisons.remove_gradually(job_id=job.id)


def erase_texts(service: Service, tenant: str, keys: Iterable[str]) -> None:
    """Those that are kept of these pages to compare with, under any tag."""
    service.store.baselines.erase_texts(tenant, map(digest, keys))


def stop_tracking(service: Service, tenant: str, url: str | None) -> None:
    """Forgets one page under every tag, or with None all of the tenant's."""
    chosen = {} if url is None else {"page": digest(urls.page_key(url))}
    service.store.baselines.remove_gradually(tenant=tenant, **chosen)
    service.store.database.empty_log()


def _enter(service: Service, job: Job, history: History, after: int, events: Sequence[Event]) -> bool:
    """Diffs take time, so they are made outside the transaction, which writes only if nothing has moved since."""
    store, base = service.store, service.store.base(job.knowledge_base_id)
    told = [each for each in events if each.kind == EventKind.PAGE or each.status in _GONE]
    ids = [] if history.tag is None else [digest(job.tenant, history.tag, _key(each)) for each in told]
    earlier = {each.id: each for each in store.baselines.by("id", ids)}
    comparisons, baselines = _compared(service, job, history, dict(zip(ids, told, strict=False)), earlier)
    copies = [
        CachedPage(_copy_id(job, history, each.url or ""), job.id, base.id)
        for each in told
        if each.content_id and history.recipe and history.offers_copies
    ]
    with base.transaction():
        store.database.lock(f"history {job.tenant}")
        if not store.jobs.count(id=job.id, stage=frozenset({Stage.OPEN, Stage.ENDED})):
            return False
        is_unmoved = store.baselines.times_of(ids) == {each.id: each.seen_at for each in earlier.values()}
        if is_unmoved and (base.events.cursor(_CURSOR) or 0) == after:
            store.comparisons.put(comparisons)
            store.baselines.put(baselines)
            store.cached_pages.put(copies)
            base.events.move_cursor(_CURSOR, events[-1].seq)
    return True


def _compared(
    service: Service, job: Job, history: History, events: dict[str, Event], earlier: dict[str, Baseline]
) -> tuple[list[Comparison], list[Baseline]]:
    """Both arguments are by the baseline's id."""
    base = service.store.base(job.knowledge_base_id)
    contents = base.contents.load(each.content_id for each in events.values() if each.content_id)
    entries = service.store.frontier(job).by("key", map(_key, events.values()))
    unlinked = {each.key for each in entries if each.level == RECHECK_LEVEL}
    comparisons, baselines = [], []
    for baseline_id, event in events.items():
        old, content, url = earlier.get(baseline_id), contents.get(event.content_id or ""), event.url or ""
        if old is None and content is None:  # A broken link.
            continue
        markdown = content.markdown if content else None
        change, text = _difference(url, old, markdown)
        comparisons.append(
            Comparison(job.id, event.seq, change, old and old.seen_at, text, _key(event) not in unlinked)
        )
        if old is None or old.seen_at <= event.at:
            series, depth = (old.series, old.depth) if old else (None, 0)
            if history.series:
                series, depth = _series(job, history), event.depth or 0
            page, text_hash = digest(_key(event)), None if markdown is None else _text_hash(markdown)
            baselines.append(Baseline(baseline_id, job.tenant, page, url, depth, event.at, series, text_hash, markdown))
    return comparisons, baselines


def _difference(url: str, old: Baseline | None, new: str | None) -> tuple[Change | None, str | None]:
    if new is None:
        return Change.GONE, None
    if old is None or old.text_hash is None:
        return Change.ADDED, None
    if old.text_hash == _text_hash(new):
        return None, None
    contents = (Content(title="", markdown=each, text="") for each in (old.markdown or "", new))
    return Change.CHANGED, diff(url, *contents).text


def _text_hash(markdown: str) -> str:
    return digest(" ".join(markdown.split()))


def _key(event: Event) -> str:
    return urls.page_key(event.url or "")


def _copy_id(job: Job, history: History, url: str) -> str:
    return digest(job.tenant, history.recipe or "", urls.split(url).origin, urls.page_key(url))


def _series(job: Job, history: History) -> str:
    return digest(job.tenant, history.tag or "", history.series or "")
