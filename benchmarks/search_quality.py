"""How often the right page is among the first five, beside plain BM25 over whole pages.

Hybrid search first embeds the manuals, which takes about 20 minutes of CPU, and 60 more with Java's. They are kept.
"""

import argparse
import re
import sqlite3
from collections.abc import Callable
from urllib.parse import urlsplit

from search_folders import crawled
from search_queries import Answers, java_names, postgresql_terms, python_terms
from search_questions import POSTGRESQL, PYTHON, answers_of

from sitewell.folder.folder import knowledge_base_in
from sitewell.search.fusion import Mode
from sitewell.search.results import Patience, answer
from sitewell.store.knowledge_base import KnowledgeBase

Engine = Callable[[str], list[str]]

HITS = 20
PATIENCE = Patience(indexing=None, loading=None, embedding=float("inf"))


def query_sets() -> dict[str, dict[str, Answers]]:
    topics, names = python_terms()
    types, members = java_names()
    return {
        "postgresql": {"index terms": postgresql_terms(), "questions": answers_of(POSTGRESQL)},
        "python": {"index topics": topics, "index names": names, "questions": answers_of(PYTHON)},
        "java": {"types": types, "members": members},
    }


def page_of(url: str) -> str:
    return urlsplit(url).path[1:]


def sitewell(base: KnowledgeBase, mode: Mode) -> Engine:
    def pages(query: str) -> list[str]:
        results = answer(base, query, HITS, PATIENCE, mode=mode)
        assert results.mode == mode, results.notice
        return list(dict.fromkeys(page_of(hit.url) for hit in results.hits))

    return pages


def plain_bm25(base: KnowledgeBase) -> Engine:
    """FTS5 as it comes, with its stemmer, asked for any of the words."""
    database = sqlite3.connect(":memory:")
    database.execute("CREATE VIRTUAL TABLE pages USING fts5(page UNINDEXED, text, tokenize='porter unicode61')")
    for document in base.documents.all():
        content = base.contents.load([document.content_id])[document.content_id]
        database.execute("INSERT INTO pages VALUES (?, ?)", (page_of(document.url), f"{content.title} {content.text}"))

    def pages(query: str) -> list[str]:
        words = " OR ".join(f'"{word}"' for word in re.findall(r"\w+", query)) or '""'
        return [row[0] for row in database.execute("SELECT page FROM pages(?) ORDER BY rank LIMIT 5", (words,))]

    return pages


def scores(engine: Engine, answers: Answers) -> str:
    found = [[page in right for page in engine(query)[:5]] for query, right in answers.items()]
    first, first_five = sum(any(each[:1]) for each in found), sum(map(any, found))
    return f"{first / len(found):9.1%}{first_five / len(found):8.1%}"


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("manuals", nargs="*", default=["postgresql", "python", "java"])
    parser.add_argument("--mode", type=Mode, choices=Mode, default=Mode.HYBRID)
    arguments = parser.parse_args()
    print(f"{'':33}{'Sitewell':>17}{'plain BM25':>17}\n{'':26}{'queries':>7}{'    first  in five' * 2}")
    for manual, sets in query_sets().items():
        if manual not in arguments.manuals:
            continue
        with knowledge_base_in(crawled(manual)) as base:
            engines = sitewell(base, arguments.mode), plain_bm25(base)
            for name, answers in sets.items():
                row = "".join(scores(engine, answers) for engine in engines)
                print(f"{manual + ', ' + name:26}{len(answers):7}{row}", flush=True)
