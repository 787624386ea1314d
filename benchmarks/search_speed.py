"""Times hybrid searches of 100,000 chunks, each query once, and gives the memory that it took.

The chunks are the Javadoc pages'. They are crawled and indexed once and then kept, which takes some minutes.
To embed them all would take most of an hour, so a sample is embedded, which gives the rate, and the other vectors are
random blends of those. Every query is really embedded.
"""

import argparse
import gc
import random
import resource
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import median, quantiles

import numpy as np
from manuals import CACHE
from search_folders import crawled
from search_queries import java_names
from search_questions import POSTGRESQL, PYTHON

from sitewell.folder.folder import knowledge_base_in
from sitewell.search.chunking.chunks import chunks_of
from sitewell.search.excerpts import excerpt
from sitewell.search.fusion import Mode
from sitewell.search.passages import text_to_embed
from sitewell.search.results import Patience, answer
from sitewell.search.vectors import index as vectors
from sitewell.search.vectors.embedder import Embedder, Vectors, normalized
from sitewell.search.vectors.models import embedder_for
from sitewell.search.words.index import catch_up
from sitewell.store.contents import Packed
from sitewell.store.database import Database, parts
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Change, Event, EventKind
from sitewell.store.search.index import SearchIndex

CHUNKS = 100_000
QUERIES = 80  # Of each kind.
EMBEDDED = 256


class Blender:
    """Stands in for the model while the store is filled."""

    def __init__(self, embedder: Embedder, sample: Vectors) -> None:
        self.identity, self.dimensions = embedder.identity, embedder.dimensions
        self._sample, self._chance = sample, np.random.default_rng(1)

    def embed_passages(self, texts: Sequence[str], **_: object) -> Vectors:
        picked = self._sample[self._chance.integers(len(self._sample), size=(len(texts), 3))]
        return normalized((picked * self._chance.random((len(texts), 3, 1)) ** 2).sum(axis=1))


def fill(base: KnowledgeBase) -> None:
    catch_up(base)
    if (progress := SearchIndex(base).progress()) and progress.chunks >= CHUNKS:
        return
    with knowledge_base_in(crawled("java")) as source:
        crawl, index = base.add_crawl([], {}), SearchIndex(base)
        for documents in parts(source.documents.all(), 100):
            if (progress := index.progress()) and progress.chunks >= CHUNKS:
                break
            if base.documents.by("id", [documents[0].id]):
                continue  # An earlier run was stopped.
            contents = source.contents.load(each.content_id for each in documents)
            events = [Event(EventKind.PAGE, time.time(), change=Change.ADDED, document_id=d.id) for d in documents]
            with base.transaction():
                base.contents.add(Packed.of(content)._replace(id=name) for name, content in contents.items())
                base.documents.put(documents)
                base.events.append(crawl.id, events)
            catch_up(base)


def embed(base: KnowledgeBase) -> None:
    chance, embedder = random.Random(1), embedder_for(base)
    contents = base.contents.load(each.content_id for each in chance.sample(list(base.documents.all()), EMBEDDED))
    passages = [text_to_embed(content.title, chunk) for content in contents.values() for chunk in chunks_of(content)]
    passages = chance.sample(passages, EMBEDDED)
    started, cpu_started = time.perf_counter(), time.process_time()
    sample = embedder.embed_passages(passages)
    seconds, cpu = time.perf_counter() - started, time.process_time() - cpu_started
    print(f"{embedder.name}: {EMBEDDED / seconds:.0f} chunks a second, {1000 * cpu / EMBEDDED:.0f} ms of CPU each,")
    print(f"for chunks of {sum(map(len, passages)) / EMBEDDED:.0f} characters on average.", flush=True)
    vectors._STEP_CHUNKS = 2_000
    vectors.embed(base, Blender(embedder, sample))


def query_sets(base: KnowledgeBase) -> dict[str, list[str]]:
    """Words are drawn from the pages as they occur there, so the commonest come up most."""
    chance = random.Random(1)
    documents = chance.sample(list(base.documents.all()), QUERIES)
    contents = base.contents.load(each.content_id for each in documents)
    texts = [contents[each.content_id].text.split() for each in documents]

    def runs(length: int) -> Iterator[str]:
        for words in texts:
            start = chance.randrange(max(len(words) - length, 1))
            yield " ".join(words[start : start + length])

    def mistyped(question: str) -> str:
        word = max(question.split(), key=len)
        return question.replace(word, word[:2] + word[3] + word[2] + word[4:])

    types, members = java_names()
    return {
        "type names": chance.sample(list(types), QUERIES),
        "Type.member": chance.sample(list(members), QUERIES),
        "1 word of the text": list(runs(1)),
        "3 words of the text": list(runs(3)),
        "8 words of the text": list(runs(8)),
        "plain questions": [*POSTGRESQL, *PYTHON],
        "questions with a typo": list(map(mistyped, PYTHON)),
    }


def milliseconds(base: KnowledgeBase, query: str) -> tuple[float, float]:
    """By the clock, and of this process's CPU, for all that the API's route does."""
    started, cpu_started = time.perf_counter(), time.process_time()
    results = answer(base, query, 11, Patience(indexing=None, loading=None))
    for hit in results.hits[:10]:
        excerpt(hit.text, results.query, results.languages)
    assert results.mode == Mode.HYBRID and results.is_complete, results.notice
    return (time.perf_counter() - started) * 1000, (time.process_time() - cpu_started) * 1000


def report(base: KnowledgeBase) -> None:
    sets = query_sets(base)
    first, _ = milliseconds(base, "warm up")
    gc.freeze()  # As a server does.
    gc.set_threshold(10_000)
    print(f"{SearchIndex(base).progress().chunks:,} chunks. The first search, which loads all, took {first:,.0f} ms.")
    times = {name: [milliseconds(base, query) for query in queries] for name, queries in sets.items()}
    times["all"] = [each for column in times.values() for each in column]
    print(f"{'ms':22}{'queries':>8}{'median':>8}{'95%':>8}{'most':>8}{'CPU median':>12}{'95%':>8}")
    for name, column in times.items():
        clock, busy = zip(*column, strict=True)
        by_clock = f"{median(clock):8.1f}{quantiles(clock, n=20)[-1]:8.1f}{max(clock):8.1f}"
        print(f"{name:22}{len(column):8}{by_clock}{median(busy):12.1f}{quantiles(busy, n=20)[-1]:8.1f}")
    print(f"Most memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024:.0f} MB")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--postgres", metavar="URL", help="keep the chunks in this database, which needs pgvector")
    parser.add_argument("--time-only", action="store_true", help="search what an earlier run has stored")
    arguments = parser.parse_args()
    CACHE.mkdir(exist_ok=True)
    with Database(arguments.postgres or Path(CACHE, "search-speed.db")) as database:
        stored = KnowledgeBase(database, 1)
        if SearchIndex(stored).last_change_seq() is None:
            stored = KnowledgeBase.new(database)
        if arguments.time_only:
            report(stored)
        else:
            fill(stored)
            embed(stored)
            # In a new process, so that the memory is that of searching.
            subprocess.run([sys.executable, *sys.argv, "--time-only"], check=True)
