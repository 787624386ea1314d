"""Takes over a folder of the first release, which recorded neither its options nor what it wrote.

Before a crawl changes the store, each file is made from it again. That gives the digest of the file without edits.
"""

import json
import re
from collections.abc import Iterable, Iterator
from typing import Any

from sitewell.folder import listings
from sitewell.folder.disk import digest_of
from sitewell.folder.export import forget_signature, is_exported
from sitewell.folder.extras import extra_file
from sitewell.folder.folder import CHUNKS, CONTENT, INDEX, LLMS, LLMS_FULL, METADATA, Folder, FolderOptions
from sitewell.folder.index import index_file
from sitewell.folder.pages import Linker, original_owner, page_text, page_version, with_files
from sitewell.page import Content
from sitewell.store.database import parts
from sitewell.store.records import Crawl, Document, File

_BATCH = 100
_UNKNOWN = "unknown"  # A digest that no file has, so that whatever is there counts as the user's.


def upgrade(folder: Folder, crawl: Crawl) -> None:
    with folder.base.transaction():
        owned = folder.files.of([CONTENT, CHUNKS, LLMS, LLMS_FULL])
        has_pages = CONTENT not in owned or not re.search(rb'"path": ?null', folder.disk.read(METADATA))
        if has_pages:
            _record_pages(folder, is_current=is_exported(folder, crawl))
        _record_originals(folder)
        _record_images(folder)
        _record_listing(folder, INDEX, index_file(folder, crawl, has_pages=has_pages))
        _record_listing(folder, METADATA, listings.metadata_file(folder, crawl, has_pages=has_pages))
        if CONTENT in owned:
            _record_listing(folder, CONTENT, listings.content_file(_entries(folder, has_pages=has_pages)))
        for name in owned.keys() - {CONTENT}:
            _record_listing(folder, name, extra_file(name, folder, crawl))
        forget_signature(folder)
        has_images = any(folder.base.files.under("images"))
        formats = "json" if not has_pages else "both" if CONTENT in owned else "md"
        folder.remember(FolderOptions(CHUNKS in owned, LLMS in owned, has_images, formats))


def _record_pages(folder: Folder, *, is_current: bool) -> None:
    """After a kill, a file that differs may be an older version rather than an edit, so it must not stay in place."""
    linker = Linker(folder)
    for pages in _pages(folder):
        linker.look_up((document, content) for document, _, content in pages)
        records = []
        for document, file, content in pages:
            found = folder.disk.digest(file.path)
            if found is None:
                continue
            text = page_text(document, content, linker.relative(content, file.path))
            digest = digest_of([text.encode()])
            if found != digest and _with_all_links(folder, linker, file.path) == text:
                records.append(file._replace(digest=found))
            elif is_current:
                records.append(file._replace(digest=digest, etag=page_version(document)))
            else:
                records.append(file._replace(digest=digest if found == digest else _UNKNOWN))
        folder.base.files.put(records)


def _with_all_links(folder: Folder, linker: Linker, path: str) -> str:
    """A page that was written during a crawl has absolute links to the pages that came after it."""
    text = folder.disk.read(path).decode(errors="replace").replace("\r\n", "\n")
    front_matter, rule, markdown = text.partition("\n---\n\n")
    return front_matter + rule + linker.relative(Content(title="", markdown=markdown, text=markdown), path)


def _record_originals(folder: Folder) -> None:
    for files in parts(folder.base.files.under("documents"), _BATCH):
        by_id = {file.owner.removeprefix(original_owner("")): file for file in files}
        by_content = {each.content_id: by_id[each.id] for each in folder.base.documents.by("id", by_id)}
        folder.base.files.put([file._replace(digest=_UNKNOWN) for file in files])
        for content_id, data in folder.base.contents.originals(by_content):
            folder.base.files.put([by_content[content_id]._replace(digest=digest_of([data]))])


def _record_images(folder: Folder) -> None:
    """The store has no copy of them. Without validators they are downloaded once more, which shows the edited ones."""
    for files in parts(folder.base.files.under("images"), _BATCH):
        folder.base.files.put([File(file.owner, file.path, _UNKNOWN) for file in files])


def _record_listing(folder: Folder, name: str, pieces: Iterable[bytes]) -> None:
    made = b"".join(pieces)
    digest, found = digest_of([made]), folder.disk.digest(name)
    if found != digest:
        # What is made now can have more fields than the first release wrote.
        is_own = name.endswith((".json", ".jsonl")) and _has_nothing_more(name, folder.disk.read(name), made)
        digest = found if found and is_own else _UNKNOWN
    folder.base.files.put([File(name, name, digest)])


def _has_nothing_more(name: str, found: bytes, made: bytes) -> bool:
    def parsed(data: bytes) -> Any:
        return [json.loads(line) for line in data.splitlines()] if name == CHUNKS else json.loads(data)

    try:
        return _is_within(parsed(found), parsed(made))
    except (ValueError, RecursionError):
        return False


def _is_within(old: Any, new: Any) -> bool:
    if isinstance(old, dict) and isinstance(new, dict):
        return all(key in new and _is_within(value, new[key]) for key, value in old.items())
    if isinstance(old, list) and isinstance(new, list):
        return len(old) == len(new) and all(map(_is_within, old, new))
    return bool(old == new)


def _entries(folder: Folder, *, has_pages: bool) -> Iterator[dict[str, Any]]:
    for pages in _pages(folder):
        originals = folder.files.of(original_owner(document.id) for document, _, _ in pages)
        for document, file, content in pages:
            original = originals.get(original_owner(document.id))
            path = file.path if has_pages else None
            yield listings.full_entry(document, content, path, original.path if original else None)


def _pages(folder: Folder) -> Iterator[list[tuple[Document, File, Content]]]:
    for batch in parts(with_files(folder, folder.base.documents.all()), _BATCH):
        contents = folder.base.contents.load(document.content_id for document, _ in batch)
        yield [(document, file, contents[document.content_id]) for document, file in batch]
