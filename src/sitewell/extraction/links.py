"""The links of a page, made absolute."""

from collections.abc import Iterable
from functools import lru_cache
from itertools import islice

from turbohtml import Document

from sitewell import limits, urls
from sitewell.markdown_links import as_target

_LINKING_TAGS = ("a", "area", "frame", "iframe")
_UNSAFE_SCHEMES = ("javascript:", "data:", "vbscript:", "blob:", "about:", "file:")


class Resolver:
    """Resolves hrefs against one base. With no base, relative ones stay as they are."""

    def __init__(self, base: str | None) -> None:
        self._base = base and base.partition("#")[0]
        self._folder = self._base and urls.resolve(self._base, ".")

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
        url = self.absolute(href)
        return as_target(url) if url else None


@lru_cache(maxsize=16_384)
def _resolve(base: str | None, address: str) -> str | None:
    url = urls.resolve(base or "about:blank", address)
    if url is None:
        return None if base or ":" in address.partition("/")[0] else address
    if url.startswith(_UNSAFE_SCHEMES):
        return None
    return urls.page_address(url) if urls.is_web(url) else url


def page_links(document: Document, resolver: Resolver) -> tuple[str, ...]:
    """Each web page that the document links to or frames, once, in order."""
    addresses: dict[str, None] = {}
    for element in document.iter_elements(_LINKING_TAGS):
        href = element.attr("href") or (element.attr("src") if "frame" in element.tag else None)
        if href:
            address, _, fragment = href.partition("#")
            addresses[href if urls.is_route(fragment) else address] = None
    addresses.pop("", None)
    return web_links(addresses, resolver)


def web_links(addresses: Iterable[str], resolver: Resolver) -> tuple[str, ...]:
    resolved = (resolver.absolute(address) for address in addresses)
    return tuple(dict.fromkeys(islice((url for url in resolved if url and urls.is_web(url)), limits.LINKS_PER_PAGE)))
