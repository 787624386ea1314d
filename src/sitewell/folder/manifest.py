"""sitewell.json: with the other files, all that a clone needs to make its store again.

It holds no validator and no time of a run, as it must stay the same while the site's text does.
"""

from collections.abc import Iterable, Iterator
from hashlib import sha256
from typing import Any

from sitewell.crawling.sign_in.lapse import offers_sign_out
from sitewell.extraction.settings import EXTRACTOR_VERSION
from sitewell.folder import listings
from sitewell.folder.folder import CHUNKS, CONTENT, INDEX, LLMS, LLMS_FULL, MANIFEST, Folder
from sitewell.folder.pages import image_owner, original_owner, with_files
from sitewell.folder.remembered import Remembered, remembered
from sitewell.options import Tag, tagged
from sitewell.page import Content, timestamp
from sitewell.store.database import parts
from sitewell.store.records import FOLDER_SOURCE, Crawl, Document, File

FORMAT = 1
LISTINGS = (INDEX, CONTENT, CHUNKS, LLMS, LLMS_FULL)

_BATCH = 200
_WRITTEN = "folder manifest"  # A cursor: the digest of all but its last field.
_LAST_FIELD = b'"learned": '


def write_manifest(folder: Folder, crawl: Crawl) -> None:
    """Its last field can differ from run to run over the same pages, so that alone is no reason to write it."""
    written = folder.base.events.cursor(_WRITTEN)
    if written and folder.disk.stamp(MANIFEST) and written == _digest(folder, crawl):
        return
    digest = sha256()
    folder.files.write_long(MANIFEST, _noted(listings.json_file(_fields(folder, crawl)), digest))
    folder.base.events.move_cursor(_WRITTEN, digest.hexdigest())


def note_as_written(folder: Folder, crawl: Crawl) -> None:
    """For a store that has just been made from it."""
    folder.base.events.move_cursor(_WRITTEN, _digest(folder, crawl))


def heading_of(folder: Folder, crawl: Crawl) -> dict[str, Any]:
    """The fields that say what the folder is of."""
    job = remembered(folder) or Remembered(crawl.start_urls, {}, [])
    return {
        "format": FORMAT,
        "start_urls": job.start_urls,
        "options": {name: value for name, value in job.options.items() if _decides_the_pages(name)},
        "credentials": job.credentials,
        "output": folder.options()._asdict(),
        **({"threshold": crawl.options["threshold"]} if "threshold" in crawl.options else {}),
    }


def _fields(folder: Folder, crawl: Crawl) -> dict[str, Any]:
    base, job = folder.base, remembered(folder) or Remembered(crawl.start_urls, {}, [])
    source = base.sources.one(id=FOLDER_SOURCE)
    images = (file for file in base.files.under("images") if file.digest)
    return heading_of(folder, crawl) | {
        "listings": {name: _latest(file) for name, file in sorted(folder.files.of(LISTINGS).items())},
        "pages": _pages(folder, is_signed_in=bool(job.credentials)),
        "images": ({"url": file.owner.removeprefix(image_owner("")), **_place(file)} for file in images),
        "learned": {
            "options": {name: value for name, value in job.options.items() if not _decides_the_pages(name)},
            "extractor": EXTRACTOR_VERSION,
            "sites": base.sites(),
            "site_names": crawl.site_names,
            "profile": (source and source.profile) or {},
            "aliases": _aliases(folder),
        },
    }


def _decides_the_pages(option: str) -> bool:
    return option in tagged(Tag.SCOPE | Tag.TEXT) and option != "prune"


def _pages(folder: Folder, *, is_signed_in: bool) -> Iterator[dict[str, Any]]:
    has_content_file = folder.options().format != "md"
    for batch in parts(with_files(folder, folder.base.documents.all()), _BATCH):
        originals = folder.files.of(original_owner(document.id) for document, _ in batch)
        contents = folder.base.contents.load(
            each.content_id
            for each, _ in batch
            if not has_content_file or original_owner(each.id) in originals or (is_signed_in and each.depth == 0)
        )
        for document, file in batch:
            content, original = contents.get(document.content_id), originals.get(original_owner(document.id))
            extras = {
                "original": original and _place(original),
                "details": content and _details(content, has_content_file=has_content_file),
                # The next run tells by it whether it is still signed in.
                "signs_out": is_signed_in and document.depth == 0 and content and offers_sign_out(content.links),
            }
            yield _page(document, file) | {name: value for name, value in extras.items() if value}


def _page(document: Document, file: File) -> dict[str, Any]:
    page = {
        "url": document.url,
        "title": document.title,
        **_place(file),
        "depth": document.depth,
        "version": document.version,
        "content_hash": document.content_hash,
        "fetched_at": timestamp(document.fetched_at),
    }
    if document.error is None:
        return page
    times = {name: getattr(document, name) for name in ("checked_at", "gone_at", "failing_since")}
    return page | {"reason": document.reason or ""} | {name: timestamp(at) for name, at in times.items() if at}


def _details(content: Content, *, has_content_file: bool) -> dict[str, Any]:
    """Those that no other file holds in a form that can be read back."""
    details = {} if has_content_file else listings.content_entry(content) | {"markdown": None}
    return {name: value for name, value in (details | {"page_starts": content.page_starts}).items() if value}


def _place(file: File) -> dict[str, Any]:
    return {"path": file.path, "digest": _latest(file)}


def _latest(file: File) -> str | None:
    return file.digest and file.digest.split()[-1]


def _aliases(folder: Folder) -> Iterator[list[str]]:
    """The other addresses of its pages. One with a query may hold a token, and is found again anyway."""
    for aliases in parts(folder.base.aliases.all(), _BATCH):
        held = {each.key for each in folder.base.documents.by("key", [alias.target_key for alias in aliases])}
        yield from (list(alias) for alias in aliases if alias.target_key in held and "?" not in alias.key)


def _digest(folder: Folder, crawl: Crawl) -> str:
    digest = sha256()
    for piece in _noted(listings.json_file(_fields(folder, crawl)), digest):
        if piece.endswith(_LAST_FIELD):
            break
    return digest.hexdigest()


def _noted(pieces: Iterable[bytes], digest: Any) -> Iterator[bytes]:
    counts = True
    for piece in pieces:
        counts = counts and not piece.endswith(_LAST_FIELD)
        if counts:
            digest.update(piece)
        yield piece
