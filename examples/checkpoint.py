"""Streams a small crawl through dropped connections, by telling each new request which pages have come.

python checkpoint.py URL LIMIT, with SITEWELL_URL and SITEWELL_API_KEY set. For a large crawl, keep the last
`seq` instead and ask for GET /crawls/{id}/pages?after=SEQ.
"""

import json
import sys
import time
from collections.abc import Iterator
from os import environ
from typing import Any

import requests

TRIES = 60


def pages(url: str, limit: int) -> Iterator[dict[str, Any]]:
    had: list[str] = []
    for _ in range(TRIES):
        try:
            with requests.post(
                f"{environ['SITEWELL_URL']}/crawl",
                headers={"Authorization": f"Bearer {environ['SITEWELL_API_KEY']}", "Content-Type": "application/jsonl"},
                json={"url": url, "limit": limit - len(had), "blacklist": had},
                stream=True,
                timeout=60,
            ) as reply:
                reply.raise_for_status()
                for page in map(json.loads, filter(None, reply.iter_lines())):
                    had.append(page["url"])
                    yield page
                    if len(had) == limit:
                        break
            return  # A stream that ends in good order is whole, also if the site is smaller than the limit.
        except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError):
            time.sleep(1)
    sys.exit(f"gave up after {TRIES} tries")


for each in pages(sys.argv[1], int(sys.argv[2])):
    print(each["status"], each["url"], flush=True)
