"""What a page says about itself."""

import re
from collections.abc import Iterator
from datetime import date
from typing import Any, TypedDict

from turbohtml import Document

from sitewell.extraction.html.links import Resolver
from sitewell.page import Heading

_LONGEST = 1_000
_TITLE_SEPARATOR = re.compile(r" (?:[|–—·•»/:-]|::) |: ")
_YEAR_FIRST = re.compile(
    r"([12]\d{3})[-/](\d\d?)[-/](\d\d?)(?:[T ](\d\d:\d\d(?::\d\d)?(?:\.\d+)?(?:Z|[+-]\d\d:?\d\d)?))?", re.A
)
_MONTH_NAMED = re.compile(r"\b(?:(\d\d?) ([a-z]{3})[a-z.]*|([a-z]{3})[a-z.]* (\d\d?)[a-z]*),? (\d{4})", re.I | re.A)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_AUTHOR = ("author", "article:author", "dc.creator", "dcterms.creator", "citation_author")
_PUBLISHED = (
    *("article:published_time", "datePublished", "date", "dc.date", "dc.created", "dcterms.created"),
    *("dcterms.issued", "citation_publication_date", "citation_date", "pubdate"),
)
_MODIFIED = ("article:modified_time", "dateModified", "og:updated_time", "dcterms.modified", "last-modified", "ms.date")
_CRUMB_TRAILS = (
    *("nav[aria-label*=breadcrumb i]", "nav[class*=breadcrumb i]", "ol[class*=breadcrumb i]"),
    *("ul[class*=breadcrumb i]", "div.breadcrumbs", "div.breadcrumb", "div#nav-path"),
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
    for element in document.select("meta"):
        name = element.attr("name") or element.attr("property") or element.attr("itemprop")
        if (name := name or element.attr("http-equiv")) and (value := tidy(element.attr("content"))):
            meta.setdefault(name.lower(), value)
    things = list(_things(document.json_ld(), 0)) if document.select_one("script[type*=json i]") else []

    def said(*names: str) -> list[str]:
        found = [meta[key] for name in names if (key := name.lower()) in meta]
        for thing in things:
            found += filter(None, [_named(thing.get(name)) for name in names])
        return found

    def first(*names: str) -> str | None:
        return found[0] if (found := said(*names)) else None

    def shown(*selectors: str) -> str | None:
        """Several matches belong to the entries of a listing, not to the page."""
        values = {tidy(each.attr("datetime") or each.text) for one in selectors for each in document.select(one)[:20]}
        return values.pop() if len(values) == 1 else None

    title, root = document.select_one("title:not(svg *)"), document.select_one("html")
    declared_language = root is not None and tidy(root.attr("lang") or root.attr("xml:lang"))
    canonical = document.select_one("link[rel~=canonical i][href]")
    home = document.select_one("a[accesskey=h][title]")
    return Metadata(
        title=(title is not None and tidy(title.text)) or first("og:title", "headline") or "",
        description=first("description", "og:description"),
        language=declared_language or first("content-language", "og:locale", "inLanguage"),
        canonical=resolver.absolute(canonical.attr("href") or "") if canonical is not None else None,
        author=next((name for name in said(*_AUTHOR) if not name.startswith(("http:", "https:"))), None)
        or shown("a[rel~=author]"),
        published=_first_date([*said(*_PUBLISHED), shown("time[itemprop=datePublished]", "time.published")]),
        modified=_first_date([*said(*_MODIFIED), shown("time[itemprop=dateModified]", "time.updated")]),
        site_name=first("og:site_name", "application-name") or (tidy(home.attr("title")) if home is not None else None),
        breadcrumbs=_breadcrumbs(document),
    )


def with_page_title(metadata: Metadata, outline: list[Heading]) -> Metadata:
    """Parts the page's own title from the site's name, where a heading shows which is which."""
    full = metadata["title"]
    headings = [heading.text for heading in outline[:3]] + [h.text for h in outline if h.level == 1][:1]
    if not full:
        return metadata | {"title": tidy(headings[0]) or "" if headings else ""}
    headings = [heading.casefold() for heading in headings]
    if full.casefold() in headings:
        return metadata
    for gap in _TITLE_SEPARATOR.finditer(full):
        before, after = full[: gap.start()], full[gap.end() :]
        for own, site in ((before, after), (after, before)):
            if gap[0] == ": " and own is before:  # What follows a colon is a subtitle.
                continue
            if own.casefold() in headings or (site == metadata["site_name"] and site.casefold() not in headings):
                return metadata | {"title": own, "site_name": metadata["site_name"] or site}
    return metadata


def _breadcrumbs(document: Document) -> tuple[str, ...]:
    trail = next(filter(None, map(document.select_one, _CRUMB_TRAILS)), None)
    if trail is not None:
        crumbs = [link.text for link in trail.select("a:not(li[class*=aside] > a)")]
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
        if data.get("@type") not in ("Organization", "WebSite", "Person", "ImageObject", "Review", "Comment"):
            yield data
        yield from _things(data.get("@graph"), depth + 1)


def _named(value: Any) -> str | None:
    if isinstance(value, list):
        return tidy(", ".join(filter(None, [_named(each) for each in value[:20] if not isinstance(each, list)])))
    if isinstance(value, dict):
        value = value.get("name")
    # JSON can spell half a character, which no file could hold.
    return tidy(value.encode(errors="replace").decode()) if isinstance(value, str) else None


def tidy(text: str | None) -> str | None:
    return " ".join((text or "").split())[:_LONGEST] or None


def as_date(text: str | None) -> str | None:
    """As ISO 8601. A form that could be read two ways, such as 01/02/2024, gives nothing."""
    if not text:
        return None
    if match := _YEAR_FIRST.match(text):
        year, month, day, time = match.groups("")
    elif (match := _MONTH_NAMED.search(text)) and (name := (match[2] or match[3]).lower()) in _MONTHS:
        year, month, day, time = match[5], str(_MONTHS.index(name) + 1), match[1] or match[4], ""
    else:
        return None
    try:
        return date(int(year), int(month), int(day)).isoformat() + (time and f"T{time}")
    except ValueError:
        return None


def _first_date(texts: list[str | None]) -> str | None:
    return next(filter(None, map(as_date, texts)), None)
