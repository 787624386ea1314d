"""sitewell mcp"""

import threading
from argparse import Namespace
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from sitewell.assistant.folder_tools import folder_server
from sitewell.errors import SitewellError
from sitewell.folder.folder import knowledge_base_in
from sitewell.search.vectors.models import StillLoadingError, embedder_for
from sitewell.search.words.index import catch_up
from sitewell.store.knowledge_base import KnowledgeBase


def run(arguments: Namespace) -> int:
    with knowledge_base_in(arguments.input) as base, _catching_up(base) as wake:
        folder_server(base, lambda _: wake()).run("stdio")
    return 0


@contextmanager
def _catching_up(base: KnowledgeBase) -> Iterator[Callable[[], None]]:
    """Once woken, a thread indexes and embeds what is missing while the assistant is connected."""
    is_wanted, is_closed = threading.Event(), threading.Event()

    def work() -> None:
        while not is_closed.is_set() and is_wanted.wait():
            is_wanted.clear()
            with suppress(SitewellError):  # The next search meets it too, and says so.
                while not is_closed.is_set() and not _step(base):
                    pass

    thread = threading.Thread(target=work, name="embedding")
    thread.start()
    try:
        yield is_wanted.set
    finally:
        is_closed.set()
        is_wanted.set()
        thread.join()


def _step(base: KnowledgeBase) -> bool:
    """True when nothing is left."""
    from sitewell.search.vectors.index import embed

    try:
        return catch_up(base, 0) and embed(base, embedder_for(base, 1), 0, in_background=True)
    except StillLoadingError:
        return False
