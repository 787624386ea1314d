"""Times searches of the 10,000 Javadoc pages, each query once, within one process."""

import argparse
import random
import time
from collections.abc import Iterator
from contextlib import ExitStack
from statistics import median, quantiles

from search_folders import crawled
from search_queries import java_names
from search_questions import POSTGRESQL, PYTHON

from sitewell.folder.folder import knowledge_base_in
from sitewell.search.hits import search
from sitewell.search.words.index import catch_up, forget
from sitewell.store.contents import Packed
from sitewell.store.database import Database, parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Event, EventKind

SAMPLES = 200


def query_sets(base: KnowledgeBase) -> dict[str, list[str]]:
    """Words are drawn from the pages as they occur there, so the commonest come up most."""
    chance = random.Random(1)
    documents = chance.sample(list(base.documents.all()), SAMPLES)
    contents = base.contents.load(each.content_id for each in documents)
    texts = [contents[each.content_id].text.split() for each in documents]

    def runs(length: int) -> Iterator[str]:
        for words in texts:
            start = chance.randrange(max(len(words) - length, 1))
            yield " ".join(words[start : start + length])

    types, members = java_names()
    return {
        "type names": chance.sample(list(types), SAMPLES),
        "Type.member": chance.sample(list(members), SAMPLES),
        "1 word of the text": list(runs(1)),
        "3 words of the text": list(runs(3)),
        "8 words of the text": list(runs(8)),
        "plain questions": [*POSTGRESQL, *PYTHON],
    }


def copy_of(source: KnowledgeBase, database: Database) -> KnowledgeBase:
    base = KnowledgeBase.new(database)
    crawl = base.add_crawl([], {})
    for documents in parts(source.documents.all(), 100):
        contents = source.contents.load(each.content_id for each in documents)
        with base.transaction():
            base.contents.add(Packed.of(content)._replace(id=name) for name, content in contents.items())
            base.documents.put(documents)
            events = [Event(EventKind.PAGE, time.time(), change=Change.ADDED, document_id=d.id) for d in documents]
            base.events.append(crawl.id, events)
    return base


def milliseconds(base: KnowledgeBase, query: str) -> tuple[float, float]:
    """By the clock, and of this process's CPU."""
    started, cpu_started = time.perf_counter(), time.process_time()
    catch_up(base)  # As every front end does.
    search(base, query)
    return (time.perf_counter() - started) * 1000, (time.process_time() - cpu_started) * 1000


def report(base: KnowledgeBase, sets: dict[str, list[str]]) -> None:
    forget(base)
    started, cpu_started = time.perf_counter(), time.process_time()
    catch_up(base)
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
    print(f"Indexed {base.documents.count():,} pages in {seconds:.0f} s ({cpu:.0f} s of this process's CPU).")
    times = {name: [milliseconds(base, query) for query in queries] for name, queries in sets.items()}
    times["all"] = [each for column in times.values() for each in column]
    print(f"{'ms':22}{'queries':>8}{'median':>8}{'95%':>8}{'most':>8}{'CPU median':>12}{'95%':>8}")
    for name, column in times.items():
        clock, busy = zip(*column, strict=True)
        by_clock = f"{median(clock):8.1f}{quantiles(clock, n=20)[-1]:8.1f}{max(clock):8.1f}"
        print(f"{name:22}{len(column):8}{by_clock}{median(busy):12.1f}{quantiles(busy, n=20)[-1]:8.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="copy the pages into this empty database and search there")
    arguments = parser.parse_args()
    with ExitStack() as stack:
        searched = stack.enter_context(knowledge_base_in(crawled("java")))
        query_lists = query_sets(searched)
        if arguments.postgres:
            searched = copy_of(searched, stack.enter_context(Database(arguments.postgres)))
        report(searched, query_lists)
