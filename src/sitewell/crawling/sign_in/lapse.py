"""Tells a log-in that has lapsed from a few pages that the account may not see."""

from collections.abc import Iterable
from contextlib import aclosing

from sitewell import urls
from sitewell.crawling.outcomes import Fetched, Outcome
from sitewell.crawling.session import Session
from sitewell.crawling.site.profile import SiteProfile
from sitewell.crawling.visit import Visitor, is_refusal
from sitewell.errors import ErrorCode
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Entry, State


async def lost_sign_in(base: KnowledgeBase, crawl: Crawl, session: Session) -> str | None:
    """Why the run counts as signed out, if it does. It costs a request or two, and only where there is a doubt."""
    frontier = base.frontier(crawl)
    refused = [each for each in frontier.refused() if session.is_signed_in_at(each.url)]
    witness = _page_to_try(base, crawl, session)
    # Some sites hide a page with a 404 or a teaser, and only the sign-out link that went missing tells.
    has_doubt = not session.options.accept_removals and next(frontier.held(), None) is not None
    showed_it = witness is not None and has_doubt and _showed_sign_out(base, crawl, witness)
    if not (refused or showed_it):
        return None
    sign = f"{refused[0].url}: {refused[0].detail}" if refused else "it no longer shows its sign-out link"
    problem = f"the site did not accept the credentials ({sign}), so no text was changed"
    if witness is None:
        return problem
    outcome, shows_it = await _visit(base, crawl, session, witness)
    if is_refusal(outcome) or (showed_it and isinstance(outcome, Fetched) and not shows_it):
        return problem
    if shows_it or session.options.login:  # With a form, it has signed in again for each of them to no avail.
        return None
    is_known_page_refused = any(each.outcome for each in refused)  # Only a known page is held.
    if not is_known_page_refused and sum(each.code == ErrorCode.SIGN_IN for each in refused) <= crawl.kept:
        return None
    async with aclosing(Session(session.options.signed_out(), session.fetcher.resources)) as stranger:
        # If the credentials still open a page that is closed without them, they are good.
        return None if is_refusal((await _visit(base, crawl, stranger, witness))[0]) else problem


def _page_to_try(base: KnowledgeBase, crawl: Crawl, session: Session) -> Entry | None:
    """A start page that opened, or else one of the source's pages that this run leaves out."""
    for start in base.frontier(crawl).by("key", map(urls.page_key, crawl.start_urls)):
        if start.state != State.FAILED and session.is_signed_in_at(start.url):
            return start
    for each in base.documents.held_by(crawl.source_id) if session.options.is_partial else ():
        if each.error is None and each.url not in crawl.start_urls and session.is_signed_in_at(each.url):
            return Entry(each.key, each.url, 0, 0)
    return None


def _showed_sign_out(base: KnowledgeBase, crawl: Crawl, entry: Entry) -> bool:
    keys = [entry.key, *(alias.target_key for alias in base.aliases.by("key", [entry.key]))]
    own = (each.content_id for each in base.documents.by("key", keys) if each.source_id == crawl.source_id)
    return any(offers_sign_out(links) for links, _ in base.contents.links(own).values())


def offers_sign_out(links: Iterable[str]) -> bool:
    from sitewell.actions import signs_out  # Its patterns take time to compile, which most crawls can save.

    return any(signs_out("", link) for link in links)


async def _visit(base: KnowledgeBase, crawl: Crawl, session: Session, entry: Entry) -> tuple[Outcome, bool]:
    """Also says whether the page has a sign-out link."""
    visitor = Visitor(base, crawl, session, session.scope(crawl.start_urls), SiteProfile())
    visit = await visitor.visit(entry, None)
    if visit.content:
        return visit.outcome, offers_sign_out(visit.content.links.split())
    stored = base.contents.links([visit.outcome.content_id or ""])  # A redirect led to a page that the run has read.
    return visit.outcome, any(offers_sign_out(links) for links, _ in stored.values())
