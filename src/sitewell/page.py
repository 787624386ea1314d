"""What extraction and crawling give back."""

import re
import time
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime
from hashlib import sha256
from typing import NamedTuple


class Heading(NamedTuple):
    level: int
    text: str
    anchor: str | None  # The fragment that leads to it on the live page.


class Signals(NamedTuple):
    """What a page tells a crawler, apart from its text."""

    robots: Sequence[str] = ()  # Its directives, such as `noindex`.
    original: str | None = None  # Its canonical address, if that is another.
    nofollow: Sequence[str] = ()  # The links that it has only with `rel=nofollow`.
    acting: Sequence[str] = ()  # The links that do something, by their words or attributes.
    asks_password: bool = False  # Not counting a box in its menus.
    has_editor: bool = False
    # The lengths of dated entries that lead to other pages, where it has no article of its own.
    teasers: Sequence[int] = ()
    is_archive: bool = False


NO_SIGNALS = Signals()


class Term(NamedTuple):
    """An entry with an anchor of its own, such as a function, an option or a word in a glossary."""

    text: str
    anchor: str


@dataclass(frozen=True, kw_only=True)
class Content:
    """The main content of one page or document, and what the page says about itself."""

    title: str
    markdown: str
    text: str
    links: tuple[str, ...] = ()  # Of the whole page, menus included.
    images: tuple[str, ...] = ()  # Those that `markdown` shows.
    outline: tuple[Heading, ...] = ()
    terms: tuple[Term, ...] = ()
    description: str | None = None
    language: str | None = None
    canonical: str | None = None
    author: str | None = None
    published: str | None = None
    modified: str | None = None
    site_name: str | None = None
    breadcrumbs: tuple[str, ...] = ()
    rendered: bool = False  # Whether it was read through a browser.
    page_starts: tuple[int, ...] = ()  # Of a PDF: where in `markdown` each page begins.
    unread_pages: tuple[int, ...] = ()  # Of a PDF: the numbers of the pages whose text could not be read.

    @property
    def content_hash(self) -> str:
        """Changes when, and only when, the title or the Markdown does."""
        return digest(self.title, self.markdown)


@dataclass(frozen=True, kw_only=True)
class Page(Content):
    """Content with the place and time that it came from."""

    url: str
    depth: int
    fetched_at: datetime
    screenshot: bytes | None = field(default=None, repr=False)


def digest(*texts: str) -> str:
    return sha256("\0".join(texts).encode()).hexdigest()


def timestamp(seconds: float) -> str:
    """A time as files and replies show it."""
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def robots_directives(text: str) -> list[str]:
    found = set(re.findall(r"\b(?:noindex|nofollow|follow|none)\b", text.lower()))
    return sorted(found - {"none"} | ({"noindex", "nofollow"} if "none" in found else set()))
