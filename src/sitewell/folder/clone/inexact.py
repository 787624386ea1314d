"""The pages whose text the files could not give back exactly, as after an edit. The site's next answer mends them."""

import time
from dataclasses import replace

from sitewell.folder.folder import Folder
from sitewell.store.contents import Packed
from sitewell.store.database import parts
from sitewell.store.records import FOLDER_SOURCE, Cause, Change, Crawl, Document, Event, EventKind

_KEYS = "folder inexact pages"  # A cursor.
_BATCH = 100


def keys(folder: Folder) -> set[str]:
    return set(folder.base.events.cursor(_KEYS) or ())


def note(folder: Folder, inexact_keys: list[str]) -> None:
    folder.base.events.move_cursor(_KEYS, inexact_keys)


def mend(folder: Folder, crawl: Crawl) -> None:
    """After a crawl. To the user these pages have not changed, so they keep their versions."""
    if not (due := keys(folder)):
        return
    with folder.base.transaction():
        left = []
        for batch in parts(sorted(due), _BATCH):
            left += [each.key for each in folder.base.documents.by("key", batch) if not _mended(folder, crawl, each)]
        note(folder, left)


def _mended(folder: Folder, crawl: Crawl, document: Document) -> bool:
    base = folder.base
    snapshot = base.snapshots(FOLDER_SOURCE).one(key=document.key)
    if snapshot is None or not snapshot.crawl_id:  # The site has not answered yet.
        return False
    contents = base.contents.load([document.content_id, snapshot.content_id])
    guess, real = contents[document.content_id], contents[snapshot.content_id]
    if real.content_hash != document.content_hash:
        return False
    if snapshot.content_id != document.content_id:
        # Its other fields stay those of this version, as they do in a folder that has always had its store.
        text = {name: getattr(real, name) for name in ("title", "markdown", "text", "images")}
        content = replace(guess, **text, links=tuple(dict.fromkeys(real.links + guess.links)))
        packed = Packed.of(
            content, original=dict(base.contents.originals([snapshot.content_id])).get(snapshot.content_id)
        )
        base.contents.add([packed])
        base.documents.change(document, content_id=packed.id)
        event = Event(EventKind.PAGE, time.time(), document.url, document.depth, Change.CHANGED, document.id, packed.id)
        base.events.append(crawl.id, [event._replace(reason=Cause.EXTRACTOR)])  # For the search index.
    return True
