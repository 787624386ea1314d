"""Makes a folder's store agree with its files. It writes none of them."""

import posixpath
import re
import time
from dataclasses import replace
from datetime import datetime
from typing import Any
from urllib.parse import unquote
from uuid import uuid4

from sitewell import urls
from sitewell.crawling import runs
from sitewell.crawling.session import restored_recipe
from sitewell.folder import export, manifest
from sitewell.folder.clone import inexact
from sitewell.folder.clone.reading import Details, ListedPage, Manifest, Page, listed_pages, page_body
from sitewell.folder.disk import digest_of
from sitewell.folder.folder import MANIFEST, METADATA, Folder, FolderOptions
from sitewell.folder.listings import content_entry
from sitewell.folder.pages import image_owner, original_owner, page_version
from sitewell.folder.remembered import Remembered, remember
from sitewell.folder.upgrade import upgrade
from sitewell.markdown_links import as_target, rewrite_targets
from sitewell.options import RunOptions
from sitewell.page import Content, Heading, Term
from sitewell.search.prose import plain
from sitewell.store.contents import Packed
from sitewell.store.database import parts
from sitewell.store.documents import Alias
from sitewell.store.files import folded
from sitewell.store.records import (
    FOLDER_SOURCE,
    Change,
    Crawl,
    Document,
    Event,
    EventKind,
    File,
    Holding,
    Snapshot,
    Status,
)

_BATCH = 100
_IMAGE = re.compile(r"!\[(?:[^\[\]\\]|\\.)*+\]\(([^\s()]+)")
_OWN_REPORT = b'{\n  "format": 1,\n  "start_urls": '


def restore(folder: Folder, found: Manifest, digest: str | None) -> None:
    """`digest` is that of the manifest's file, which a folder of the first release lacks."""
    base = folder.base
    job = Remembered(found.start_urls, found.options | found.learned.options, found.credentials)
    with base.transaction():
        crawl = _begin(folder, found, job)
        _delete_the_rest(folder, crawl, found)
        pages = _Pages(folder, crawl, found, job)
        for batch in parts(found.pages, _BATCH):
            pages.restore(batch)
        inexact.note(folder, pages.inexact_keys)
        base.aliases.put(map(Alias._make, dict(found.learned.aliases).items()))
        _claim(folder, [File(image_owner(each.url), each.path, each.digest) for each in found.images])
        _claim(folder, [File(name, name, each) for name, each in found.listings.items()])
        runs.end(base, crawl, Status.COMPLETED)
        export.note_as_exported(folder, crawl)
        folder.remember(FolderOptions(**found.output.model_dump()))
        remember(folder, job if digest else None)
        if digest:
            _claim(folder, [File(MANIFEST, MANIFEST, digest)])
            manifest.note_as_written(folder, crawl)
        else:
            upgrade(folder, crawl)
        if folder.disk.read(METADATA).replace(b"\r", b"").startswith(_OWN_REPORT):  # It was committed all the same.
            _claim(folder, [File(METADATA, METADATA, folder.disk.digest(METADATA))])


def _begin(folder: Folder, found: Manifest, job: Remembered) -> Crawl:
    base, options = folder.base, {name: value for name, value in job.options.items() if name != "headers"}
    if (last := base.last_crawl()) and last.status == Status.RUNNING:
        runs.abandon(base, last, Status.CANCELLED)
    source = runs.folder_source(base, job.start_urls, options)
    source = base.sources.change(source, profile=found.learned.profile.model_dump())
    selection = {} if found.threshold is None else {"threshold": found.threshold}
    crawl = base.add_crawl(job.start_urls, options | selection, source)
    crawl.site_names, crawl.kept = found.learned.site_names, len(found.pages)
    base.forget_sites()
    for site in found.learned.sites or [urls.split(url).site for url in job.start_urls]:
        base.add_site(site)
    return crawl


def _delete_the_rest(folder: Folder, crawl: Crawl, found: Manifest) -> None:
    listed = {urls.page_key(page.url) for page in found.pages}
    for documents in parts(folder.base.documents.all(), _BATCH):
        folder.base.delete_documents(crawl, [each for each in documents if each.key not in listed])


def _claim(folder: Folder, files: list[File]) -> None:
    folder.base.files.remove_by("folded_path", [folded(file.path) for file in files])
    folder.base.files.put(files)


class _Pages:
    def __init__(self, folder: Folder, crawl: Crawl, found: Manifest, job: Remembered) -> None:
        self._folder, self._base, self._crawl = folder, folder.base, crawl
        self._is_signed_in = bool(job.credentials)
        self._listed = listed_pages(folder.disk) if found.output.format != "md" else {}
        self._urls = {each.path: each.url for each in found.pages} | {each.path: each.url for each in found.images}
        self._images = {as_target(each.url): each.url for each in found.images}
        read_with: dict[str, Any] = job.options | ({"image_links": True} if found.output.include_images else {})
        self._recipe = restored_recipe(RunOptions(**read_with), found.learned.extractor)
        self.inexact_keys: list[str] = []

    def restore(self, pages: list[Page]) -> None:
        base, keys = self._base, [urls.page_key(page.url) for page in pages]
        known = {each.key: each for each in base.documents.by("key", keys)}
        held = base.contents.load(each.content_id for each in known.values())
        snapshots = base.snapshots(FOLDER_SOURCE).with_content(keys)
        documents, files, events, new_snapshots = [], [], [], []
        for key, page in zip(keys, pages, strict=True):
            old, content = known.get(key), self._content_of(page)
            if old and _is_as_good(held[old.content_id], page, content):
                content_id = old.content_id
            elif content:
                content_id = self._store(key, page, content)
            else:
                continue  # No file has its text, so the next run takes it for a new page.
            documents.append(document := _document(page, old.id if old else uuid4().hex, content_id))
            files.append(File(document.id, page.path, page.digest, page_version(document)))
            if page.original:
                files.append(File(original_owner(document.id), page.original.path, page.original.digest))
            if key not in snapshots or snapshots[key][1].content_hash != page.content_hash:
                new_snapshots.append(
                    Snapshot(key, page.url, content_id, self._recipe, None, None, document.fetched_at, 0)
                )
            if change := _change(old, document):
                events.append(Event(EventKind.PAGE, time.time(), page.url, page.depth, change, document.id, content_id))
        base.documents.put(documents)
        base.holdings.put(map(self._holding, documents))
        base.snapshots(FOLDER_SOURCE).put(new_snapshots)
        base.events.append(self._crawl.id, events)
        _claim(self._folder, files)

    def _store(self, key: str, page: Page, content: Content) -> str:
        original = self._folder.disk.read(page.original.path) if page.original else None
        is_whole = page.original is None or digest_of([original or b""]) == page.original.digest
        if content.content_hash != page.content_hash or not is_whole:
            self.inexact_keys.append(key)
        # Under the site's hash, so that a refresh compares the site with the site.
        packed = Packed.of(content, original=original or None)._replace(content_hash=page.content_hash)
        self._base.contents.add([packed])
        return packed.id

    def _content_of(self, page: Page) -> Content | None:
        listed: ListedPage | None = self._listed.get(page.url)
        markdown = listed.markdown if listed else self._with_absolute_links(page)
        if markdown is None:
            return None
        details: Details = listed or page.details
        links, images = self._targets_in(markdown)
        return Content(
            **details.model_dump(exclude={"url", "outline", "terms", "page_starts", "markdown"}),
            title=page.title,
            markdown=markdown,
            text=plain(markdown),
            links=links + (f"{urls.split(page.url).origin}/logout",) * page.signs_out,
            images=images,
            outline=tuple(Heading(each.level, each.text, each.anchor) for each in details.outline),
            terms=tuple(Term(each.text, each.anchor) for each in details.terms),
            page_starts=page.details.page_starts,
        )

    def _with_absolute_links(self, page: Page) -> str | None:
        def absolute(target: str) -> str:
            address, mark, fragment = target.partition("#")
            path = posixpath.normpath(posixpath.join(posixpath.dirname(page.path), unquote(address)))
            url = self._urls.get(path) if address else mark and page.url
            return as_target(url) + mark + fragment if url else target

        body = page_body(self._folder.disk, page.path)
        return body and rewrite_targets(body, absolute)

    def _targets_in(self, markdown: str) -> tuple[tuple[str, ...], tuple[str, ...]]:
        """Its links, and its images."""
        targets: list[str] = []

        def note(target: str) -> str:
            targets.append(target)
            return target

        rewrite_targets(markdown, note)
        shown = set(_IMAGE.findall(markdown))
        web = [each for each in dict.fromkeys(targets) if urls.is_web(each)]
        images = [self._images.get(each, each) for each in web if each in self._images or each in shown]
        whole = (urls.resolve(each, each) for each in web if each not in shown)
        return tuple(dict.fromkeys(urls.page_address(each) for each in whole if each)), tuple(images)

    def _holding(self, document: Document) -> Holding:
        return Holding(
            source_id=FOLDER_SOURCE,
            document_id=document.id,
            is_signed_in=self._is_signed_in,
            is_chosen=False,
            depth=document.depth,
            recipe="",
            content_id=document.content_id,
            content_hash=document.content_hash,
            read_at=document.fetched_at,
        )


def _is_as_good(stored: Content, page: Page, from_files: Content | None) -> bool:
    """What the store read from the site has more, such as the links of its menus."""
    if stored.content_hash != page.content_hash:
        return False
    return from_files is None or content_entry(stored) == content_entry(replace(from_files, markdown=stored.markdown))


def _document(page: Page, document_id: str, content_id: str) -> Document:
    is_current = page.reason is None and page.gone_at is None
    return Document(
        id=document_id,
        key=urls.page_key(page.url),
        url=page.url,
        title=page.title,
        depth=page.depth,
        content_id=content_id,
        content_hash=page.content_hash,
        version=page.version,
        fetched_at=page.fetched_at.timestamp(),
        checked_at=(page.checked_at or page.fetched_at).timestamp(),
        gone_at=_seconds(page.gone_at),
        error=None if is_current else f"the last try gave no page ({page.reason or 'gone'})",
        source_id=FOLDER_SOURCE,
        reason=page.reason or None,
        failing_since=_seconds(page.failing_since),
    )


def _seconds(moment: datetime | None) -> float | None:
    return moment.timestamp() if moment else None


def _change(old: Document | None, new: Document) -> Change | None:
    if old and (old.content_id, old.gone_at is None) == (new.content_id, new.gone_at is None):
        return None
    return Change.GONE if new.gone_at else Change.CHANGED if old else Change.ADDED
