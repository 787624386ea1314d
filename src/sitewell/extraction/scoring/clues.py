"""What a page's head says about its content."""

import re
from typing import NamedTuple

from turbohtml import Document

_PAGE_KINDS = (
    re.compile(r"Article|BlogPosting|^article"),
    re.compile(r'"Product(?:Group)?"|^(?:og:)?product'),
    re.compile(r"CollectionPage|ItemList|^product\.group"),
    re.compile(r"DiscussionForumPosting|QAPage"),
    re.compile(r"FAQPage"),
    re.compile(r'Service"|LocalBusiness'),
)
_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*("\w+")')
_DESCRIPTION_OPENING = 40


class Clues(NamedTuple):
    title: bytes
    description: bytes
    kinds: bytes  # One for each of the kinds of page: 1 if the page claims to be one.


def clues_of(document: Document) -> Clues:
    title, declared, meta = "", set(), {}
    for element in document.iter_elements(("title", "meta", "script")):
        tag = element.tag
        if tag == "meta":
            meta[element.attr("name") or element.attr("property")] = element.attr("content")
        elif tag == "title":
            title = title or element.text
        elif element.attr("type") == "application/ld+json":
            declared.update(_TYPE.findall(element.text))
    claims = " ".join([meta.get("og:type") or "", *declared])
    description = meta.get("description") or meta.get("og:description") or ""
    return Clues(
        " ".join([*title.split(), *(meta.get("og:title") or "").split()]).encode().lower()[:500],
        " ".join(description.split()).encode()[:_DESCRIPTION_OPENING],
        bytes([kind.search(claims) is not None for kind in _PAGE_KINDS]),
    )
