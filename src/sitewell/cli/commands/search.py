"""sitewell search"""

import json
import sys
from argparse import Namespace

from sitewell.cli.terminal import give, printable, say
from sitewell.errors import UsageError
from sitewell.folder.folder import knowledge_base_in
from sitewell.search.excerpts import excerpt
from sitewell.search.hits import MOST_HITS, Hit, search
from sitewell.search.words.index import catch_up

_QUIET_SECONDS = 2


def run(arguments: Namespace) -> int:
    query = " ".join(arguments.sources)
    if not query.strip():
        raise UsageError(f"a query is needed, as in: sitewell search 'how do I install it' --input {arguments.input}")
    if not 1 <= arguments.limit <= MOST_HITS:
        raise UsageError(f"--limit: {arguments.limit} is not between 1 and {MOST_HITS}")
    with knowledge_base_in(arguments.input) as base:
        if not catch_up(base, _QUIET_SECONDS):
            say("Indexing the new pages. Later searches will not have to wait.")
            catch_up(base)
        hits = search(base, query, arguments.limit, include_gone=arguments.include_gone)
    if arguments.json:
        give(json.dumps([hit._asdict() for hit in hits], ensure_ascii=False, indent=2))
    elif hits:
        give("\n\n".join(_shown(number, hit, query) for number, hit in enumerate(hits, 1)))
    else:
        say("Nothing was found.")
    return 0


def _shown(number: int, hit: Hit, query: str) -> str:
    marked = "\x1b[1m{}\x1b[0m" if sys.stdout.isatty() else "{}"
    words = "".join(
        (marked if is_match else "{}").format(printable(text)) for text, is_match in excerpt(hit.text, query)
    )
    return f"{number}. {printable(hit.citation)}{hit.caveat}\n   {printable(hit.url)}\n   {words}"
