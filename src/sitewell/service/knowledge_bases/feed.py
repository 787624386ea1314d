"""The change feed's numbers. None is used twice, so a follower is told when it has missed something."""

import time

from sitewell.service.errors import ExpiredError
from sitewell.store.knowledge_base import KnowledgeBase
from sitewell.store.records import Event
from sitewell.store.server.records import Fact, KnowledgeBaseRow
from sitewell.store.server.store import Store
from sitewell.store.server.transfer import BACKUP, PLACE

_RESTORED_AT = "feeds start after"
_LEAST_JUMP = 1_000_000  # For a clock that is behind.


def changes_after(base: KnowledgeBase, after: int, limit: int) -> list[Event]:
    """0 is the oldest change that is kept."""
    last, jumps = base.events.last_change_seq(), base.events.jumps()
    events = base.events.changes(after, limit)
    advice = f"read the documents again, then follow the feed with after={last}"
    if after > last or any(start < after < end for start, end in jumps):
        raise ExpiredError(f"after: this feed never gave that number, as happens after a restore; {advice}")
    position = after
    for start, end in jumps:
        position = end if position == start else position
    if after and position < last and (not events or events[0].change_seq != position + 1):
        raise ExpiredError(f"after: the changes that follow that number have expired; {advice}")
    return events


def note_start(store: Store) -> str | None:
    """In a copy, every feed jumps past the numbers that the original, or an earlier restore, may have given.

    Gives what kind of copy it is, at the first start on one.
    """
    with store.transaction():
        store.database.lock("catalogue")
        known = store.facts.one(name=PLACE)
        if known and known.value == store.database.identity():
            return None
        if known:
            # No knowledge base keeps up a change a millisecond.
            now = int(time.time() * 1000)
            for base in (store.base(each.knowledge_base_id) for each in store.catalogue.where()):
                base.events.jump_to(max(now, base.events.last_change_seq() + _LEAST_JUMP))
            store.facts.put([Fact(_RESTORED_AT, str(now))])
        store.facts.put([Fact(PLACE, store.database.identity())])
    return known and (known.value if known.value.startswith(BACKUP) else "a copy")


def begin(store: Store, base_row: KnowledgeBaseRow) -> None:
    """A new knowledge base may have the followers of an earlier one with its slug."""
    earlier = store.facts.by("name", [_RESTORED_AT, _ended(base_row)])
    if earlier:
        store.base(base_row.knowledge_base_id).events.jump_to(max(int(each.value) for each in earlier) + 1)


def end(store: Store, base_row: KnowledgeBaseRow) -> None:
    if last := store.base(base_row.knowledge_base_id).events.last_change_seq():
        store.facts.put([Fact(_ended(base_row), str(last))])


def _ended(base_row: KnowledgeBaseRow) -> str:
    return f"feed of {base_row.tenant}/{base_row.slug} ended at"
