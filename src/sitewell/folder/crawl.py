"""A site into a folder: begins, resumes or refreshes, whichever the folder calls for."""

import asyncio
import time
from collections.abc import Callable, Sequence
from contextlib import aclosing

from sitewell import urls
from sitewell.crawling import runs
from sitewell.crawling.crawler import Crawler
from sitewell.crawling.session import lone_session
from sitewell.errors import UsageError
from sitewell.extraction.pool import Pool
from sitewell.folder.clone import inexact
from sitewell.folder.export import Export, is_exported
from sitewell.folder.folder import Folder, FolderOptions
from sitewell.folder.images import Images
from sitewell.folder.remembered import Remembered, own_options, remember
from sitewell.options import RunOptions
from sitewell.store.records import Status

_EARLY_WRITE_SECONDS = 1


class FolderCrawl:
    def __init__(
        self,
        folder: Folder,
        start_urls: Sequence[str],
        options: RunOptions,
        wanted: FolderOptions,
        *,
        is_dry: bool = False,
    ) -> None:
        """A dry run changes only the store, which is then a copy."""
        job, self._is_dry = Remembered.of(start_urls, options), is_dry
        _check_site(folder, start_urls)
        folder.files.refuse_foreign(wanted.extra_files)
        if wanted.include_images:
            options = options.model_copy(update={"image_links": True})
        self._folder, self._options = folder, options
        self._export = Export(folder, wanted.format)
        folder.remember(wanted)
        remember(folder, job)
        last = folder.base.last_crawl()
        # A crawl is unfinished until its files are written.
        is_unfinished = last and runs.is_same_job(last, start_urls, options) and not is_exported(folder, last)
        if job.credentials and not own_options(folder):  # A stranger's frontier may hold links that act.
            is_unfinished = False
        self.is_resumed = bool(is_unfinished)
        self.crawl = last if last and is_unfinished else runs.begin(folder.base, start_urls, options)

    async def run(self, pool: Pool, on_progress: Callable[[], None]) -> None:
        images, with_images = Images(self._folder, self.crawl), self._folder.options().include_images
        try:
            async with lone_session(self._options, pool) as session:
                if self.crawl.status == Status.RUNNING:
                    await self._crawl(Crawler(self._folder.base, self.crawl, session), on_progress)
                inexact.mend(self._folder, self.crawl)
                if with_images and self.crawl.roots and not self._is_dry:
                    await images.download(session.fetcher, session.robots)
        except asyncio.CancelledError:
            if not self._is_dry:
                self._export.write_all(self.crawl, is_final=False)
            raise
        if self._is_dry:
            return
        if not with_images:
            images.remove_all()
        elif self.crawl.roots:
            images.remove_unused()
        self._export.write_all(self.crawl)

    async def _crawl(self, crawler: Crawler, on_progress: Callable[[], None]) -> None:
        written_at = time.monotonic()
        async with aclosing(crawler.commits()) as commits:
            async for _ in commits:
                on_progress()
                if time.monotonic() - written_at > _EARLY_WRITE_SECONDS and not self._is_dry:
                    self._export.write_some()
                    written_at = time.monotonic()


def _check_site(folder: Folder, start_urls: Sequence[str]) -> None:
    last, held = folder.base.last_crawl(), folder.base.sites()
    if last is None or not folder.base.documents.count():
        folder.base.forget_sites()
    elif {urls.split(url).site for url in start_urls}.isdisjoint(held + [urls.split(u).site for u in last.start_urls]):
        raise UsageError(f"{folder.disk.root} holds a crawl of {held[0]}; give this site its own folder with --output")
