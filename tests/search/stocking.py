"""Puts pages into a knowledge base as a crawl would, without a site."""

import time

from sitewell import extract, urls
from sitewell.crawling.outcomes import Fetched
from sitewell.crawling.site.judge import Circumstances, judge
from sitewell.search.citations import without_quotation
from sitewell.search.hits import Search
from sitewell.search.words.index import catch_up
from sitewell.store.contents import Packed
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Event, EventKind
from sitewell.store.search.records import Scope

ORIGIN = "https://docs.test"


def search(base, query, limit=10, **scope):
    """By words, in what the index holds."""
    return Search(base, query, Scope(**scope)).hits(limit)


class Stock:
    def __init__(self, database):
        self.base = KnowledgeBase.new(database)
        self.crawl = self.base.add_crawl([ORIGIN], {})

    def put(self, path, title, html, language=""):
        url = ORIGIN + path
        page = f'<html lang="{language}"><title>{title}</title><main><h1>{title}</h1>{html}</main>'
        packed = Packed.of(extract(page, url=url))
        document, change = judge(
            self.document(path), Fetched(url, packed.stored, 200, time.time()), Circumstances("", 0, time.time())
        )
        event = Event(EventKind.PAGE, time.time(), url, 0, change, document.id, document.content_id)
        with self.base.transaction():
            self.base.contents.add([packed])
            self.base.documents.put([document])
            self.base.events.append(self.crawl.id, [event])

    def document(self, path):
        return next(iter(self.base.documents.by("key", [urls.page_key(ORIGIN + path)])), None)

    def lose(self, path):
        document = self.document(path)
        with self.base.transaction():
            self.base.documents.put([document._replace(gone_at=time.time())])
            self.base.events.append(self.crawl.id, [Event.of_removal(document, Change.GONE)])

    def delete(self, path):
        with self.base.transaction():
            self.base.delete_documents(self.crawl, [self.document(path)])

    def drop_the_log(self):
        self.base.forget_crawl(self.crawl.id)
        self.crawl = self.base.add_crawl([ORIGIN], {})

    def hits(self, query, limit=10):
        assert catch_up(self.base)
        return search(self.base, query, limit)

    def found(self, query, limit=10):
        return [without_quotation(hit.url)[0].removeprefix(ORIGIN) for hit in self.hits(query, limit)]
