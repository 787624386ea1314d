"""Tells a log-in that has lapsed from a few pages that the account may not see."""

from contextlib import aclosing

from sitewell import urls
from sitewell.crawling.session import Session
from sitewell.crawling.site.profile import SiteProfile
from sitewell.crawling.visit import Visitor, is_refusal
from sitewell.errors import ErrorCode
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Entry, State


async def lost_sign_in(base: KnowledgeBase, crawl: Crawl, session: Session) -> str | None:
    """Why the run counts as signed out, if it does. It costs a request or two, and only where pages were refused."""
    frontier = base.frontier(crawl)
    refused = [each for each in frontier.refused() if session.is_signed_in_at(each.url)]
    if not refused:
        return None
    problem = f"the site did not accept the credentials ({refused[0].url}: {refused[0].detail}), so no text was changed"
    starts = frontier.by("key", map(urls.page_key, crawl.start_urls))
    opened = next((each for each in starts if each.state != State.FAILED and session.is_signed_in_at(each.url)), None)
    if opened is None or await _is_refused(base, crawl, session, opened):
        return problem
    if session.options.login:  # It has signed in again for each of them, to no avail.
        return None
    walled = [each for each in refused if each.code == ErrorCode.SIGN_IN]
    if not any(each.outcome for each in walled) and len(walled) <= crawl.kept:  # Only a known page is held.
        return None
    anonymous = session.options.signed_out()
    async with aclosing(Session(anonymous, session.fetcher.resources)) as stranger:
        # If the credentials still open a page that is closed without them, they are good.
        return None if await _is_refused(base, crawl, stranger, opened) else problem


async def _is_refused(base: KnowledgeBase, crawl: Crawl, session: Session, start: Entry) -> bool:
    visitor = Visitor(base, crawl, session, session.scope(crawl.start_urls), SiteProfile())
    return is_refusal((await visitor.visit(start, None)).outcome)
