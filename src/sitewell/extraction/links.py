"""The links of a page, made absolute."""

import re
from collections.abc import Iterable
from functools import lru_cache
from itertools import islice
from typing import cast

from turbohtml import Document

from sitewell import limits, urls
from sitewell.markdown_links import as_target

_OTHER_LINKS = (("area", "href"), ("frame", "src"), ("iframe", "src"))
_PLAIN_FRAGMENT = re.compile(r"[\w.:-]*")
_LONGEST_TARGET = 4 * limits.URL_LENGTH
_UNSAFE_SCHEMES = ("javascript:", "data:", "vbscript:", "blob:", "about:", "file:")


class Resolver:
    """Resolves hrefs against one base. With no base, relative ones stay as they are."""

    def __init__(self, base: str | None) -> None:
        self._base = base and base.partition("#")[0]
        self._folder = self._base and urls.resolve(self._base, ".")
        self._targets: dict[str, str | None] = {}

    @classmethod
    def of(cls, document: Document, url: str | None) -> "Resolver":
        base = document.select_one("base[href]")
        declared = urls.resolve(url or "about:blank", base.attr("href") or "") if base is not None else None
        return cls(declared if declared and urls.is_web(declared) else url)

    def absolute(self, href: str) -> str | None:
        # Menus repeat on every page of a folder, and most hrefs differ only in their fragment.
        address, hash_sign, fragment = href.strip().partition("#")
        url = _resolve(self._base if address[:1] in ("", "?") else self._folder, address)
        return None if url is None else url + hash_sign + fragment

    def target(self, href: str) -> str | None:
        """The URL as it is written in Markdown."""
        address, hash_sign, fragment = href.strip().partition("#")
        if address not in self._targets:
            url = self.absolute(address)
            self._targets[address] = url and as_target(url)
        page = self._targets[address]
        if page is None:
            return None
        target = page + hash_sign + (fragment if _PLAIN_FRAGMENT.fullmatch(fragment) else as_target(fragment))
        return target if 0 < len(target) <= _LONGEST_TARGET else None


@lru_cache(maxsize=16_384)
def _resolve(base: str | None, address: str) -> str | None:
    url = urls.resolve(base or "about:blank", address)
    if url is None:
        return None if base or ":" in address.partition("/")[0] else address
    if url.startswith(_UNSAFE_SCHEMES):
        return None
    return urls.page_address(url) if urls.is_web(url) else url


def page_links(document: Document, resolver: Resolver) -> tuple[str, ...]:
    """Each web page that the document links to or frames, once: links in order, then frames."""
    hrefs = cast("list[str]", document.xpath("//a/@href"))
    hrefs += [element.attr(name) or "" for tag, name in _OTHER_LINKS for element in document.select(tag)]
    parted = [href.partition("#") for href in dict.fromkeys(hrefs)]
    addresses = dict.fromkeys([f"{path}#{end}" if end and urls.is_route(end) else path for path, _, end in parted])
    addresses.pop("", None)
    return web_links(addresses, resolver)


def web_links(addresses: Iterable[str], resolver: Resolver) -> tuple[str, ...]:
    resolved = (resolver.absolute(address) for address in addresses)
    return tuple(dict.fromkeys(islice((url for url in resolved if url and urls.is_web(url)), limits.LINKS_PER_PAGE)))
