"""sitewell map"""

import asyncio
from argparse import Namespace
from contextlib import aclosing

from sitewell.cli.summary import ways_on, with_advice
from sitewell.cli.terminal import give, say
from sitewell.cli.translation import options_of, start_urls_of
from sitewell.cli.variables import add_secrets
from sitewell.crawling.temporary import temporary_crawl
from sitewell.errors import SitewellError
from sitewell.options import RunOptions
from sitewell.store.records import EventKind


def run(arguments: Namespace) -> int:
    start_urls = start_urls_of(arguments)
    add_secrets(arguments, start_urls)
    asyncio.run(_list(start_urls, options_of(arguments, start_urls)))
    return 0


async def _list(start_urls: list[str], options: RunOptions) -> None:
    with temporary_crawl(start_urls, options) as run:
        async with aclosing(run.events()) as batches:
            async for events in batches:
                for event in events:
                    if event.kind == EventKind.PAGE:
                        give(event.url or "")
                    elif event.kind == EventKind.FAILURE and (run.crawl.roots or len(start_urls) > 1):
                        say(f"{event.url}: {event.error}")
        if run.crawl.error or not run.crawl.kept:
            raise SitewellError(with_advice(run.crawl.error or "no page was found", run.crawl.error_code))
        for line in ways_on(run.base.frontier(run.crawl).tally()):
            say(line)
