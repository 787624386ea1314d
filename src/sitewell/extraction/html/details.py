"""What some callers want of a page beside its text: all its meta tags and images, and its content as HTML."""

from itertools import islice
from typing import Any

from turbohtml import Document, Element, parse_fragment

from sitewell import limits
from sitewell.extraction.html.links import Resolver
from sitewell.extraction.html.metadata import tidy
from sitewell.extraction.markdown.media import image_source

_MOST_META_TAGS = 200
_LONGEST_NAME = 100
_NO_CONTENT = "script, style, noscript, template, meta, link, base"


def page_details(document: Document, resolver: Resolver) -> dict[str, Any]:
    meta: dict[str, str] = {}
    for element in document.select("meta[content]")[:_MOST_META_TAGS]:
        name, value = element.attr("property") or element.attr("name"), tidy(element.attr("content"))
        if name and value:
            meta.setdefault(name.strip().lower()[:_LONGEST_NAME], value)
    title, icon = document.select_one("title:not(svg *)"), document.select_one("link[rel~=icon i][href]")
    sources = filter(None, map(image_source, document.select("img")))
    images = filter(None, map(resolver.absolute, islice(sources, limits.LINKS_PER_PAGE)))
    return {
        "full_title": tidy(title.text) if title is not None else None,
        "meta": meta,
        "icon": resolver.absolute(icon.attr("href") or "") if icon is not None else None,
        "images": list(dict.fromkeys(images)),
    }


def content_html(roots: list[Element], resolver: Resolver) -> str:
    """With absolute links, and without scripts and styles. It works on a copy, as the roots are yet to be written."""
    copy = parse_fragment("".join(root.html for root in roots), "template", positions=False)
    copy.remove(_NO_CONTENT)
    copy.rewrite_links(resolver.absolute)
    return copy.inner_html
