"""A crawl into a folder, as the terminal sees it."""

import asyncio
from argparse import Namespace

from sitewell.cli import progress
from sitewell.cli.edits import edits_reported
from sitewell.cli.summary import summary, with_advice
from sitewell.cli.terminal import say
from sitewell.cli.translation import options_of, start_urls_of
from sitewell.errors import SitewellError
from sitewell.extraction.pool import Pool
from sitewell.folder.crawl import FolderCrawl
from sitewell.folder.folder import FolderOptions, opened


def crawl_into_folder(arguments: Namespace, runner: asyncio.Runner, pool: Pool) -> None:
    start_urls = start_urls_of(arguments)
    options = options_of(arguments, start_urls)
    given = {name: getattr(arguments, name) for name in FolderOptions._fields if name in arguments}
    with opened(arguments.output) as folder, edits_reported(folder):
        job = FolderCrawl(folder, start_urls, options, arguments.format, folder.options()._replace(**given))
        crawl, frontier = job.crawl, folder.base.frontier(job.crawl)
        if job.is_resumed:
            say(f"Resuming, with {crawl.kept:,} kept so far.")
        try:
            with progress.shown(crawl, frontier) as on_progress:
                runner.run(job.run(pool, on_progress))
        except KeyboardInterrupt:
            say(f"Interrupted, with {crawl.kept:,} kept so far. Run the same command to go on.")
            raise
        if crawl.roots or crawl.kept or folder.base.documents.count():
            for line in summary(crawl, folder.base, arguments.output):
                say(line)
    if crawl.error or not crawl.kept:
        raise SitewellError(
            with_advice(crawl.error or f"no page was kept; {arguments.output}/metadata.json says why", crawl.error_code)
        )
