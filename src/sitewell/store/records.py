"""The rows that the rest of Sitewell handles, as plain values. Times are seconds since the epoch."""

import time
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any, NamedTuple

from sitewell.page import timestamp

FOLDER_SOURCE = "folder"  # The id of a crawled folder's one source.


class Status(StrEnum):
    RUNNING = "running"
    COMPLETED = "completed"
    FAILED = "failed"
    CANCELLED = "cancelled"


class State(StrEnum):
    OPEN = "open"
    KEPT = "kept"
    FAILED = "failed"
    SKIPPED = "skipped"
    SAVED = "saved"  # An image in a folder.


class Change(StrEnum):
    ADDED = "added"
    CHANGED = "changed"
    GONE = "gone"
    DELETED = "deleted"


class Reason(StrEnum):
    """Why a URL was skipped. docs/folder.md explains each."""

    OTHER_SITE = "other_site"
    OUTSIDE_PATH = "outside_path"
    EXCLUDED = "excluded"
    ROBOTS = "robots"
    URL_TOO_LONG = "url_too_long"
    ENDLESS = "endless"
    ACTION = "action"
    VIEW = "view"
    LISTING = "listing"
    NOINDEX = "noindex"
    NOFOLLOW = "nofollow"
    FILE_TYPE = "file_type"
    DOCUMENT = "document"
    REDIRECT = "redirect"
    DUPLICATE = "duplicate"
    EMPTY = "empty"
    FILTER = "filter"
    SUBJECT = "subject"
    DEPTH_LIMIT = "depth_limit"
    PAGE_LIMIT = "page_limit"
    REQUEST_LIMIT = "request_limit"
    STOPPED = "stopped"
    # Only on the server.
    TIMEOUT = "timeout"
    BUDGET = "budget"
    BLACKLISTED = "blacklisted"
    DELETED = "deleted"


class Cause(StrEnum):
    """Why a page's text changed, when its site did not change it."""

    EXTRACTOR = "extractor"  # A new version of Sitewell, or a template that it has since learned.
    SETTINGS = "settings"
    RENAMED = "renamed"  # The text is the same, and the user has named the document.


class EventKind(StrEnum):
    PAGE = "page"
    FAILURE = "failure"
    REMOVAL = "removal"
    END = "end"


class SourceKind(StrEnum):
    IMPORT = "import"  # Follows links from its start URLs.
    WEBSITE = "website"  # Fetches the pages that the user chose.


class Source(NamedTuple):
    """What fills a knowledge base. Every run belongs to one, and touches only the documents that it holds."""

    id: str
    knowledge_base_id: int
    kind: str
    name: str
    start_urls: list[str]  # Empty for a website, whose pages are rows of their own.
    options: dict[str, Any]  # Without the secrets.
    created_at: float
    sealed: str | None = None  # The secrets, on a server.
    link_detection: dict[str, Any] | None = None
    profile: dict[str, Any] | None = None  # What its runs have learned of the site.
    updated_at: float | None = None


@dataclass
class Crawl:
    id: int
    knowledge_base_id: int
    start_urls: list[str]
    options: dict[str, Any]
    started_at: float
    source_id: str = ""  # Empty where nothing outlasts the crawl.
    profile: dict[str, Any] = field(default_factory=dict)
    status: str = Status.RUNNING
    roots: list[str] = field(default_factory=list)  # Where the start URLs led.
    site_names: list[str] = field(default_factory=list)
    steps_done: list[str] = field(default_factory=list)
    spent: dict[str, int] = field(default_factory=dict)  # Pages kept under each prefix that has a budget.
    trusted_since: float | None = None  # Pages without validators read after this are not asked for again.
    kept: int = 0
    requested: int = 0
    stopped_by: str | None = None
    error: str | None = None
    error_code: str | None = None
    finished_at: float | None = None


class Entry(NamedTuple):
    """One URL that a crawl has seen."""

    key: str
    url: str
    depth: int
    level: int  # Its turn. The same as `depth`, except for known pages that are rechecked at the end.
    found_on: str | None = None
    barren: int = 0  # How many duplicates in a row led here.
    state: str = State.OPEN
    outcome: str | None = None  # JSON: while open, it waits for its turn; after that, for the run's end.
    reason: str | None = None
    detail: str | None = None
    status: int | None = None
    change: str | None = None
    fingerprint: str | None = None
    code: str | None = None  # An `ErrorCode`.


class Stored(NamedTuple):
    """What is needed to compare content without loading it."""

    id: str
    content_hash: str
    fingerprint: str
    title: str


class Snapshot(NamedTuple):
    """What a URL gave one source last time, whether or not it was kept."""

    key: str
    url: str
    content_id: str
    recipe: str
    etag: str | None
    last_modified: str | None
    fetched_at: float
    crawl_id: int


class Document(NamedTuple):
    id: str
    key: str
    url: str
    title: str
    depth: int
    content_id: str
    content_hash: str
    version: int
    fetched_at: float  # When this version was read.
    checked_at: float  # When the site last confirmed it.
    gone_at: float | None = None
    error: str | None = None  # Why the last try failed. The text from before it is kept.
    name: str | None = None  # The user's own, for citations.
    source_id: str | None = None  # Of the sources that hold it, the one whose text it shows.
    reason: str | None = None  # The code of `error`: an `ErrorCode` or a `Reason`.
    failing_since: float | None = None  # Counted only while the rest of its site answers.

    @property
    def is_stale(self) -> bool:
        return self.gone_at is None and self.error is not None

    @property
    def citation(self) -> str:
        return self.name or self.title

    @property
    def status(self) -> str:
        return "gone" if self.gone_at is not None else "failed" if self.error else "indexed"


def freshness(document: Document, *, is_for_a_file: bool = False) -> dict[str, Any]:
    """As a document, a hit and a chunk show it. A file leaves out a time that would change it on every run."""
    is_timed = document.error is not None or not is_for_a_file
    return {"stale": document.is_stale, "checked_at": timestamp(document.checked_at) if is_timed else None}


class Holding(NamedTuple):
    """That a source holds a document, and how it read the page."""

    source_id: str
    document_id: str
    is_signed_in: bool
    is_chosen: bool
    depth: int
    recipe: str
    content_id: str
    content_hash: str
    read_at: float


class Event(NamedTuple):
    kind: str
    at: float
    url: str | None = None
    depth: int | None = None
    change: str | None = None
    document_id: str | None = None
    content_id: str | None = None
    previous_content_id: str | None = None
    status: int | None = None
    error: str | None = None
    reason: str | None = None
    previous_url: str | None = None
    seq: int = 0  # Within the crawl; given by the commit.
    change_seq: int | None = None  # Within the knowledge base, for changes only.

    @classmethod
    def of_removal(cls, document: Document, change: Change) -> "Event":
        return cls(
            kind=EventKind.REMOVAL,
            at=time.time(),
            url=document.url,
            depth=document.depth,
            change=change,
            document_id=document.id,
            previous_content_id=document.content_id,
            reason=document.reason,
        )


class File(NamedTuple):
    """A file of an output folder that Sitewell may overwrite or remove."""

    owner: str
    path: str
    digest: str | None = None  # Of what was written, or None. While it is being replaced, the old and the new.
    etag: str | None = None  # The version of what it was made from: the site's for an image, Sitewell's for a page.
    last_modified: str | None = None
