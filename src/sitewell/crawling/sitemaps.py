"""The page addresses that a site lists in its sitemaps."""

import asyncio
import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from html import unescape
from typing import NamedTuple

from sitewell import limits, urls
from sitewell.crawling.fetcher import Fetcher
from sitewell.crawling.session import Session
from sitewell.errors import PageError
from sitewell.store.database import parts

# Not an XML parser: sitemaps are often ill-formed, and this way no declared entity is ever expanded.
_LOCATION = re.compile(r"<(?:(?!image|video)\w+:)?loc>\s*+(?:<!\[CDATA\[([^<>\]]*+)\]\]>|([^<]*+))", re.I)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_INDEX = re.compile(r"<(?:\w+:)?sitemapindex\b", re.I)
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_WORD = re.compile(r"\S+")
_BATCH = 250
_HEAD_CHARACTERS = 100_000  # The root element comes first.


class Listing(NamedTuple):
    """A part of one sitemap."""

    sitemap: str
    pages: list[str]
    error: PageError | None = None


async def read_sitemaps(roots: Iterable[str], session: Session) -> AsyncIterator[Listing]:
    """The one that the options name, or else those of robots.txt and the usual places; with their indexes followed."""
    fetcher, robots, path = session.fetcher, session.robots, session.options.sitemap_path
    named: list[str] = []
    guessed: list[str] = []
    for root in map(urls.split, roots):
        if path:
            named += _web_urls(f"{root.origin}/", [path])
            continue
        found = list(_web_urls(f"{root.origin}/", await robots.sitemaps(root.origin)))
        named += found
        # A manual in a folder often has a sitemap of its own, which the host's robots.txt knows nothing of.
        if root.folder != "/":
            guessed.append(f"{root.origin}{root.folder}sitemap.xml")
        if not found:
            guessed.append(f"{root.origin}/sitemap.xml")

    waiting = deque(dict.fromkeys(named + guessed))
    seen = set(waiting)
    is_any_read = False
    for _ in range(limits.SITEMAP_FILES):
        if not waiting:
            return
        sitemap = waiting.popleft()
        try:
            is_index, addresses = await asyncio.to_thread(parse_sitemap, await _download(sitemap, fetcher), sitemap)
        except PageError as error:
            is_wrong_guess = sitemap in guessed and sitemap not in named and error.status in (403, 404, 410)
            if not is_wrong_guess or not (is_any_read or waiting):
                yield Listing(sitemap, [], PageError(f"sitemap: {error}"))
            continue
        is_any_read = True
        batches = parts(addresses, _BATCH)
        while batch := await asyncio.to_thread(next, batches, None):
            if not is_index:
                yield Listing(sitemap, batch)
            elif len(seen) <= limits.SITEMAP_FILES:
                waiting += [address for address in dict.fromkeys(batch) if address not in seen]
                seen.update(batch)
            else:
                break
    if waiting:
        yield Listing(waiting[0], [], PageError(f"sitemap: past the limit of {limits.SITEMAP_FILES} sitemaps"))


def parse_sitemap(body: bytes, url: str) -> tuple[bool, Iterator[str]]:
    """Whether it is an index of other sitemaps, and the addresses that it lists, found as they are taken."""
    text = _COMMENT.sub("", _unpacked(body).decode("utf-8-sig", "replace"))
    if "\0" in text[:100]:
        raise PageError("it is not UTF-8 text, which the protocol requires")
    if not text.lstrip().startswith("<"):
        return False, _web_urls(url, filter(urls.is_web, (word[0] for word in _WORD.finditer(text))))
    hrefs = (
        match[1] or _ENTITY.sub(lambda entity: unescape(entity[0]), match[2] or "")
        for match in _LOCATION.finditer(text)
    )
    return bool(_INDEX.search(text, 0, _HEAD_CHARACTERS)), _web_urls(url, hrefs)


async def _download(url: str, fetcher: Fetcher) -> bytes:
    if len(url) > limits.URL_LENGTH:
        raise PageError(f"its URL is longer than {limits.URL_LENGTH} characters")
    reply = await fetcher.get_file(url, limits.SITEMAP_BYTES)
    if reply.body is None:
        raise reply.error()
    return reply.body


def _unpacked(body: bytes) -> bytes:
    if not body.startswith(b"\x1f\x8b"):
        return body
    try:
        with gzip.GzipFile(fileobj=io.BytesIO(body)) as file:  # It reads every member, and notices a cut.
            unpacked = file.read(limits.SITEMAP_BYTES + 1)
    except (zlib.error, OSError, EOFError):
        raise PageError("its gzip data is damaged") from None
    if len(unpacked) > limits.SITEMAP_BYTES:
        raise PageError(f"unpacked, it is larger than the limit of {limits.SITEMAP_BYTES / limits.MB:.3g} MB")
    return unpacked


def _web_urls(base: str, hrefs: Iterable[str]) -> Iterator[str]:
    resolved = (urls.resolve(base, href) for href in hrefs if href.strip())
    return (urls.page_address(url) for url in resolved if url and urls.is_web(url))
