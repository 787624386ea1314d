"""Fetches pages for a crawl that another process leads. The leader settles them, in its usual order."""

import asyncio
from collections.abc import Callable

from sitewell.crawling import sampling
from sitewell.crawling.session import Session
from sitewell.crawling.site.profile import SiteProfile
from sitewell.crawling.visit import Visit, Visitor, store_visits
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Entry

_COMMIT_SECONDS = 0.05


async def scout_level(base: KnowledgeBase, crawl: Crawl, session: Session, may_go_on: Callable[[], bool]) -> None:
    """Until the level that the crawl is at has nothing left to claim. Only the next level can change its scope."""
    frontier, options = base.frontier(crawl), session.options
    visitor = Visitor(base, crawl, session, session.scope(crawl.start_urls + crawl.roots), SiteProfile.of(crawl))
    visits: dict[asyncio.Task[Visit], Entry] = {}
    level = frontier.next_level()
    if level is not None and not sampling.is_learned(crawl, level):  # Its pages would be read without their template.
        return
    visitor.reader.level = level or 0
    try:
        while level is not None:
            if may_go_on() and (room := 2 * options.concurrency - len(visits)):
                entries = frontier.claim_for_scout(level, room)
                last = base.snapshots(crawl.source_id).with_content(entry.key for entry in entries)
                visits |= {asyncio.create_task(visitor.visit(each, last.get(each.key))): each for each in entries}
            if not visits:
                return
            await asyncio.wait(visits, timeout=_COMMIT_SECONDS)
            if arrived := {visits.pop(task).key: task.result() for task in list(visits) if task.done()}:
                with base.transaction():
                    store_visits(base, crawl, arrived, arrived)
    finally:
        for visit in visits:
            visit.cancel()
        await asyncio.gather(*visits, return_exceptions=True)
