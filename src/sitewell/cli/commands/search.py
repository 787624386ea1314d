"""sitewell search"""

import json
import shlex
import sys
from argparse import Namespace

from sitewell.cli.terminal import give, printable, say
from sitewell.errors import UsageError
from sitewell.folder.folder import knowledge_base_in
from sitewell.search.excerpts import excerpt
from sitewell.search.fusion import Mode
from sitewell.search.hits import MOST_HITS, Hit
from sitewell.search.results import Patience, Results, answer
from sitewell.search.vectors.models import is_switched_off
from sitewell.search.words.index import catch_up

_QUIET_SECONDS = 2
_PATIENCE = Patience(indexing=None, loading=300, embedding=5)  # A download shows its progress.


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
        results = answer(
            base,
            query,
            arguments.limit,
            _PATIENCE,
            mode=Mode(arguments.mode),
            url_prefix=arguments.url_prefix,
            include_gone=arguments.include_gone,
        )
    hits = results.hits
    if arguments.json:
        give(json.dumps([hit._asdict() for hit in hits], ensure_ascii=False, indent=2))
    elif hits:
        give("\n\n".join(_shown(number, hit, results) for number, hit in enumerate(hits, 1)))
    else:
        say("Nothing was found.")
    if results.is_corrected:
        say(f"Searched for: {results.query}")
    if hits and results.is_weak and not arguments.json:
        say("Even the best match is weak, so these pages may not have the answer.")
    if results.notice and not (is_switched_off() and arguments.mode == Mode.HYBRID):
        say(results.notice)
    if results.unembedded:
        command = f"sitewell embed --input {shlex.quote(str(arguments.input))}"
        say(f"{results.unembedded:,} chunks are still to embed, and are found only by words. To embed them: {command}")
    return 0


def _shown(number: int, hit: Hit, results: Results) -> str:
    marked = "\x1b[1m{}\x1b[0m" if sys.stdout.isatty() else "{}"
    spans = excerpt(hit.text, results.query, results.languages)
    words = "".join((marked if is_match else "{}").format(printable(text)) for text, is_match in spans)
    return f"{number}. {printable(hit.citation)}{hit.caveat}\n   {printable(hit.url)}\n   {words}"
