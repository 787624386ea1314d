# /// script
# requires-python = ">=3.11"
# dependencies = ["aiohttp", "turbohtml>=1.16,<1.17"]
# ///
"""URL FOLDER: the least that a crawl can do. It fetches, parses, converts and writes, on one core, with no store."""

import asyncio
import sys
from functools import cache
from hashlib import sha1
from pathlib import Path
from urllib.parse import urljoin

import aiohttp
import turbohtml

start, pages = sys.argv[1], Path(sys.argv[2], "pages")
origin, seen, joined = urljoin(start, "/"), {start}, cache(urljoin)
pages.mkdir()


async def visit(session, tasks, url):
    async with session.get(url) as response:
        if response.status != 200 or response.content_type != "text/html":
            return
        document = turbohtml.parse(await response.text("utf-8"))
    (pages / f"{sha1(url.encode()).hexdigest()}.md").write_text(document.to_markdown())
    folder = urljoin(url, ".")
    for href in {href.partition("#")[0] for href in document.xpath("//a/@href")} - {""}:
        if (link := joined(folder, href)).startswith(origin) and link not in seen:
            seen.add(link)
            tasks.create_task(visit(session, tasks, link))


async def main():
    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=16)) as session, asyncio.TaskGroup() as tasks:
        tasks.create_task(visit(session, tasks, start))


asyncio.run(main())
