"""What visiting one URL can come to."""

import json
from dataclasses import dataclass

from sitewell.errors import ErrorCode
from sitewell.store.records import Reason, Stored

_WHY_NO_PAGE: dict[str | None, str] = {
    Reason.ROBOTS: "robots.txt forbids it",
    Reason.EXCLUDED: "it matches an exclude pattern",
    Reason.FILTER: "it matches no filter",
    Reason.SUBJECT: "it is not about the subject",
    Reason.FILE_TYPE: "it is not a web page",
    Reason.DOCUMENT: "it is a PDF or Office document, and documents were not asked for",
    Reason.EMPTY: "the page has no content",
    Reason.URL_TOO_LONG: "its address is too long",
    Reason.TIMEOUT: "the time limit came first",
    Reason.DUPLICATE: "it has the same text as another page",
    Reason.REDIRECT: "it redirects elsewhere",
    Reason.ACTION: "requesting it would do something on the site",
    Reason.VIEW: "it is only a view of the site",
    Reason.LISTING: "it only lists other pages",
    Reason.NOINDEX: "the page says noindex",
    Reason.DELETED: "you deleted this page",
}


@dataclass(frozen=True)
class Fetched:
    url: str  # After redirects.
    content: Stored
    status: int
    fetched_at: float
    is_moved: bool = False  # There were redirects, and all were permanent.
    checked_at: float = 0  # When the site was asked.
    validators: list[str | None] | None = None  # None unless its body has just been read.
    latest_id: str | None = None  # What it gave just now, where that differs from `content` only by noise.
    sample_id: str | None = None  # Where its HTML is kept, until the site's template is learned.
    reason: str | None = None  # Why its text may differ from the last, where the site has not changed it.

    @property
    def content_id(self) -> str:
        return self.latest_id or self.content.id


@dataclass(frozen=True)
class Failed:
    url: str
    error: str
    status: int | None = None
    content_id: str | None = None  # Whose links are still worth following.
    code: str = ErrorCode.UNREADABLE
    checked_at: float = 0

    @property
    def is_gone(self) -> bool:
        return self.status in (404, 410)


@dataclass(frozen=True)
class Skipped:
    url: str
    reason: str
    detail: str | None = None
    status: int | None = None
    content_id: str | None = None
    code: str | None = None
    checked_at: float = 0


Outcome = Fetched | Failed | Skipped


def why_no_page(reason: str | None, detail: str | None) -> str:
    return _WHY_NO_PAGE.get(reason, f"it was skipped ({reason})") + (f" ({detail})" if detail else "")


def to_json(outcome: Outcome) -> str:
    return json.dumps(vars(outcome))


def from_json(text: str) -> Outcome:
    fields = json.loads(text)
    if "content" in fields:
        return Fetched(**fields | {"content": Stored(*fields["content"])})
    return Failed(**fields) if "error" in fields else Skipped(**fields)
