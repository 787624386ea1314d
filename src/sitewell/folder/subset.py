"""The pages of one folder that are about a subject, as a complete folder of their own."""

import time
from collections.abc import Callable

from sitewell import urls
from sitewell.crawling import runs
from sitewell.crawling.outcomes import Fetched
from sitewell.crawling.relevance import Subject
from sitewell.crawling.site.judge import Circumstances, judge
from sitewell.errors import UsageError
from sitewell.folder.export import Export
from sitewell.folder.folder import Folder
from sitewell.folder.images import Images
from sitewell.folder.remembered import Remembered, remember
from sitewell.page import Content
from sitewell.store.contents import Packed
from sitewell.store.database import parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Crawl, Document, Entry, Event, EventKind, Holding, Reason, State, Status

_BATCH = 100
_COPIED = ("name", "version", "checked_at", "gone_at", "error", "reason")

_Score = Callable[[Content, str], float]


def best_relevance(source: Folder, subject: str, enough: float) -> float:
    """Of the folder's pages, looking no further than the first that has `enough`."""
    score, best = Subject(subject, _origin(source).site_names).relevance, 0.0
    for documents in parts(source.base.documents.all(), _BATCH):
        contents = source.base.contents.load(document.content_id for document in documents)
        for document in documents:
            if (best := max(best, score(contents[document.content_id], document.url))) >= enough:
                return best
    return best


def write_subset(source: Folder, target: Folder, subject: str, threshold: float) -> Crawl:
    origin, last, base = _origin(source), target.base.last_crawl(), target.base
    if last and "threshold" not in last.options and base.documents.count():
        raise UsageError(f"{target.disk.root} holds a crawl, whose pages would be lost; choose another --output")

    with base.transaction():
        own = runs.folder_source(base, origin.start_urls, {"subject": subject})
        crawl = base.add_crawl(origin.start_urls, {"subject": subject, "threshold": threshold}, own)
        remember(target, Remembered(origin.start_urls, {"subject": subject}, []))
        target.remember(target.options()._replace(format="both"))
        crawl.roots, crawl.site_names = origin.roots, origin.site_names
        _copy(source.base, base, crawl, Subject(subject, origin.site_names).relevance, threshold)

    images = Images(target, crawl)
    images.copy_from(source)
    images.remove_unused()
    Export(target, "both").write_all(crawl)
    return crawl


def write_whole(source: KnowledgeBase, target: Folder, title: str) -> None:
    """A knowledge base that has no folder, into a new one."""
    with target.base.transaction():
        first = next(source.documents.all(), None)
        crawl = target.base.add_crawl([f"{urls.split(first.url).origin}/"] if first else [], {})
        crawl.site_names = [title]
        _copy(source, target.base, crawl, lambda *_: 1, 0)
    Export(target, "both", is_archive=True).write_all(crawl)


def _origin(source: Folder) -> Crawl:
    origin = source.base.last_crawl()
    if origin is None or not source.base.documents.count():
        raise UsageError(f"{source.disk.root} holds no pages")
    return origin


def _copy(source: KnowledgeBase, base: KnowledgeBase, crawl: Crawl, score: _Score, threshold: float) -> None:
    base.forget_sites()
    for site in source.sites():
        base.add_site(site)
    for documents in parts(source.documents.all(), _BATCH):
        _copy_relevant(source, base, crawl, documents, score, threshold)
    _delete_the_rest(base, crawl)
    for aliases in parts(source.aliases.all(), _BATCH):
        base.aliases.put(aliases)
    runs.end(base, crawl, Status.COMPLETED)


def _copy_relevant(
    source: KnowledgeBase,
    base: KnowledgeBase,
    crawl: Crawl,
    documents: list[Document],
    score: _Score,
    threshold: float,
) -> None:
    contents = source.contents.load(document.content_id for document in documents)
    known = {each.key: each for each in base.documents.by("key", [document.key for document in documents])}
    entries, events = [], []
    for document in documents:
        content = contents[document.content_id]
        entry = Entry(document.key, document.url, document.depth, document.depth, state=State.SKIPPED)
        if (relevance := score(content, document.url)) < threshold:
            entries.append(entry._replace(reason=Reason.SUBJECT, detail=f"relevance {relevance:g}"))
            continue
        packed = Packed.of(
            content, original=dict(source.contents.originals([document.content_id])).get(document.content_id)
        )
        old = known.get(document.key)
        page = Fetched(document.url, packed.stored, 200, document.fetched_at)
        given = Circumstances(crawl.source_id, document.depth, time.time())
        copy, change = judge(old and old._replace(gone_at=None), page, given)
        assert copy is not None
        base.contents.add([packed])
        base.documents.put([copy._replace(**{name: getattr(document, name) for name in _COPIED})])
        base.holdings.put(
            [
                Holding(
                    crawl.source_id,
                    copy.id,
                    False,
                    False,
                    copy.depth,
                    "",
                    packed.id,
                    packed.content_hash,
                    copy.fetched_at,
                )
            ]
        )
        entries.append(entry._replace(state=State.KEPT, change=change))
        events.append(Event(EventKind.PAGE, time.time(), copy.url, copy.depth, change, copy.id, copy.content_id))
    crawl.kept += len(events)
    base.frontier(crawl).put(entries)
    base.events.append(crawl.id, events)


def _delete_the_rest(base: KnowledgeBase, crawl: Crawl) -> None:
    for documents in parts(base.documents.all(), _BATCH):
        entries = base.frontier(crawl).by("key", [document.key for document in documents])
        kept = {entry.key for entry in entries if entry.state == State.KEPT}
        base.delete_documents(crawl, [document for document in documents if document.key not in kept])
