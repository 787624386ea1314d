# /// script
# requires-python = ">=3.11"
# dependencies = ["crawlberg"]
# ///
"""URL FOLDER: a site to Markdown files with crawlberg, a Rust crawler. It keeps no store and selects no content."""

import asyncio
import re
import sys
from hashlib import sha1
from pathlib import Path
from urllib.parse import urljoin

from crawlberg import BrowserConfig, CrawlConfig, SsrfPolicy, crawl, create_engine

start, pages = sys.argv[1], Path(sys.argv[2], "pages")
pages.mkdir()
config = CrawlConfig(
    max_depth=100,
    max_pages=100_000,
    max_concurrent=16,
    rate_limit_ms=0,
    stay_on_domain=True,
    include_paths=["^" + re.escape(urljoin(start, "/"))],
    path_patterns_match_url=True,
    download_documents=False,
    browser=BrowserConfig(mode="never"),
    ssrf=SsrfPolicy(deny_private=False),
)


async def main():
    for page in (await crawl(create_engine(config), start)).pages:
        if page.status_code == 200 and page.markdown:
            (pages / f"{sha1(page.url.encode()).hexdigest()}.md").write_text(page.markdown.content)


asyncio.run(main())
