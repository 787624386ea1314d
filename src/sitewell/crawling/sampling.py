"""Learns templates from the first pages of a site and of its large folders. They wait unsettled, and are read again."""

import asyncio
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import islice

from sitewell import urls
from sitewell.crawling.discovery import RECHECK_LEVEL
from sitewell.crawling.outcomes import Fetched, Outcome
from sitewell.crawling.reader import Reader
from sitewell.crawling.site.profile import SiteProfile, folder_of
from sitewell.crawling.visit import Visit
from sitewell.errors import PageError
from sitewell.extraction.selection.template import FEWEST_PAGES, Sample, learn, relearn
from sitewell.extraction.settings import RawPage
from sitewell.media import Kind
from sitewell.options import RunOptions
from sitewell.store.contents import Packed
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Cause, Crawl, Entry

SAMPLE_PAGES = 12
MOST_REQUESTS = 2 * SAMPLE_PAGES  # For a site whose first pages are too bare to need a template.

_MOSTLY = 0.75
_FEWEST_IN_A_FOLDER = 8
_MOST_FOLDERS_A_LEVEL = 4
_MOST_FOLDERS = 20
_MOST_SURVEYED = 5_000

Held = list[tuple[Entry, Outcome]]


def can_learn(options: RunOptions, start_urls: Sequence[str]) -> bool:
    goes_on = options.follows_links and options.depth != 0
    most_pages = min(options.max_pages or SAMPLE_PAGES, SAMPLE_PAGES if goes_on else len(start_urls))
    is_automatic = not options.include_selectors or options.includes_may_miss
    return options.learns_template and most_pages >= FEWEST_PAGES and is_automatic


def is_learned(crawl: Crawl, level: int) -> bool:
    return "template" in crawl.steps_done and (level >= RECHECK_LEVEL or crawl.profile.get("sampled_level", 0) >= level)


def folders_to_sample(entries: Iterable[Entry], profile: SiteProfile, room: int | None) -> dict[str, list[Entry]]:
    """The first pages of a level's largest new folders, among those that the run has room for."""
    folders: defaultdict[str, list[Entry]] = defaultdict(list)
    for entry in islice(entries, min(_MOST_SURVEYED, _MOST_SURVEYED if room is None else max(room, 0))):
        folders[folder_of(entry.url)].append(entry)
    large = [
        name for name, pages in folders.items() if len(pages) >= _FEWEST_IN_A_FOLDER and name not in profile.sampled
    ]
    large.sort(key=lambda name: -len(folders[name]))
    most = max(min(_MOST_FOLDERS_A_LEVEL, _MOST_FOLDERS - len(profile.sampled)), 0)
    return {name: folders[name][:SAMPLE_PAGES] for name in large[:most]}


def main_folders(held: Held) -> list[str]:
    """Those whose template is the site's, as they gave most of its sample."""
    counts = Counter(folder_of(entry.url) for entry, _ in held)
    return [name for name, count in counts.items() if 2 * count > len(held)]


async def learn_templates(
    base: KnowledgeBase, profile: SiteProfile, reader: Reader, held: Held, *, level: int = 0, settled: int = 0
) -> dict[str, Visit]:
    """Of sites, or from level 1 on of folders. Returns by key the visits that replace those that were sampled."""
    pages = {entry.key: outcome for entry, outcome in held if isinstance(outcome, Fetched)}
    kept = base.contents.replies(rows_of(held))
    samples: defaultdict[str, list[Sample]] = defaultdict(list)
    unread = Counter[str]()
    for page in pages.values():
        part = folder_of(page.url) if level else urls.split(page.url).site
        if page.sample_id and page.sample_id in kept:
            samples[part].append(tuple(map(tuple, kept[page.sample_id]["sample"])))
        elif page.validators is None:
            unread[part] += 1
    for part, sampled in samples.items():
        known = profile.template_of(part)
        # What a few edited pages have in common says nothing of the pages that stayed as they were.
        if len(sampled) >= _MOSTLY * (len(sampled) + unread[part] + (settled if known else 0)):
            template = relearn(known, sampled) if known else learn(sampled)
            if template and template != known:
                profile.set_template(part, template, level)

    async def again(page: Fetched) -> Visit:
        sample_id, page = page.sample_id or "", replace(page, sample_id=None)
        if sample_id not in kept or not profile.has_just_learned(page.url):
            return Visit(page)
        body, about = dict(base.contents.originals([sample_id]))[sample_id], kept[sample_id]
        raw = RawPage(
            body.decode() if about.get("is_text") else body, Kind(about["kind"]), about["url"], about["charset"]
        )
        return await _read_again(base, reader, page, raw)

    sampled_pages = {key: page for key, page in pages.items() if page.sample_id}
    return dict(zip(sampled_pages, await asyncio.gather(*map(again, sampled_pages.values())), strict=True))


def rows_of(held: Held) -> list[str]:
    return [page.sample_id for _, page in held if isinstance(page, Fetched) and page.sample_id]


def may_look_further(held: Held) -> bool:
    """Settling learns from copies and queries which links are traps. Until then, only plain pages lead on."""
    linking = [(entry, outcome) for entry, outcome in held if entry.level and outcome.content_id]
    texts = [outcome.content.fingerprint for _, outcome in held if isinstance(outcome, Fetched)]
    are_plain = all(isinstance(outcome, Fetched) and "?" not in entry.url + outcome.url for entry, outcome in linking)
    return len(held) < SAMPLE_PAGES and are_plain and (not linking or len(set(texts)) == len(texts))


async def _read_again(base: KnowledgeBase, reader: Reader, page: Fetched, raw: RawPage) -> Visit:
    """Only the text depends on the template. The links may have come from a browser, and stay as they are."""
    try:
        reading = await reader.extracted(raw)
    except PageError:
        return Visit(page)
    content, first = reading.content, base.contents.load([page.content_id])[page.content_id]
    if not content.markdown or page.latest_id or content.markdown == first.markdown:
        return Visit(page)
    packed = Packed.of(
        replace(content, links=first.links, rendered=first.rendered),
        signals=base.contents.links([page.content_id])[page.content_id][1],
        reply=base.contents.replies([page.content_id]).get(page.content_id, {}) | dict(reading.kept),
    )
    known = base.documents.one(key=urls.page_key(page.url))
    was_unchanged = known is not None and known.content_hash == first.content_hash
    return Visit(replace(page, content=packed.stored, reason=Cause.EXTRACTOR if was_unchanged else page.reason), packed)
