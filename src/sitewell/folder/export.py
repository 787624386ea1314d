"""Brings a folder's files up to date with its store."""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from operator import attrgetter
from typing import Any

from sitewell.folder import listings, manifest, names
from sitewell.folder.clone import inexact
from sitewell.folder.disk import IGNORE, STATE
from sitewell.folder.extras import extra_file
from sitewell.folder.files import Draft
from sitewell.folder.folder import CHUNKS, CONTENT, INDEX, LLMS, LLMS_FULL, MANIFEST, METADATA, Folder
from sitewell.folder.index import index_file, title_of
from sitewell.folder.pages import Linker, original_owner, page_text, page_version, with_files
from sitewell.media import suffix_of
from sitewell.store.database import parts
from sitewell.store.records import Change, Crawl, Document, Status
from sitewell.version import VERSION

_BATCH = 100
_EVENT_BATCH = 500
_MOST_EARLY_PAGES = 50

# The cursors: how far the change log is read, what the files hold, and the last crawl that they fully show.
_NAMED, _WRITTEN, _FINISHED = "folder names", "folder contents", "folder crawl"

# What the files show of a document. A change to any other field rewrites nothing.
_SHOWN = attrgetter(
    "id", "key", "url", "citation", "depth", "content_id", "version", "fetched_at", "gone_at", "reason", "failing_since"
)

# What changes with every run. The report may also list addresses that are not for everyone.
_IGNORED = (f"{STATE}/", METADATA)


def is_exported(folder: Folder, crawl: Crawl) -> bool:
    return bool(folder.base.events.cursor(_FINISHED) == crawl.id)


def forget_signature(folder: Folder) -> None:
    """The next export then looks at every file."""
    folder.base.events.move_cursor(_WRITTEN, None)


def note_as_exported(folder: Folder, crawl: Crawl) -> None:
    """For a store that was made from the files."""
    folder.base.events.move_cursor(_FINISHED, crawl.id)
    forget_signature(folder)


class Export:
    """Made before the crawl, so that a file of the user's that is in the way is reported at once."""

    def __init__(self, folder: Folder, formats: str, *, is_archive: bool = False) -> None:
        """An archive is only read, so it gets no files for Git and for refreshing."""
        self._is_archive = is_archive
        self._folder, self._base, self._files = folder, folder.base, folder.files
        self._has_pages, self._has_content = formats != "json", formats != "md"
        if self._has_content:
            self._files.refuse_foreign([CONTENT])
        if self._has_pages:
            self._give_up_taken_names()

    def write_some(self) -> None:
        """Lets a slow crawl's pages appear as they come. `write_all` completes their links."""
        if (changed := self._follow_changes()) and self._has_pages:
            forget_signature(self._folder)
            for _ in self._write_pages(self._base.documents.by("id", changed)):
                pass

    def write_all(self, crawl: Crawl, *, is_final: bool = True) -> None:
        self._follow_changes()
        if crawl.status != Status.FAILED or self._base.documents.count():  # Or there is nothing to list.
            self._write_pages_and_listings(crawl)
        self._files.write_long(METADATA, listings.metadata_file(self._folder, crawl, has_pages=self._has_pages))
        if not self._is_archive:
            self._write_ignore_file()
        if is_final:
            self._base.events.move_cursor(_FINISHED, crawl.id)
            self._base.forget_before(crawl)

    def _write_pages_and_listings(self, crawl: Crawl) -> None:
        events, files = self._base.events, self._files
        written = events.cursor(_WRITTEN)
        if written and written["signature"] == self._signature(crawl):
            files.kept_edits.update(written["edits"])
        else:
            forget_signature(self._folder)
            files.write_long(INDEX, index_file(self._folder, crawl, has_pages=self._has_pages))
            self._write_texts(crawl)
            if not self._is_archive:
                manifest.write_manifest(self._folder, crawl)
            events.move_cursor(_WRITTEN, {"signature": self._signature(crawl), "edits": sorted(files.kept_edits)})

    def _write_ignore_file(self) -> None:
        """The user's own only gets the lines that it lacks."""
        disk = self._folder.disk
        found = disk.read(IGNORE)
        named = {line.strip().strip(b"!/") for line in found.splitlines()}
        lacking = [f"/{name}\n" for name in _IGNORED if name.rstrip("/").encode() not in named]
        if lacking and (found or not disk.stamp(IGNORE)):
            line_end = b"\n" if found and not found.endswith(b"\n") else b""
            disk.write(IGNORE, found + line_end + "".join(lacking).encode())

    def _follow_changes(self) -> list[str]:
        """Names and removes files in the order of the log, which a resumed run shares. Gives the latest changed."""
        events, latest = self._base.events, list[str]()
        while changes := events.changes(events.cursor(_NAMED) or 0, _EVENT_BATCH):
            ids = [event.document_id or "" for event in changes]
            deleted = [event.document_id or "" for event in changes if event.change == Change.DELETED]
            self._files.release(self._base.files.by("owner", [*deleted, *map(original_owner, deleted)]))
            self._files.claim(self._names_for(ids))
            events.move_cursor(_NAMED, changes[-1].change_seq)
            latest = ids[-_MOST_EARLY_PAGES:]
        return latest

    def _give_up_taken_names(self) -> None:
        """A page has a name before it has a file, as under `--format json`, and the user may have used it since."""
        unwritten = self._base.files.where(digest=None)
        if taken := [file.owner for file in unwritten if self._folder.disk.is_taken(file.path)]:
            self._files.rename(self._names_for(taken))

    def _names_for(self, ids: list[str]) -> dict[str, tuple[str, str, str]]:
        documents = {document.id: document for document in self._base.documents.by("id", ids)}
        main_site = self._base.sites()[0] if documents else ""
        in_order = filter(None, map(documents.get, ids))
        return {each.id: (names.page_path(each.url, main_site), ".md", each.key) for each in in_order}

    def _signature(self, crawl: Crawl) -> str:
        """Of all that the index and `_write_texts` read, and of the state of its files on the disk."""
        folder, stamp = self._folder, self._folder.disk.stamp
        long_files = [(name, stamp(name)) for name in (*self._long_files(), INDEX, MANIFEST)]
        settings = (VERSION, self._has_pages, long_files, title_of(folder, crawl), crawl.start_urls)
        heading = manifest.heading_of(folder, crawl)
        signature = sha256(repr((settings, heading)).encode())
        for documents in parts(self._base.documents.all(), _EVENT_BATCH):
            signature.update(repr(list(map(_SHOWN, documents))).encode())
        for aliases in parts(self._base.aliases.all(), _EVENT_BATCH):
            signature.update(repr(aliases).encode())
        for file in self._base.files.under("images"):
            signature.update(f"{file.path} {file.digest}".encode())
        for name in ("documents", "pages") if self._has_pages else ("documents",):
            for file in self._base.files.under(name):
                signature.update(f"{file.path} {stamp(file.path)}".encode())
        return signature.hexdigest()

    def _long_files(self) -> list[str]:
        return [CONTENT] * self._has_content + self._folder.options().extra_files

    def _write_texts(self, crawl: Crawl) -> None:
        files, wanted = self._files, self._long_files()
        entries = self._write_pages(self._base.documents.all())
        if self._has_content:
            files.write_long(CONTENT, listings.content_file(entries))
        else:
            for _ in entries:
                pass
        for name in self._folder.options().extra_files:
            files.write_long(name, extra_file(name, self._folder, crawl))
        unwanted = [name for name in (CONTENT, CHUNKS, LLMS, LLMS_FULL) if name not in wanted]
        files.release(list(files.of(unwanted).values()))

    def _write_pages(self, documents: Iterable[Document]) -> Iterator[dict[str, Any]]:
        """Gives each page's entry for content.json, once the page is written."""
        linker, guessed = Linker(self._folder), inexact.keys(self._folder)
        for batch in parts(with_files(self._folder, documents), _BATCH):
            contents = self._base.contents.load(document.content_id for document, _ in batch)
            originals = self._write_originals([document for document, _ in batch])
            pages = [(document, file, contents[document.content_id]) for document, file in batch]
            if self._has_pages:
                linker.look_up((document, content) for document, _, content in pages)
                drafts = []
                for document, file, content in pages:
                    is_its_source = document.key in guessed and file.etag == page_version(document)
                    if is_its_source and self._folder.disk.stamp(file.path):
                        continue
                    text = page_text(document, content, linker.relative(content, file.path))
                    drafts.append(Draft(file, text.encode(), page_version(document)))
                self._files.write(drafts)
            else:
                self._files.remove([file for _, file in batch])
            for document, file, content in pages:
                path = file.path if self._has_pages else None
                yield listings.full_entry(document, content, path, originals.get(document.id))

    def _write_originals(self, documents: list[Document]) -> dict[str, str]:
        """The PDF and Office files that pages were read from. Gives the path of each, by document id."""
        by_content = {document.content_id: document for document in documents}
        paths = {}
        for content_id, data in self._base.contents.originals(by_content):
            document = by_content[content_id]
            owner = original_owner(document.id)
            name = (names.asset_path("documents", document.url), suffix_of(data), document.key)
            file = self._files.claim({owner: name})[owner]
            self._files.write([Draft(file, data)])
            paths[document.id] = file.path
        return paths
