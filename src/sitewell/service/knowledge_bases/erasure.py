"""The second half of a deletion. The first, in `delete_documents`, has put the text out of every reader's reach."""

import time

from sitewell.service.crawls import lifecycle
from sitewell.service.service import Service
from sitewell.store.knowledge_base import ERASURE, KnowledgeBase
from sitewell.store.records import Reason
from sitewell.store.search.index import SearchIndex

_TURN_SECONDS = 2
_PAUSE_SECONDS = 10


def finish(service: Service, base: KnowledgeBase) -> float | None:
    """Call it when the index has caught up. Gives the time to go on, if there is more to do."""
    if service.store.catalogue.one(knowledge_base_id=base.id) is None:
        return None if base.database.empty_log() else service.clock() + _PAUSE_SECONDS
    request = base.events.cursor(ERASURE)
    # A run still reads a deleted page for its links, and stores it meanwhile.
    if not request and not base.exclusions.one(reason=Reason.DELETED):
        return None
    if not lifecycle.drop_unused_contents(service, base):
        return None  # The end of the running crawl brings us back here.
    index, ends_at = SearchIndex(base), time.monotonic() + _TURN_SECONDS
    while request and index.purge_some():
        if time.monotonic() > ends_at:
            return service.clock()
    if not base.database.empty_log():
        return service.clock() + _PAUSE_SECONDS
    with base.transaction():
        progress = index.progress()
        if request and base.events.cursor(ERASURE) == request and (progress is None or progress.change_seq >= request):
            base.events.move_cursor(ERASURE, 0)
    return None
