"""The loop. Pages are fetched in any order and settled in one: by level, then by URL."""

import asyncio
import time
from collections import deque
from collections.abc import AsyncGenerator, Iterable, Iterator
from contextlib import aclosing, suppress
from contextvars import copy_context
from dataclasses import dataclass
from functools import partial

from sitewell.crawling import runs, sampling
from sitewell.crawling.discovery import DEFERRED_LEVEL, RECHECK_LEVEL, CrowdedPage, Discovery
from sitewell.crawling.memory import Memory
from sitewell.crawling.outcomes import Outcome, Skipped, from_json
from sitewell.crawling.policy import pacing
from sitewell.crawling.review import Review
from sitewell.crawling.session import Session
from sitewell.crawling.settle import Settlement
from sitewell.crawling.sign_in.lapse import lost_sign_in
from sitewell.crawling.site.profile import SiteProfile
from sitewell.crawling.sitemaps import Listing, read_sitemaps
from sitewell.crawling.threads import in_thread
from sitewell.crawling.visit import Visit, Visitor, store_visits
from sitewell.errors import ErrorCode, SignInError
from sitewell.store.database import parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Entry, Reason, Snapshot, State, Stored

_MOST_AHEAD = 1_000  # How far fetching may run ahead of a slow page.
_LINGER_SECONDS = 0.02  # How long a finished page waits for others to share its commit.
_LONGEST_LINGER = 1.5
_SCOUT_SECONDS = 0.05  # Between looks at what scouts have fetched.
_LOOKUP_BATCH = 200
_LINKS_AT_ONCE = 500
_FAILURES_IN_AN_OUTAGE = 8


@dataclass
class _Turn:
    entry: Entry
    outcome: Outcome | None
    last: tuple[Snapshot, Stored] | None
    is_with_scout: bool
    has_begun: bool = False  # Whether a request for it has left.


class Crawler:
    """All that it knows is in the store after each commit, so a new one can take over from there."""

    def __init__(
        self,
        base: KnowledgeBase,
        crawl: Crawl,
        session: Session,
        *,
        is_shared: bool = False,
        memory: Memory | None = None,
    ) -> None:
        """`is_shared` says that scouts in other processes may be fetching for it."""
        self._is_shared, self._is_winding_down = is_shared, False
        self._base, self._crawl, self._frontier = base, crawl, base.frontier(crawl)
        self._session, self._options = session, session.options
        self._scope, self._profile = session.scope(crawl.start_urls + crawl.roots), SiteProfile.of(crawl)
        self._discovery = Discovery(self._frontier, self._scope, self._profile, self._options.depth)
        self._visitor = Visitor(base, crawl, session, self._scope, self._profile, memory)
        self._memory = memory
        self._crawlers, self._commit_seconds = session.fetcher.resources.crawlers, 0.0
        self._turns: deque[_Turn] = deque()
        self._visits: dict[asyncio.Task[Visit], _Turn] = {}
        self._with_scouts: dict[str, _Turn] = {}
        self._sampled: sampling.Held | None = None  # A list only while a template is being learned.

    async def commits(self) -> AsyncGenerator[None, None]:
        """Runs the crawl to its end, pausing after each commit for whoever reads the event log."""
        self._crawlers.add(self)
        try:
            if self._is_due("starts"):
                with self._base.transaction():
                    self._discovery.add_starts(self._crawl.start_urls)
                    self._mark_done("starts")
            if self._is_due("template"):
                async with aclosing(self._learn_template()) as commits:
                    async for _ in commits:
                        yield
                if self._is_due("template"):
                    return
            while self._is_due("review") and (level := await self._next_level()) is not None:
                self._visitor.reader.level = level
                is_learned = sampling.is_learned(self._crawl, level)
                async with aclosing(self._run_level(level) if is_learned else self._learn_folders(level)) as commits:
                    async for _ in commits:
                        yield
                if self._is_winding_down:
                    return
            review = await self._reviewed()
            batches = review.batches()
            while entries := await in_thread(next, batches, None):
                with self._base.transaction():
                    review.release(entries)
                    self._base.save_crawl(self._crawl)
                yield
                if self._is_winding_down:
                    return
            if self._limit_reached(0) is Reason.STOPPED:
                await in_thread(review.mark_unconfirmed, self._scope)
            pruning = runs.prune(self._base, self._crawl, self._options)
            while await in_thread(next, pruning, False):
                yield
            runs.finish(self._base, self._crawl, self._options, self._profile)
            yield
        finally:
            self._crawlers.discard(self)
            for visit in self._visits:
                visit.cancel()
            await asyncio.gather(*self._visits, return_exceptions=True)

    def wind_down(self) -> None:
        """Ends `commits` once the requests in flight are stored, leaving the rest to a later crawler."""
        self._is_winding_down = True
        visits = {turn.entry.key: visit for visit, turn in self._visits.items()}
        # Pages that still wait for the host's pace are left too. The first stays, so that every crawler gets on.
        while len(self._turns) > 1 and not self._settles_together(self._turns[-1].entry.level):
            turn = self._turns[-1]
            if visit := visits.get(turn.entry.key):
                if turn.has_begun or visit.done():
                    break
                visit.cancel()
                del self._visits[visit]
            self._with_scouts.pop(turn.entry.key, None)
            self._turns.pop()

    def _settles_together(self, level: int) -> bool:
        """Links are judged against the scope, which every start URL's redirect may widen."""
        return level == 0 and self._options.depth != 0

    async def _learn_template(self) -> AsyncGenerator[None, None]:
        """The first pages are fetched in their turn, but are left unsettled until they have shown what they share."""
        held = self._start_sample()
        level = await self._next_level() if sampling.can_learn(self._options, self._crawl.start_urls) else None
        while level is not None and level < RECHECK_LEVEL and not self._is_sample_full(len(held)):
            count = len(held)
            async with aclosing(self._run_level(level)) as commits:
                async for _ in commits:
                    yield
            if self._is_winding_down:
                return
            if not held:
                level = await self._next_level()
                continue
            is_full = self._is_sample_full(len(held)) or self._limit_reached(len(held))
            if is_full or len(held) == count or not sampling.may_look_further(held):
                break
            with self._base.transaction():
                self._settlement(held[count:]).look_ahead()
                self._base.save_crawl(self._crawl)
            await self._follow_crowded_pages(below=None)
            if self._are_sitemaps_due():
                await self._add_sitemaps()
            level += 1
        self._profile.sampled += sampling.main_folders(held)
        await self._end_sample(held, level=0)

    async def _learn_folders(self, level: int) -> AsyncGenerator[None, None]:
        """A part of a site may have furniture of its own, which the site's first pages did not show."""
        options, folders = self._options, {}
        if sampling.can_learn(options, self._crawl.start_urls):
            room = options.max_pages and options.max_pages - self._crawl.kept
            folders = sampling.folders_to_sample(self._frontier.open_at(level), self._profile, room)
        if not folders:
            self._profile.sampled_level = level
            return
        held = self._start_sample()
        async with aclosing(self._run_level(level, [entry for each in folders.values() for entry in each])) as commits:
            async for _ in commits:
                yield
        if not self._is_winding_down:
            self._profile.sampled += folders
            await self._end_sample(held, level)

    def _start_sample(self) -> sampling.Held:
        self._sampled, self._visitor.reader.takes_samples = [], True
        return self._sampled

    def _is_sample_full(self, unsettled: int) -> bool:
        if self._sampled is None or not self._is_due("template"):
            return False
        return unsettled >= sampling.SAMPLE_PAGES or self._crawl.requested + unsettled >= sampling.MOST_REQUESTS

    def _hold(self, ready: sampling.Held, held: sampling.Held) -> sampling.Held:
        """Returns those that need not wait: the bare or unchanged pages before the first one that does."""
        count = 0
        is_one_batch = len(self._crawl.start_urls) > 1 and self._options.depth != 0 and ready and not ready[0][0].level
        while self._is_due("template") and not (held or is_one_batch) and count < len(ready):
            if sampling.rows_of([ready[count]]):
                break
            count += 1
        held += ready[count:]
        return ready[:count]

    async def _end_sample(self, held: sampling.Held, level: int) -> None:
        reader, settled = self._visitor.reader, 0 if level else self._crawl.kept
        self._sampled, reader.takes_samples = None, False
        visits = await sampling.learn_templates(self._base, self._profile, reader, held, level=level, settled=settled)
        with self._base.transaction():
            store_visits(self._base, self._crawl, visits, visits)
            self._base.contents.remove_by("id", sampling.rows_of(held))
            if held and self._seconds_left() == 0:  # No level will be run, and what has come is kept.
                self._settlement(
                    [(entry, visits[entry.key].outcome if entry.key in visits else each) for entry, each in held]
                ).write()
            self._profile.sampled_level = level
            self._crawl.steps_done += [] if level else ["template"]
            self._base.save_crawl(self._crawl)

    def _settlement(self, batch: list[tuple[Entry, Outcome]]) -> Settlement:
        return Settlement(self._base, self._crawl, self._session, self._scope, self._profile, self._discovery, batch)

    async def _reviewed(self) -> Review:
        base, crawl = self._base, self._crawl
        review = Review(base, crawl, self._session, self._profile)
        if self._is_due("review"):
            if self._session.fetcher.access.is_signed_in and crawl.error is None and self._seconds_left() != 0:
                crawl.error = await lost_sign_in(base, crawl, self._session)
                crawl.error_code = crawl.error and ErrorCode.SIGNED_OUT
            await in_thread(review.hold_unasked)
            assessment = await in_thread(review.assess)
            if limit := self._limit_reached(0):
                await in_thread(runs.shrink_frontier, base, crawl, limit)
            with base.transaction():
                runs.close_frontier(base, crawl, self._options, self._limit_reached(0))
                review.record(assessment)
                self._mark_done("review")
        return review

    async def _next_level(self) -> int | None:
        await self._follow_crowded_pages(below=self._frontier.next_level() if self._profile.crowded else None)
        level = self._frontier.next_level()
        if level != 0 and self._are_sitemaps_due():
            await self._add_sitemaps()
            level = self._frontier.next_level()
        if level in (None, DEFERRED_LEVEL) and self._is_due("recheck") and not self._options.is_by_hand:
            if self._memory:
                await in_thread(self._add_remembered, self._memory)
            with self._base.transaction():
                self._discovery.add_unreached(
                    each for each in self._base.documents.unreached(self._crawl) if self._scope.covers(each.url)
                )
                self._mark_done("recheck")
            level = self._frontier.next_level()
        return None if self._limit_reached(0) else level

    async def _run_level(self, level: int, only: list[Entry] | None = None) -> AsyncGenerator[None, None]:
        turns = self._turns_of(only or self._frontier.open_at(level))
        while self._launch(turns):
            timeout = _SCOUT_SECONDS if self._with_scouts else self._seconds_left()
            if self._visits:
                await asyncio.wait(self._visits, timeout=timeout, return_when=asyncio.FIRST_COMPLETED)
                await self._linger()
            elif self._with_scouts:
                await asyncio.sleep(_SCOUT_SECONDS)
            self._hear_from_scouts()
            began_at = time.monotonic()
            self._commit(level)
            self._commit_seconds = time.monotonic() - began_at
            yield

    def _launch(self, turns: Iterator[_Turn]) -> bool:
        """Fills the window, and says whether anything is left to settle."""
        # Twice the concurrency, so that the network stays busy while pages are read and committed.
        while len(self._visits) < 2 * self._options.concurrency and len(self._turns) < _MOST_AHEAD:
            # Nothing is requested that a limit might then throw away.
            unsettled = len(self._turns) + len(self._sampled or ())

            is_closed = self._is_winding_down or self._is_sample_full(unsettled) or self._limit_reached(unsettled)
            if is_closed or (turn := next(turns, None)) is None:
                break
            self._turns.append(turn)
            if turn.outcome is None and turn.is_with_scout:
                self._with_scouts[turn.entry.key] = turn
            elif turn.outcome is None:
                self._visit(turn)
        return bool(self._turns)

    def _visit(self, turn: _Turn) -> None:
        context = copy_context()
        context.run(pacing.on_request.set, partial(setattr, turn, "has_begun", True))
        self._visits[asyncio.create_task(self._visitor.visit(turn.entry, turn.last), context=context)] = turn

    def _hear_from_scouts(self) -> None:
        for entry in self._frontier.by("key", self._with_scouts):
            if entry.outcome or entry.state != State.OPEN:  # A redirect may have settled it.
                outcome = from_json(entry.outcome) if entry.outcome else Skipped(entry.url, Reason.REDIRECT)
                self._with_scouts.pop(entry.key).outcome = outcome
        for key in self._frontier.claim_for_leader(self._with_scouts) if self._with_scouts else ():
            self._visit(self._with_scouts.pop(key))

    async def _linger(self) -> None:
        """Waits for more pages to finish, but not until the network has nothing left to do."""
        running = [visit for visit in self._visits if not visit.done()]
        wanted = min(self._options.concurrency - (len(self._visits) - len(running)), len(running))
        if wanted <= 0:
            return
        enough = asyncio.Event()

        def count_down(_: object) -> None:
            nonlocal wanted
            wanted -= 1
            if wanted == 0:
                enough.set()

        # Or the commits of many crawls would fill their one loop, and each would bring a single page.
        seconds = _LINGER_SECONDS + 3 * self._commit_seconds * (len(self._crawlers) - 1)
        timer = asyncio.get_running_loop().call_later(min(seconds, _LONGEST_LINGER), enough.set)
        for visit in running:
            visit.add_done_callback(count_down)
        await enough.wait()
        timer.cancel()
        for visit in running:
            visit.remove_done_callback(count_down)

    def _commit(self, level: int) -> None:
        arrived = [(self._visits.pop(task), task.result()) for task in list(self._visits) if task.done()]
        for turn, visit in arrived:
            turn.outcome = visit.outcome
        ready: list[tuple[Entry, Outcome]] = []
        if self._seconds_left() == 0:  # What has come is kept, and no slow page is waited for.
            ready = [(turn.entry, turn.outcome) for turn in self._turns if turn.outcome]
            self._turns.clear()
        elif not (self._visits and self._settles_together(level)):
            while self._turns and (outcome := self._turns[0].outcome):
                ready.append((self._turns.popleft().entry, outcome))
        if self._sampled is not None:
            ready = self._hold(ready, self._sampled)
        if not (arrived or ready):
            return
        visits = {turn.entry.key: visit for turn, visit in arrived}
        with self._base.transaction():
            store_visits(self._base, self._crawl, visits, visits.keys() - {entry.key for entry, _ in ready})
            if ready:
                self._settlement(ready).write()
                self._base.save_crawl(self._crawl)

    def _turns_of(self, entries: Iterable[Entry]) -> Iterator[_Turn]:
        size = self._options.concurrency if self._is_shared else _LOOKUP_BATCH  # A claim keeps scouts away.
        for batch in parts(entries, size):
            keys = [entry.key for entry in batch]
            last = self._base.snapshots(self._crawl.source_id).with_content(keys)
            taken = set(keys) - self._frontier.claim_for_leader(keys) if self._is_shared else ()
            for entry in batch:
                outcome = from_json(entry.outcome) if entry.outcome else None
                yield _Turn(entry, outcome, last.get(entry.key), entry.key in taken)

    def _limit_reached(self, unsettled: int) -> Reason | None:
        crawl, options = self._crawl, self._options
        if options.max_pages is not None and crawl.kept + unsettled >= options.max_pages:
            return Reason.PAGE_LIMIT
        if options.request_limit is not None and crawl.requested + unsettled >= options.request_limit:
            return Reason.REQUEST_LIMIT
        if self._seconds_left() == 0:
            return Reason.TIMEOUT
        is_down = not (crawl.roots or crawl.kept or options.accept_removals)
        if crawl.error or (is_down and crawl.requested + unsettled >= len(crawl.start_urls) + _FAILURES_IN_AN_OUTAGE):
            return Reason.STOPPED
        return None

    def _seconds_left(self) -> float | None:
        limit = self._options.time_limit
        return None if limit is None else max(self._crawl.started_at + limit - time.time(), 0)

    def _are_sitemaps_due(self) -> bool:
        return bool(self._options.sitemap or self._profile.sitemaps) and self._is_due("sitemaps")

    async def _follow_crowded_pages(self, *, below: int | None) -> None:
        """Only those of finished levels, so that a resumed run finds its URLs in the same order."""
        crowded = self._profile.crowded
        while crowded and self._seconds_left() != 0:
            page = CrowdedPage(*crowded[0])
            if below is not None and page.level >= below:
                return
            await in_thread(self._add_many_links, page)
            with self._base.transaction():
                del crowded[0]
                self._base.save_crawl(self._crawl)

    def _add_many_links(self, page: CrowdedPage) -> None:
        links, signals = self._base.contents.links([page.content_id])[page.content_id]
        for part in parts(links, _LINKS_AT_ONCE):
            self._base.database.give_way()
            of_part = signals._replace(nofollow=part) if page.is_nofollow else signals
            self._discovery.add_links(part, page.url, page.depth + 1, page.barren, of_part)
            with self._base.transaction():
                self._discovery.flush()

    async def _add_sitemaps(self) -> None:
        is_wanted = self._options.depth != 0 and not self._limit_reached(0)
        roots = self._crawl.roots if is_wanted and self._options.sitemap else []
        given = self._profile.sitemaps if is_wanted and self._options.follows_links else []
        with suppress(TimeoutError, SignInError):  # The next page will meet the same refusal.
            async with asyncio.timeout(self._seconds_left()):
                async for listing in read_sitemaps(roots, given, self._session, self._scope):
                    await in_thread(self._add_listing, listing)
        with self._base.transaction():
            self._mark_done("sitemaps")

    def _add_remembered(self, memory: Memory) -> None:
        for pages in parts(memory.known_pages(), _LOOKUP_BATCH):
            with self._base.transaction():
                self._discovery.add_remembered(pages)
            self._base.database.give_way()

    def _add_listing(self, listing: Listing) -> None:
        self._base.database.give_way()
        self._discovery.add_sitemap(listing)
        with self._base.transaction():
            self._discovery.flush()

    def _is_due(self, step: str) -> bool:
        return step not in self._crawl.steps_done

    def _mark_done(self, step: str) -> None:
        self._crawl.steps_done.append(step)
        self._base.save_crawl(self._crawl)
