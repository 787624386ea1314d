"""The links of a page, made absolute."""

import re
from collections import Counter
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from urllib.parse import quote

from turbohtml import Document, Element

from sitewell import limits, urls
from sitewell.errors import PageError
from sitewell.markdown_links import as_target

MOST_LINKS = 200_000

_OTHER_LINKS = (("area", "href"), ("frame", "src"), ("iframe", "src"), ("link[rel=next i]", "href"))
_EMBEDDED = (("embed", "src"), ("object", "data"))
_UNUSUAL = re.compile(r"[^a-zA-Z0-9_.:-]")
_PLAIN_PATH = re.compile(r"(?!//)[\w/-]+(?:(?<!/)\.[\w/-]+)*", re.A)  # No URL parser would change it.
_PLACE_IN_PAGE = re.compile("#(?!!?/)[^\0]*")  # Any fragment but the route of a single-page app.
_UP_TO_A_PLAIN_NAME = re.compile(r"([^?]*/)(?:\w[\w.-]*)?", re.A)
_LONGEST_TARGET = 4 * limits.URL_LENGTH
_LONGEST_CACHED = 500  # The caches count entries, so long URLs would fill the memory.
_NOT_ASCII = re.compile(r"[^\0-\x7f]+")
_LEFT_IN_A_QUERY = "@[\\]^`{|}"  # The second byte of a character can be one of these.
_UNSAFE_SCHEMES = ("javascript:", "data:", "vbscript:", "blob:", "about:", "file:")


class Resolver:
    """Resolves hrefs against one base. With no base, relative ones stay as they are."""

    def __init__(self, base: str | None, encoding: str | None = None) -> None:
        self._codec = urls.query_codec(encoding or "utf-8")
        self._base = base and base.partition("#")[0]
        self._folder = _folder_of(self._base) if self._base and urls.is_web(self._base) else None
        self._longest_cached = _LONGEST_CACHED - len(self._base or "")
        self._targets: dict[str, str] = {}

    @classmethod
    def of(cls, document: Document, url: str | None, encoding: str | None = None) -> "Resolver":
        base = document.select_one("base[href]")
        declared = urls.resolve(url or "about:blank", base.attr("href") or "") if base is not None else None
        return cls(declared if declared and urls.is_web(declared) else url, encoding)

    def absolute(self, href: str) -> str | None:
        address, hash_sign, fragment = href.strip().partition("#")
        url = self._page(address)
        return url + hash_sign + fragment if url is not None and hash_sign else url

    def target(self, href: str) -> str | None:
        """The URL as it is written in Markdown."""
        address, hash_sign, fragment = href.strip().partition("#")
        target = self._targets.get(address)
        if target is None:
            if (url := self._page(address)) is None or len(url) > _LONGEST_TARGET:
                return None
            target = self._targets[address] = (as_target if len(url) > _LONGEST_CACHED else _as_target)(url)
        if hash_sign:
            target = f"{target}#{as_target(fragment) if _UNUSUAL.search(fragment) else fragment}"
        return target if 0 < len(target) <= _LONGEST_TARGET else None

    def _page(self, address: str) -> str | None:
        if self._codec != "utf-8" and not address.isascii():
            address = _with_encoded_query(address, self._codec)
        if len(address) > self._longest_cached:
            return _resolve.__wrapped__(self._base, address)
        if self._folder and address and address[0] != "?":
            return _from_folder(self._folder, address)
        return _resolve(self._base, address)


@lru_cache(maxsize=16_384)
def _from_folder(folder: str, address: str) -> str | None:
    """Menus repeat on every page, so each address is resolved from the highest folder that gives the same URL."""
    folders = _folders_above(folder)
    path = address[len(folders[-1]) - 1 :] if address.startswith(folders[-1]) else address
    if _PLAIN_PATH.fullmatch(path):
        return folders[-1] + path[1:] if path[0] == "/" else folders[0] + path
    if address.startswith(("/", "https://", "http://")):
        return _resolve(folders[-1], address)
    if address[0] != ".":
        return _resolve(folders[0], address)
    level = 0
    while address.startswith("../", 3 * level) and level + 1 < len(folders):
        level += 1
    return _resolve(folders[level], f"./{address[3 * level :]}" if level else address)


def _with_encoded_query(address: str, codec: str) -> str:
    """A browser sends a link's path as UTF-8, but its query in the page's own encoding."""

    def encoded(run: re.Match[str]) -> str:
        return quote(run[0].encode(codec, "xmlcharrefreplace"), safe=_LEFT_IN_A_QUERY)

    path, mark, query = address.partition("?")
    if address.lower().startswith("mailto:"):
        return address
    return path + mark + _NOT_ASCII.sub(encoded, query)


def _folder_of(url: str) -> str | None:
    plain = _UP_TO_A_PLAIN_NAME.fullmatch(url)
    folder = _folder_at(plain[1] if plain and plain[1].count("/") > 2 else url)  # So that pages share the answer.
    return folder if folder and len(folder) <= limits.URL_LENGTH else None


@lru_cache(maxsize=256)
def _folder_at(url: str) -> str | None:
    return urls.resolve(url, ".")


@lru_cache(maxsize=16)
def _folders_above(folder: str) -> list[str]:
    """From the folder itself up to the root."""
    parts = urls.split(folder)
    names = parts.path.split("/")[:-1]
    return [f"{parts.origin}{'/'.join(names[:count])}/" for count in range(len(names), 0, -1)]


_as_target = lru_cache(maxsize=16_384)(as_target)


@lru_cache(maxsize=16_384)
def _resolve(base: str | None, address: str) -> str | None:
    url = urls.resolve(base or "about:blank", address)
    if url is None:
        return None if base or ":" in address.partition("/")[0] else address
    if url.startswith(_UNSAFE_SCHEMES):
        return None
    return urls.without_session(urls.page_address(url)) if urls.is_web(url) else url


def anchor_addresses(document: Document) -> Counter[str]:
    """How many of the page's links have each address."""
    anchors = document.select("a[href]")
    if len(anchors) > MOST_LINKS:
        raise PageError(f"it is too intricate: more than {MOST_LINKS:,} links")
    return addresses_of(anchors)


def addresses_of(anchors: list[Element]) -> Counter[str]:
    return Counter(_without_places([anchor.attr("href") or "" for anchor in anchors]))


def _without_places(hrefs: list[str]) -> Iterable[str]:
    return filter(None, _PLACE_IN_PAGE.sub("", "\0".join(hrefs)).split("\0"))


def page_links(document: Document, addresses: Iterable[str], resolver: Resolver) -> tuple[str, ...]:
    """Each web page that the document links to, frames or embeds, once: its links' addresses, then frames."""
    hrefs = [element.attr(name) or "" for tag, name in _OTHER_LINKS for element in document.select(tag)]
    hrefs += [each.attr(name) or "" for tag, name in _EMBEDDED for each in document.select(tag) if not _is_media(each)]
    return web_links(dict.fromkeys([*addresses, *_without_places(hrefs)]) if hrefs else addresses, resolver)


def _is_media(embedded: Element) -> bool:
    return (embedded.attr("type") or "").lower().startswith(("image/", "video/", "audio/"))


def web_links(addresses: Iterable[str], resolver: Resolver) -> tuple[str, ...]:
    web = filter(urls.is_web, filter(None, map(resolver.absolute, addresses)))
    links, length = dict[str, None](), 0
    for url in islice(web, limits.LINKS_PER_PAGE):
        links[url], length = None, length + len(url)
        if length > limits.READING_BYTES:  # A long base makes each link long.
            raise PageError(f"its links are larger than the limit of {limits.READING_BYTES // limits.MB} MB")
    return tuple(links)
