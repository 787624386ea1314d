"""What a page's head says about its content."""

import re
from typing import NamedTuple

from turbohtml import Document

from sitewell.extraction.selection.vocabulary import text_words

# Each is sought in the page's Open Graph and schema.org types, or in the path of its canonical address.
_PAGE_KINDS = (
    re.compile(r"Article|BlogPosting|^article|/(?:blogs?|news|articles?|posts?|20\d\d)/"),
    re.compile(r'"Product(?:Group)?"|^(?:og:)?product(?!\.)|/(?:products?|item|p)/'),
    re.compile(r"CollectionPage|ItemList|^product\.group|/(?:collections?|c|shop|tags?|\w*-?categor\w+)/"),
    re.compile(r"DiscussionForumPosting|QAPage|forum|/(?:t|threads?|topic|questions|discussions?)/"),
    re.compile(r"FAQPage"),
    re.compile(r'Service"|LocalBusiness|/(?:services?|solutions?)/'),
)
_TYPE = re.compile(r'"@type"\s*:\s*\[?\s*("\w+")')
_DESCRIPTION_OPENING = 40
_LONGEST = 500
_SHORTEST_TOPIC_WORD = 4
_COMMON_WORDS = frozenset(b"with your from that this what have more about will their best free".split())


class Hints(NamedTuple):
    title: bytes
    description: bytes
    topic: frozenset[bytes]  # The telling words of the title and the description.
    kinds: bytes  # 1 for each kind of page that this claims to be, and then the depth of its address.


def hints_of(document: Document) -> Hints:
    meta = {tag.attr("name") or tag.attr("property"): tag.attr("content") or "" for tag in document.select("meta")}
    titles = [*[tag.text for tag in document.select("title")[:1]], meta.get("og:title", "")]
    title = _squeezed(" ".join(titles)).lower()
    description = _squeezed(meta.get("description") or meta.get("og:description", ""))
    topic = {word for word in text_words(title + b" " + description) if len(word) >= _SHORTEST_TOPIC_WORD}

    canonical = document.select_one("link[rel=canonical]")
    address = meta.get("og:url", "") if canonical is None else canonical.attr("href") or ""
    steps = [step for step in address[:_LONGEST].partition("?")[0].split("/")[3:] if step]
    types = {name for tag in document.select("script[type*=ld]") for name in _TYPE.findall(tag.text)}
    claims = " ".join([meta.get("og:type", "")[:_LONGEST], *types, "/".join(["", *steps, ""])])
    kinds = [kind.search(claims) is not None for kind in _PAGE_KINDS]
    depth = min(len(steps), 4) + bool(address)
    return Hints(title, description[:_DESCRIPTION_OPENING], frozenset(topic - _COMMON_WORDS), bytes([*kinds, depth]))


def _squeezed(text: str) -> bytes:
    return b" ".join(text.encode().split())[:_LONGEST]
