"""The page addresses that a site lists in its sitemaps and feeds."""

import asyncio
import gzip
import io
import re
import zlib
from collections import deque
from collections.abc import AsyncIterator, Iterable, Iterator
from contextlib import suppress
from html import unescape
from typing import NamedTuple

from sitewell import limits, urls
from sitewell.crawling.fetcher import Fetcher
from sitewell.crawling.policy.scope import Scope
from sitewell.crawling.session import Session
from sitewell.errors import PageError
from sitewell.extraction.settings import RawPage
from sitewell.media import Kind
from sitewell.store.database import parts
from sitewell.store.records import Reason

# Not an XML parser: sitemaps are often ill-formed, and this way no declared entity is ever expanded.
_LOCATION = re.compile(r"<(?:(?!image|video)\w+:)?loc>\s*+(?:<!\[CDATA\[([^<>\]]*+)\]\]>|([^<]*+))", re.I)
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.S)
_INDEX = re.compile(r"<(?:\w+:)?sitemapindex\b", re.I)
_FEED = re.compile(r"<(?:\w+:)?(?:rss|feed|RDF)\b")
_MARKUP_AS_TEXT = re.compile(r"<!\[CDATA\[(?![^<>\]]*+\]\]>).*?(?:\]\]>|\Z)", re.S)  # An entry's own HTML.
_FEED_ENTRY = re.compile(r"<(?:\w+:)?(?:item|entry)\b")
_FEED_LINK = re.compile(r"<(?:\w+:)?(link|guid)\b([^<>]*+)>\s*+(?:<!\[CDATA\[([^<>\]]*+)\]\]>|([^<]*+))")
_ATTRIBUTE = re.compile(r"""\s([\w:]++)\s*=\s*(?:"([^"]*)"|'([^']*)')""")
_MAY_BE_SITEMAP = re.compile(r"sitemap|\.(xml|rss|atom)(\.gz)?(\?|$)|/(feed|rss|atom)/?$", re.I)
_MOST_WRONG_GUESSES = 10  # A site's pages may all end in .xml.
_ENTITY = re.compile(r"&(?:amp|lt|gt|quot|apos|#\d{1,7}|#x[0-9a-fA-F]{1,6});")
_WORD = re.compile(r"\S+")
_BATCH = 250
_HEAD_CHARACTERS = 100_000  # The root element comes first.


class Listing(NamedTuple):
    """A part of one sitemap."""

    sitemap: str
    pages: list[str]
    error: PageError | None = None


async def read_sitemaps(
    roots: Iterable[str], given: Iterable[str], session: Session, scope: Scope
) -> AsyncIterator[Listing]:
    """The given ones and those of the roots, with the sitemaps that they list."""
    named, guessed = await _places(roots, session)
    named = [*given, *named]
    waiting = deque(dict.fromkeys(named + guessed))
    seen = set(waiting)
    listed_as_pages: dict[str, str] = {}  # Each with the sitemap that lists it.
    is_any_read, wrong_guesses = False, 0
    for _ in range(limits.SITEMAP_FILES):
        if not waiting:
            return
        sitemap = waiting.popleft()
        body = None
        if parent := listed_as_pages.get(sitemap):
            if wrong_guesses < _MOST_WRONG_GUESSES:
                body = await _body_if_sitemap(sitemap, session, scope)
            if body is None:
                wrong_guesses += 1
                yield Listing(parent, [sitemap])
                continue
        try:
            body = body or await _download(sitemap, session.fetcher)
            is_index, addresses = await asyncio.to_thread(parse_sitemap, body, sitemap)
        except PageError as error:
            is_wrong_guess = sitemap in guessed and sitemap not in named and error.status in (403, 404, 410)
            if not is_wrong_guess or not (is_any_read or waiting):
                yield Listing(sitemap, [], PageError(f"sitemap: {error}"))
            continue
        is_any_read = True
        batches = parts(addresses, _BATCH)
        while batch := await asyncio.to_thread(next, batches, None):
            if is_index and len(seen) > limits.SITEMAP_FILES:
                break
            if is_index:
                children = batch
            else:
                room = max(limits.SITEMAP_FILES - len(seen), 0)
                children = [each for each in batch if _MAY_BE_SITEMAP.search(each) and scope.covers(each)][:room]
                listed_as_pages |= {each: sitemap for each in children if each not in seen}
                yield Listing(sitemap, [each for each in batch if each not in children])
            waiting += [each for each in dict.fromkeys(children) if each not in seen]
            seen.update(children)
    if waiting:
        yield Listing(waiting[0], [], PageError(f"sitemap: past the limit of {limits.SITEMAP_FILES} sitemaps"))


async def _places(roots: Iterable[str], session: Session) -> tuple[list[str], list[str]]:
    """Those that the options or robots.txt name, and the usual places."""
    robots, path = session.robots, session.options.sitemap_path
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
    return named, guessed


def parse_sitemap(body: bytes, url: str) -> tuple[bool, Iterator[str]]:
    """Whether it is an index of other sitemaps, and the addresses that it lists, found as they are taken."""
    from sitewell.extraction.html.parsing import decode  # Most crawls leave the parser to their workers.

    text = _COMMENT.sub("", _MARKUP_AS_TEXT.sub("", decode(RawPage(_unpacked(body), Kind.SITEMAP))))
    if "\0" in text[:100]:
        raise PageError("it is not UTF-8 text, which the protocol requires")
    if not text.lstrip().startswith("<"):
        return False, _web_urls(url, filter(urls.is_web, (word[0] for word in _WORD.finditer(text))))
    if _FEED.search(text, 0, _HEAD_CHARACTERS):
        return False, _web_urls(url, map(_page_of_entry, _FEED_ENTRY.split(text)[1:]))
    hrefs = (match[1] or _unescaped(match[2] or "") for match in _LOCATION.finditer(text))
    return bool(_INDEX.search(text, 0, _HEAD_CHARACTERS)), _web_urls(url, hrefs)


def _page_of_entry(entry: str) -> str:
    """RSS gives it as a link's text, or as a permanent id; Atom as the `href` of the link that is its `alternate`."""
    permanent_id = ""
    for tag, attributes, verbatim, text in _FEED_LINK.findall(entry):
        said = {name: one or other for name, one, other in _ATTRIBUTE.findall(attributes)}
        address = (verbatim or _unescaped(said.get("href", text))).strip()
        if tag == "link" and address and said.get("rel", "alternate") == "alternate":
            return address
        if tag == "guid" and urls.is_web(address) and said.get("isPermaLink") != "false":
            permanent_id = address
    return permanent_id


def _unescaped(text: str) -> str:
    return _ENTITY.sub(lambda entity: unescape(entity[0]), text)


async def _body_if_sitemap(url: str, session: Session, scope: Scope) -> bytes | None:
    """It is listed as a page, so the rules for pages hold."""
    with suppress(PageError):
        if scope.objection(url) in (None, Reason.FILE_TYPE) and await session.robots.allow(url):
            return (await session.fetcher.get(url, {Kind.SITEMAP: limits.SITEMAP_BYTES})).body
    return None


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
