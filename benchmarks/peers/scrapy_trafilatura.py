# /// script
# requires-python = ">=3.11"
# dependencies = ["scrapy", "trafilatura"]
# ///
"""URL FOLDER: a site to Markdown files with Scrapy and trafilatura."""

import sys
from hashlib import sha1
from pathlib import Path

import scrapy
import trafilatura
from scrapy.crawler import CrawlerProcess
from scrapy.http import HtmlResponse
from scrapy.linkextractors import LinkExtractor

start, pages = sys.argv[1], Path(sys.argv[2], "pages")
origin = "/".join(start.split("/")[:3]) + "/"
pages.mkdir()


class Manual(scrapy.Spider):
    name = "manual"
    start_urls = (start,)
    links = LinkExtractor()

    def parse(self, response):
        if not isinstance(response, HtmlResponse):
            return
        markdown = trafilatura.extract(response.text, url=response.url, output_format="markdown", include_links=True)
        (pages / f"{sha1(response.url.encode()).hexdigest()}.md").write_text(markdown or "")
        for link in self.links.extract_links(response):
            if link.url.startswith(origin):
                yield scrapy.Request(link.url)


process = CrawlerProcess({"LOG_LEVEL": "ERROR", "TELNETCONSOLE_ENABLED": False, "CONCURRENT_REQUESTS_PER_DOMAIN": 16})
process.crawl(Manual)
process.start()
