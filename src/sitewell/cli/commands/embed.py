"""sitewell embed"""

from argparse import Namespace

from sitewell.cli.progress import counted
from sitewell.cli.terminal import say
from sitewell.folder.folder import knowledge_base_in
from sitewell.search.vectors.index import count_unembedded, embed
from sitewell.search.vectors.models import embedder_for
from sitewell.search.words.index import catch_up

_QUIET_SECONDS = 2


def run(arguments: Namespace) -> int:
    with knowledge_base_in(arguments.input) as base:
        if not catch_up(base, _QUIET_SECONDS):
            say("Indexing the new pages.")
            catch_up(base)
        embedder = embedder_for(base)
        with counted("chunks embedded", total := count_unembedded(base, embedder)) as advance:
            embed(base, embedder, on_step=advance)
    say(f"Embedded {total:,} chunks with {embedder.name}." if total else "Every chunk is embedded already.")
    return 0
