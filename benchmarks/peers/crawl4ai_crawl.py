# /// script
# requires-python = ">=3.11"
# dependencies = ["crawl4ai"]
# ///
"""URL FOLDER http|browser [PAGES]: a site to Markdown files with Crawl4AI, on the installed Chromium."""

import asyncio
import os
import shutil
import sys
from hashlib import sha1
from pathlib import Path

start, pages, mode = sys.argv[1], Path(sys.argv[2], "pages"), sys.argv[3]
most = int(sys.argv[4]) if sys.argv[4:] else 10**6
pages.mkdir()
os.environ |= {"LITELLM_LOCAL_MODEL_COST_MAP": "True", "CRAWL4_AI_BASE_DIRECTORY": sys.argv[2]}

from crawl4ai import AsyncWebCrawler, BrowserConfig, CrawlerRunConfig  # noqa: E402
from crawl4ai.async_crawler_strategy import AsyncHTTPCrawlerStrategy  # noqa: E402
from crawl4ai.deep_crawling import BFSDeepCrawlStrategy, FilterChain, URLPatternFilter  # noqa: E402
from playwright.async_api import BrowserType  # noqa: E402

launch = BrowserType.launch


async def launch_installed(self, **options):
    only_loopback = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
    options |= {"channel": None, "executable_path": shutil.which("chromium"), "args": [*options["args"], only_loopback]}
    return await launch(self, **options)


async def main():
    BrowserType.launch = launch_installed
    on_site = FilterChain([URLPatternFilter(start.rpartition("/")[0] + "/*")])
    strategy = BFSDeepCrawlStrategy(max_depth=100, max_pages=most, filter_chain=on_site)
    config = CrawlerRunConfig(deep_crawl_strategy=strategy, stream=True, verbose=False)
    fetching = AsyncHTTPCrawlerStrategy() if mode == "http" else None
    async with AsyncWebCrawler(crawler_strategy=fetching, config=BrowserConfig(verbose=False)) as crawler:
        async for result in await crawler.arun(start, config=config):
            if result.success:
                (pages / f"{sha1(result.url.encode()).hexdigest()}.md").write_text(str(result.markdown))


asyncio.run(main())
