"""Brings a folder's files up to date with its store."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any

from sitewell.folder import listings, names
from sitewell.folder.folder import CONTENT, INDEX, METADATA, Folder, refuse_if_taken
from sitewell.folder.index import index_lines
from sitewell.folder.originals import original_owner, save_originals
from sitewell.folder.pages import Linker, page_text
from sitewell.page import Content
from sitewell.store.database import parts
from sitewell.store.records import Change, Crawl, Document, File

_BATCH = 100
_EVENT_BATCH = 500
_MOST_EARLY_PAGES = 50

# The cursors: how far the change log is read, what the files hold, and the last crawl that they fully show.
_NAMED, _WRITTEN, _FINISHED = "folder names", "folder contents", "folder crawl"


class Export:
    def __init__(self, folder: Folder, formats: str) -> None:
        self._folder, self._base, self._disk = folder, folder.base, folder.disk
        self._formats = formats
        self._has_pages, self._has_content = formats != "json", formats != "md"
        if self._has_content and not folder.files_of([CONTENT]):
            refuse_if_taken(folder.disk, CONTENT)

    def shows(self, crawl: Crawl) -> bool:
        return bool(self._base.events.cursor(_FINISHED) == crawl.id)

    def write_some(self) -> None:
        """Lets a slow crawl's pages appear as they come. `write_all` completes their links."""
        if (changed := self._follow_changes()) and self._has_pages:
            self._base.events.move_cursor(_WRITTEN, None)
            for _ in self._write_pages(self._base.documents.by("id", changed)):
                pass

    def write_all(self, crawl: Crawl, *, is_final: bool = True) -> None:
        self._follow_changes()
        events = self._base.events
        if (written := events.cursor(_WRITTEN)) is None or written != self._signature():
            events.move_cursor(_WRITTEN, None)
            self._write_pages_and_content()
            events.move_cursor(_WRITTEN, self._signature())
        with self._disk.writing(INDEX) as file:
            file.writelines(line.encode() for line in index_lines(self._folder, crawl, has_files=self._has_pages))
        with self._disk.writing(METADATA) as file:
            pages = (self._entry(document, path) for document, path in self._named(self._base.documents.all()))
            listings.write_json(file, listings.metadata(crawl, self._base.frontier(crawl), pages))
        if is_final:
            events.move_cursor(_FINISHED, crawl.id)
            self._base.forget_before(crawl)

    def _follow_changes(self) -> list[str]:
        """Names and removes files in the order of the log, which a resumed run shares. Gives the latest changed."""
        events, latest = self._base.events, list[str]()
        while changes := events.changes(events.cursor(_NAMED) or 0, _EVENT_BATCH):
            ids = [event.document_id or "" for event in changes]
            deleted = [event.document_id or "" for event in changes if event.change == Change.DELETED]
            self._folder.release(self._base.files.by("owner", [*deleted, *map(original_owner, deleted)]))
            documents = {document.id: document for document in self._base.documents.by("id", ids)}
            main_site = self._base.sites()[0]
            self._folder.claim(
                {
                    each.id: (names.page_path(each.url, main_site), ".md", each.key)
                    for each in filter(None, map(documents.get, ids))
                }
            )
            events.move_cursor(_NAMED, changes[-1].change_seq)
            latest = ids[-_MOST_EARLY_PAGES:]
        return latest

    def _signature(self) -> str | None:
        """Of all that the pages and content.json are made from. None if one of their files is missing."""
        files, signature = self._base.files, sha256(self._formats.encode())
        for rows in parts(self._base.documents.all(), _EVENT_BATCH):
            signature.update(repr(rows).encode())
        for aliases in parts(self._base.aliases.all(), _EVENT_BATCH):
            signature.update(repr(aliases).encode())
        for name in ("images", "documents", "pages") if self._has_pages else ("images", "documents"):
            for file in files.under(name):
                if name != "images" and not self._disk.holds(file.path):
                    return None
                signature.update(file.path.encode())
        return signature.hexdigest() if self._disk.holds(CONTENT) or not self._has_content else None

    def _write_pages_and_content(self) -> None:
        entries = (
            self._entry(document, path) | {"original": original} | listings.content_entry(content)
            for document, path, original, content in self._write_pages(self._base.documents.all())
        )
        if self._has_content:
            self._base.files.put([File(CONTENT, CONTENT)])
            with self._disk.writing(CONTENT) as file:
                listings.write_json(file, {"format": listings.FORMAT, "pages": entries})
        else:
            for _ in entries:
                pass
            self._folder.release(self._base.files.by("owner", [CONTENT]))

    def _write_pages(self, documents: Iterable[Document]) -> Iterator[tuple[Document, str, str | None, Content]]:
        """Gives each page once it is written, with its path, its original's path and its content."""
        linker = Linker(self._folder)
        for batch in parts(self._named(documents), _BATCH):
            contents = self._base.contents.load(document.content_id for document, _ in batch)
            originals = save_originals(self._folder, (document for document, _ in batch))
            if self._has_pages:
                linker.look_up((document, contents[document.content_id]) for document, _ in batch)
            for document, path in batch:
                content = contents[document.content_id]
                if self._has_pages:
                    self._disk.write(path, page_text(document, content, linker.relative(content, path)).encode())
                else:
                    self._disk.remove(path)
                yield document, path, originals.get(document.id), content

    def _named(self, documents: Iterable[Document]) -> Iterator[tuple[Document, str]]:
        for batch in parts(documents, _EVENT_BATCH):
            files = self._folder.files_of(document.id for document in batch)
            yield from ((document, files[document.id].path) for document in batch)

    def _entry(self, document: Document, path: str) -> dict[str, Any]:
        return listings.page_entry(document, path if self._has_pages else None)
