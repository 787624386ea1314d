"""The addresses of a site, as far as a job has got to know them."""

import re
from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import unquote

from sitewell.service.crawls.results import page_results
from sitewell.service.service import Service
from sitewell.store.records import EventKind, Reason, State
from sitewell.store.server.records import Job

_EVENTS_AT_ONCE = 100
# Pages all the same: there was no time or room to read them, or they have no text that is worth keeping.
_UNREAD = (
    *(Reason.PAGE_LIMIT, Reason.REQUEST_LIMIT, Reason.TIMEOUT, Reason.STOPPED),
    *(Reason.DOCUMENT, Reason.EMPTY, Reason.LISTING, Reason.NOINDEX),
)


class Address(NamedTuple):
    url: str
    title: str | None = None
    description: str | None = None


def addresses(service: Service, job: Job) -> Iterator[Address]:
    """The pages that were read come first, shallow ones before deep ones."""
    base, after = service.store.base(job.knowledge_base_id), 0
    while events := base.first_batch(base.events.of_crawl(job.crawl_id, after, _EVENTS_AT_ONCE)):
        for page in page_results(service, job, [each for each in events if each.kind == EventKind.PAGE]):
            if page.content:
                yield Address(page.url, page.content.title, page.content.description)
        after = events[-1].seq
    yield from (
        Address(each.url) for each in service.store.frontier(job).in_state(State.SKIPPED) if each.reason in _UNREAD
    )


def about(search: str, found: Iterator[Address]) -> list[Address]:
    """Those that hold any of its words, the best first. A word counts most in the URL, and least in the description."""
    words = set(re.findall(r"\w+", search.casefold()))

    def score(address: Address) -> int:
        texts = (address.description or "", address.title or "", unquote(address.url))
        return sum(
            weight * sum(word in text for word in words) for weight, text in enumerate(map(str.casefold, texts), 1)
        )

    scored = [(points, address) for address in found if (points := score(address))]
    return [address for _, address in sorted(scored, key=lambda each: -each[0])]
