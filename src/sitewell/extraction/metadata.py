"""What a page says about itself."""

import re
from collections.abc import Iterator
from typing import Any, TypedDict

from turbohtml import Document

from sitewell.extraction.links import Resolver
from sitewell.page import Heading

_LONGEST = 1_000
_TITLE_SEPARATOR = re.compile(r"\s+(?:[|–—·•»:-]|::)\s+")
_DATE = re.compile(r"\d{4}-\d\d-\d\d(?:T\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?)?")
_CRUMB_TRAILS = (
    "nav[aria-label*=breadcrumb i], nav[class*=breadcrumb i], ol[class*=breadcrumb i], ul[class*=breadcrumb i],"
    " div.breadcrumbs, div.breadcrumb, div#nav-path"
)


class Metadata(TypedDict):
    title: str
    description: str | None
    language: str | None
    canonical: str | None
    author: str | None
    published: str | None
    modified: str | None
    site_name: str | None
    breadcrumbs: tuple[str, ...]


def read_metadata(document: Document, resolver: Resolver) -> Metadata:
    meta: dict[str, str] = {}
    for element in document.iter_elements(("meta",)):
        name = element.attr("name") or element.attr("property") or element.attr("itemprop")
        if (name := name or element.attr("http-equiv")) and (value := tidy(element.attr("content"))):
            meta.setdefault(name.lower(), value)
    things = list(_things(document.json_ld(), 0))

    def first(*names: str) -> str | None:
        found = [meta.get(name.lower()) for name in names]
        found += [_named(thing.get(name)) for name in names for thing in things]
        return next(filter(None, found), None)

    title, root = document.select_one("title:not(svg *)"), document.select_one("html")
    canonical = document.select_one("link[rel~=canonical i][href]")
    home = document.select_one("a[accesskey=h][title]")
    return Metadata(
        title=(title is not None and tidy(title.text)) or first("og:title", "headline") or "",
        description=first("description", "og:description"),
        language=(root is not None and tidy(root.attr("lang") or root.attr("xml:lang"))) or first("content-language"),
        canonical=resolver.absolute(canonical.attr("href") or "") if canonical is not None else None,
        author=first("author", "article:author", "dc.creator"),
        published=as_date(first("article:published_time", "datePublished", "date", "dc.date")),
        modified=as_date(first("article:modified_time", "dateModified", "og:updated_time", "last-modified")),
        site_name=first("og:site_name", "application-name") or (tidy(home.attr("title")) if home is not None else None),
        breadcrumbs=_breadcrumbs(document),
    )


def with_page_title(metadata: Metadata, outline: list[Heading]) -> Metadata:
    """Parts the page's own title from the site's name, where a heading shows which is which."""
    full = metadata["title"]
    headings = [heading.text for heading in outline[:3]] + [h.text for h in outline if h.level == 1][:1]
    if not full:
        return metadata | {"title": tidy(headings[0]) or "" if headings else ""}
    if full in headings:
        return metadata
    for gap in _TITLE_SEPARATOR.finditer(full):
        before, after = full[: gap.start()], full[gap.end() :]
        for own, site in ((before, after), (after, before)):
            if own in headings or (site == metadata["site_name"] and site not in headings):
                return metadata | {"title": own, "site_name": metadata["site_name"] or site}
    return metadata


def _breadcrumbs(document: Document) -> tuple[str, ...]:
    trail = document.select_one(_CRUMB_TRAILS)
    if trail is not None:
        crumbs = [link.text for link in trail.select("a")]
    elif bar := document.select_one("div.related"):
        crumbs = [link.text for link in bar.select("li.nav-item:not(.nav-item-this) a")]
    else:
        crumbs = [link.attr("title") or "" for link in document.select("a[accesskey=u][title]")]
    return tuple(dict.fromkeys(filter(None, map(tidy, crumbs[:12]))))


def _things(data: Any, depth: int) -> Iterator[dict[str, Any]]:
    """The JSON-LD objects that describe the page, rather than its publisher."""
    if isinstance(data, list) and depth < 4:
        for each in data:
            yield from _things(each, depth + 1)
    elif isinstance(data, dict):
        if data.get("@type") not in ("Organization", "WebSite", "Person", "ImageObject"):
            yield data
        yield from _things(data.get("@graph"), depth + 1)


def _named(value: Any) -> str | None:
    if isinstance(value, list) and value:
        value = value[0]
    if isinstance(value, dict):
        value = value.get("name")
    # JSON can spell half a character, which no file could hold.
    return tidy(value.encode(errors="replace").decode()) if isinstance(value, str) else None


def tidy(text: str | None) -> str | None:
    return " ".join((text or "").split())[:_LONGEST] or None


def as_date(text: str | None) -> str | None:
    return match[0] if (match := _DATE.match(text or "")) else None
