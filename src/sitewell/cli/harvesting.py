"""A crawl into a folder, as the terminal sees it."""

import asyncio
from argparse import Namespace

from sitewell.cli import progress
from sitewell.cli.summary import summary, with_advice
from sitewell.cli.terminal import say
from sitewell.cli.translation import options_of, start_urls_of
from sitewell.errors import SitewellError
from sitewell.extraction.pool import Pool
from sitewell.folder.extras import Extras
from sitewell.folder.folder import opened
from sitewell.folder.harvest import Harvest


def harvest_site(arguments: Namespace, runner: asyncio.Runner, pool: Pool) -> None:
    start_urls = start_urls_of(arguments)
    options = options_of(arguments, start_urls)
    with opened(arguments.output) as folder:
        extras = Extras(folder, chunks=arguments.chunks, llms_txt=arguments.llms_txt)
        harvest = Harvest(folder, start_urls, options, arguments.format)
        crawl, frontier = harvest.crawl, folder.base.frontier(harvest.crawl)
        if harvest.is_resumed:
            say(f"Resuming, with {crawl.kept:,} kept so far.")
        try:
            with progress.shown(crawl, frontier) as on_progress:
                runner.run(harvest.run(pool, on_progress, with_images=arguments.include_images))
        except KeyboardInterrupt:
            say(f"Interrupted, with {crawl.kept:,} kept so far. Run the same command to go on.")
            extras.write(crawl)
            raise
        extras.write(crawl)
        if crawl.roots or crawl.kept:
            for line in summary(crawl, folder.base, arguments.output):
                say(line)
    if crawl.error or not crawl.kept:
        raise SitewellError(with_advice(crawl.error or f"no page was kept; {arguments.output}/metadata.json says why"))
