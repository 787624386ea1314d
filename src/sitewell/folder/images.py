"""Downloads the images that a folder's pages show."""

import asyncio
import mimetypes
import re
from collections.abc import Iterator

from sitewell import limits, urls
from sitewell.crawling.fetcher import Fetcher
from sitewell.crawling.policy.robots import Robots
from sitewell.crawling.policy.scope import Patterns
from sitewell.errors import PageError
from sitewell.fetch.reply import Validators
from sitewell.folder import names
from sitewell.folder.folder import Folder
from sitewell.folder.pages import image_owner
from sitewell.media import Kind
from sitewell.store.database import parts
from sitewell.store.records import Crawl, Entry, File, Reason, State

_BATCH = 50
_SUFFIX = re.compile(r"\.(png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?)$", re.I)


class Images:
    """A file's `digest` names the last crawl that needed it, so an interrupted download goes on where it was."""

    def __init__(self, folder: Folder, crawl: Crawl) -> None:
        self._folder = folder
        self._mark = f"crawl {crawl.id}"
        self._frontier = folder.base.frontier(crawl)

    async def download(self, fetcher: Fetcher, robots: Robots) -> None:
        excluded = Patterns(fetcher.options.exclude)

        async def fetch(url: str, page: str, file: File | None) -> None:
            entry = Entry(image_owner(url), url, 0, 0, page, state=State.SKIPPED)
            try:
                if excluded.match(url):
                    self._frontier.put([entry._replace(reason=Reason.EXCLUDED)])
                elif not await robots.allow(url):
                    self._frontier.put([entry._replace(reason=Reason.ROBOTS)])
                else:
                    file = await self._fetch(url, file, fetcher)
            except PageError as error:
                self._frontier.put([entry._replace(state=State.FAILED, status=error.status, detail=f"image: {error}")])
            if file:
                self._folder.base.files.put([file._replace(digest=self._mark)])

        for shown in self._shown():
            files = self._folder.files_of(map(image_owner, shown))
            given_up = {entry.key for entry in self._frontier.by("key", map(image_owner, shown))}
            due = [
                (url, page, file)
                for url, page in shown.items()
                if ((file := files.get(image_owner(url))) is None or file.digest != self._mark)
                and image_owner(url) not in given_up
            ]
            for group in parts(due, fetcher.options.concurrency):
                await asyncio.gather(*(fetch(*image) for image in group))

    def copy_from(self, source: Folder) -> None:
        for shown in self._shown():
            for owner, file in source.files_of(map(image_owner, shown)).items():
                if source.disk.holds(file.path):
                    path, dot, suffix = file.path.rpartition(".")
                    copy = self._save(owner, path, dot + suffix, source.disk.read(file.path))
                    self._folder.base.files.put([copy._replace(digest=self._mark)])

    def remove_unused(self) -> None:
        for files in parts(self._folder.base.files.under("images"), _BATCH):
            self._folder.release([file for file in files if file.digest != self._mark])

    def _shown(self) -> Iterator[dict[str, str]]:
        """Images, each with a page that shows it."""
        base = self._folder.base
        for documents in parts(base.documents.all(), _BATCH):
            contents = base.contents.load(each.content_id for each in documents)
            yield {url: each.url for each in documents for url in contents[each.content_id].images if urls.is_web(url)}

    async def _fetch(self, url: str, file: File | None, fetcher: Fetcher) -> File:
        validators = Validators(file.etag, file.last_modified) if file and self._folder.disk.holds(file.path) else None
        reply = await fetcher.get_file(url, limits.IMAGE_BYTES, validators)
        if reply.status == 304 and file:
            return file
        if not reply.body:
            raise reply.error()
        named = _SUFFIX.search(urls.split(url).path)
        typed = mimetypes.guess_extension(reply.media_type) if reply.media_type.startswith("image/") else None
        suffix = typed or (named[0].lower() if named and reply.kind is not Kind.HTML else None)
        if suffix is None:
            raise PageError(f"the reply is {reply.media_type or 'of no type'}, not an image", reply.status)
        file = self._save(image_owner(url), names.asset_path("images", url), suffix, reply.body)
        return file._replace(etag=reply.validators.etag, last_modified=reply.validators.last_modified)

    def _save(self, owner: str, path: str, suffix: str, data: bytes) -> File:
        self._folder.claim({owner: (path, suffix, owner)})
        file = self._folder.files_of([owner])[owner]
        self._folder.disk.write(file.path, data)
        return file
