# /// script
# requires-python = ">=3.11"
# dependencies = ["crawlee[beautifulsoup]", "markdownify"]
# ///
"""URL FOLDER: a site to Markdown files with Crawlee and markdownify, its queue in memory for speed."""

import asyncio
import sys
from hashlib import sha1
from pathlib import Path

from crawlee import ConcurrencySettings
from crawlee.crawlers import BeautifulSoupCrawler
from crawlee.storage_clients import MemoryStorageClient
from markdownify import MarkdownConverter

start, pages = sys.argv[1], Path(sys.argv[2], "pages")
pages.mkdir()


async def save(context):
    markdown = MarkdownConverter().convert_soup(context.soup)
    (pages / f"{sha1(context.request.url.encode()).hexdigest()}.md").write_text(markdown)
    await context.enqueue_links(strategy="same-origin")


async def main():
    await BeautifulSoupCrawler(
        request_handler=save,
        storage_client=MemoryStorageClient(),
        concurrency_settings=ConcurrencySettings(min_concurrency=16, desired_concurrency=16, max_concurrency=16),
        configure_logging=False,
    ).run([start])


asyncio.run(main())
