"""Learns each site's template from a run's first pages, which wait for it unsettled and are then read again."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from sitewell import urls
from sitewell.crawling.outcomes import Fetched, Outcome
from sitewell.crawling.reader import Reader
from sitewell.crawling.site.profile import SiteProfile
from sitewell.crawling.visit import Visit
from sitewell.errors import PageError
from sitewell.extraction.selection.template import FEWEST_PAGES, Sample, learn, relearn
from sitewell.extraction.settings import RawPage
from sitewell.media import Kind
from sitewell.options import RunOptions
from sitewell.store.contents import Packed
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Cause, Entry

SAMPLE_PAGES = 12

_MOSTLY = 0.75


def can_learn(options: RunOptions, start_urls: Sequence[str]) -> bool:
    goes_on = options.follows_links and options.depth != 0
    most_pages = min(options.max_pages or SAMPLE_PAGES, SAMPLE_PAGES if goes_on else len(start_urls))
    return most_pages >= FEWEST_PAGES and (not options.include_selectors or options.includes_may_miss)


async def learn_templates(
    base: KnowledgeBase, profile: SiteProfile, reader: Reader, held: Sequence[tuple[Entry, Outcome]]
) -> dict[str, Visit]:
    """Puts them in the profile, and returns by key the visits that are to replace those that were sampled."""
    pages = {entry.key: outcome for entry, outcome in held if isinstance(outcome, Fetched)}
    kept = base.contents.replies(page.sample_id for page in pages.values() if page.sample_id)
    samples: defaultdict[str, list[Sample]] = defaultdict(list)
    unread: defaultdict[str, int] = defaultdict(int)
    for page in pages.values():
        site = urls.split(page.url).site
        if page.sample_id and page.sample_id in kept:
            samples[site].append(tuple(map(tuple, kept[page.sample_id]["sample"])))
        elif page.validators is None:
            unread[site] += 1
    for site, sampled in samples.items():
        # What a few edited pages have in common says nothing of the pages that stayed as they were.
        if len(sampled) >= _MOSTLY * (len(sampled) + unread[site]):
            known = profile.template_of(site)
            template = relearn(known, sampled) if known else learn(sampled)
            if template and template != known:
                profile.set_template(site, template)

    async def again(page: Fetched) -> Visit:
        sample_id, page = page.sample_id or "", replace(page, sample_id=None)
        if sample_id not in kept or urls.split(page.url).site not in profile.newly_learned:
            return Visit(page)
        body, about = dict(base.contents.originals([sample_id]))[sample_id], kept[sample_id]
        return await _read_again(base, reader, page, RawPage(body, Kind(about["kind"]), about["url"], about["charset"]))

    sampled_pages = {key: page for key, page in pages.items() if page.sample_id}
    return dict(zip(sampled_pages, await asyncio.gather(*map(again, sampled_pages.values())), strict=True))


def rows_of(held: Sequence[tuple[Entry, Outcome]]) -> list[str]:
    return [page.sample_id for _, page in held if isinstance(page, Fetched) and page.sample_id]


def may_look_further(held: Sequence[tuple[Entry, Outcome]]) -> bool:
    """Settling learns from copies and queries which links are traps. Until then, only plain pages lead on."""
    linking = [(entry, outcome) for entry, outcome in held if entry.level and outcome.content_id]
    texts = [outcome.content.fingerprint for _, outcome in held if isinstance(outcome, Fetched)]
    are_plain = all(isinstance(outcome, Fetched) and "?" not in entry.url + outcome.url for entry, outcome in linking)
    return len(held) < SAMPLE_PAGES and are_plain and (not linking or len(set(texts)) == len(texts))


async def _read_again(base: KnowledgeBase, reader: Reader, page: Fetched, raw: RawPage) -> Visit:
    """Only the text depends on the template. The links may have come from a browser, and stay as they are."""
    try:
        content = (await reader.extracted(raw)).content
    except PageError:
        return Visit(page)
    first = base.contents.load([page.content_id])[page.content_id]
    if not content.markdown or page.latest_id or content.markdown == first.markdown:
        return Visit(page)
    packed = Packed.of(
        replace(content, links=first.links, rendered=first.rendered),
        signals=base.contents.links([page.content_id])[page.content_id][1],
        reply=base.contents.replies([page.content_id]).get(page.content_id),
    )
    known = base.documents.one(key=urls.page_key(page.url))
    was_unchanged = known is not None and known.content_hash == first.content_hash
    return Visit(replace(page, content=packed.stored, reason=Cause.EXTRACTOR if was_unchanged else page.reason), packed)
