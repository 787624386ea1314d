"""Downloads the images that a folder's pages show."""

import asyncio
import mimetypes
import re
from collections.abc import Iterable, Iterator

from sitewell import limits, urls
from sitewell.crawling.fetcher import ActionError, Fetcher
from sitewell.crawling.policy.robots import Robots
from sitewell.crawling.policy.scope import Patterns
from sitewell.errors import ErrorCode, PageError, SignInError
from sitewell.fetch.reply import Validators
from sitewell.folder import names
from sitewell.folder.files import Draft
from sitewell.folder.folder import Folder
from sitewell.folder.pages import image_owner
from sitewell.media import Kind
from sitewell.store.database import parts
from sitewell.store.records import Crawl, Entry, File, Reason, State

_BATCH = 50
_SUFFIX = re.compile(r"\.(png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?)$", re.I)


class Images:
    """Each image that a crawl has dealt with is in its frontier, so an interrupted download goes on where it was."""

    def __init__(self, folder: Folder, crawl: Crawl) -> None:
        self._folder, self._files = folder, folder.files
        self._frontier = folder.base.frontier(crawl)

    async def download(self, fetcher: Fetcher, robots: Robots) -> None:
        excluded = Patterns(fetcher.options.exclude)

        async def fetch(entry: Entry, file: File | None) -> None:
            try:
                if excluded.match(entry.url):
                    entry = entry._replace(state=State.SKIPPED, reason=Reason.EXCLUDED)
                elif not await robots.allow(entry.url):
                    entry = entry._replace(state=State.SKIPPED, reason=Reason.ROBOTS)
                else:
                    await self._fetch(entry.url, file, fetcher)
            except ActionError:
                entry = entry._replace(state=State.SKIPPED, reason=Reason.ACTION)
            except SignInError as error:
                entry = entry._replace(state=State.FAILED, code=ErrorCode.SIGNED_OUT, detail=f"image: {error}")
            except PageError as error:
                entry = entry._replace(state=State.FAILED, status=error.status, detail=f"image: {error}")
            self._frontier.put([entry])

        for shown in self._shown():
            files, done = self._files.of(shown), self._done(shown)
            due = [entry for owner, entry in shown.items() if owner not in done]
            for group in parts(due, fetcher.options.concurrency):
                await asyncio.gather(*(fetch(entry, files.get(entry.key)) for entry in group))

    def copy_from(self, source: Folder) -> None:
        for shown in self._shown():
            for owner, file in source.files.of(shown).items():
                if data := source.disk.read(file.path):
                    path, dot, suffix = file.path.rpartition(".")
                    self._save(owner, path, dot + suffix, data)
                    self._frontier.put([shown[owner]])

    def remove_unused(self) -> None:
        for files in parts(self._folder.base.files.under("images"), _BATCH):
            used = self._done(file.owner for file in files)
            self._files.release([file for file in files if file.owner not in used])

    def remove_all(self) -> None:
        for files in parts(self._folder.base.files.under("images"), _BATCH):
            self._files.release(files)

    def _done(self, owners: Iterable[str]) -> set[str]:
        return {entry.key for entry in self._frontier.by("key", owners)}

    def _shown(self) -> Iterator[dict[str, Entry]]:
        """The images of a few pages at a time, by owner."""
        base = self._folder.base
        for documents in parts(base.documents.all(), _BATCH):
            contents = base.contents.load(each.content_id for each in documents)
            yield {
                image_owner(url): Entry(image_owner(url), url, depth=0, level=0, found_on=each.url, state=State.SAVED)
                for each in documents
                for url in contents[each.content_id].images
                if urls.is_web(url)
            }

    async def _fetch(self, url: str, file: File | None, fetcher: Fetcher) -> None:
        validators = Validators(file.etag, file.last_modified) if file and self._folder.disk.stamp(file.path) else None
        reply = await fetcher.get_file(url, limits.IMAGE_BYTES, validators)
        if reply.status == 304 and file:
            return
        if not reply.body:
            raise reply.error()
        named = _SUFFIX.search(urls.split(url).path)
        typed = mimetypes.guess_extension(reply.media_type) if reply.media_type.startswith("image/") else None
        suffix = typed or (named[0].lower() if named and reply.kind is not Kind.HTML else None)
        if suffix is None:
            raise PageError(f"the reply is {reply.media_type or 'of no type'}, not an image", reply.status)
        file = self._save(image_owner(url), names.asset_path("images", url), suffix, reply.body)
        self._folder.base.files.change(file, etag=reply.validators.etag, last_modified=reply.validators.last_modified)

    def _save(self, owner: str, path: str, suffix: str, data: bytes) -> File:
        file = self._files.claim({owner: (path, suffix, owner)})[owner]
        self._files.write([Draft(file, data)])
        return file
